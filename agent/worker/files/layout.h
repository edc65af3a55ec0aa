/*
 * A case, worked out for this machine: its threads, their files, and the part of each file that
 * they use. Building it writes nothing. Everything lives in the arena of its `policy`.
 */
#pragma once

#include "agent/engines/engine.h"
#include "agent/worker/files/scratch.h"

/* For a message about a file that does not exist. */
#define LAYOUT_KEEP_HINT \
    "A file that iolab made goes when its run ends, unless that has keep_files=1"

enum file_kind {
    FILE_OWN,     /* iolab makes it and removes it */
    FILE_FOREIGN, /* a user's: never prefilled, truncated or deleted */
    FILE_DISK,
    FILE_WORKDIR, /* where a program runs: see workdir.h */
    FILE_SET,     /* such a directory, for all the files of file_set.h in its folder */
};

struct file {
    enum file_kind kind;
    struct place place;
    char *path;
    uint64_t size;      /* what it has; for an own file, what it needs */
    struct stat about;  /* zeroed if it does not exist */
    struct label label; /* of an own file that exists */
    bool labelled;
    bool inherited; /* an own file that an earlier case of the chain leaves, to be used as it is */
    uint64_t inherited_size;
    bool adopted;         /* inherited only because it was kept, and a job with like_fio needs it */
    uint64_t size_so_far; /* its length once the threads before this one have laid it out */

    size_t first_job; /* whose options say how an own file is made */
    bool written, trimmed, read_or_mapped, direct;
    bool is_deferred; /* with create_on_open: it has a label, and no file until a thread opens it */
    int claim_fd; /* a disk that will be written, held exclusively; a set's directory; else -1 */
};

struct thread_layout {
    size_t job_index;
    unsigned clone;
    uint32_t number;             /* among the case's threads; with like_fio, among the plan's */
    struct file **files;         /* NULL if the job has none */
    struct engine_file *extents; /* not yet open */
    uint64_t *file_sizes;        /* with like_fio, or of a set: how long it takes each file to be */
    size_t file_count;
    uint64_t extent_bytes; /* in whole blocks, of all its extents */
    uint64_t pass_bytes;   /* what one of `loops` moves, unless io_size says otherwise */

    /* Only of a job that runs a program, whose one file is its directory. */
    const Worker__Program *granted;
    struct program *program; /* once programs_start has made it */
};

struct layout {
    const Iolab__Case *workload;
    struct thread_layout *threads;
    size_t thread_count;
    struct file **files;
    size_t file_count;
};

/* Says what the chain's earlier cases leave: the size of the own file at a path, or 0. */
typedef uint64_t inheritance_fn(void *context, const struct file *file);

/* The case must have passed case_validate. */
int layout_build(struct layout *layout, struct policy *policy, const Iolab__Case *workload,
                 inheritance_fn *inheritance, void *context, struct error *err);

/* The bytes that a thread moves in all, unless time or number_ios ends it first. */
int64_t layout_total_bytes(const struct thread_layout *thread, const Iolab__Job *job);

/* Opens a file that exists, and makes sure that it is the one that was checked; or gives -1. */
int layout_open(const struct file *file, int flags, struct error *err);
