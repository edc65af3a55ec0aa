/*
 * The target policy: which target each of a plan's paths is in, and whether it may be used. A path
 * is checked as text, and then opened a component at a time without following links, so that no
 * race can lead outside the target.
 */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

#include "agent/worker/worker.pb-c.h"
#include "common/alloc.h"

/* A directory within a target, held open. */
struct folder {
    struct folder *next;
    const Worker__Target *target;
    char *path;
    dev_t device;
    int fd;
    int scratch_fd;     /* of this agent's directory inside it; -1 until scratch.c opens it */
    uint64_t alignment; /* for direct I/O on new files; 0 until it is needed */
    bool in_ledger;
};

struct policy {
    struct arena *arena;         /* for what one case needs */
    struct arena *lasting_arena; /* for the folders */
    const Worker__Machine *machine;
    struct folder *folders;
};

/* A disk has no folder and no name. */
struct place {
    const Worker__Target *target;
    struct folder *folder;
    char *name;
};

/*
 * Where one of a job's files goes. `clone` is the thread's index within the job, and `number` is
 * the file's index within the thread.
 */
int policy_locate(struct policy *policy, const Iolab__Job *job, unsigned clone, unsigned number,
                  struct place *place, struct error *err);

/* By its name or its path. NULL if there is none. */
Worker__Target *policy_target_named(const struct policy *policy, const char *name,
                                    struct error *err);

/* A read-only target that holds an absolute path, or NULL. */
const Worker__Target *policy_read_only_target(const Worker__Machine *machine, const char *path);

/* Opens an absolute directory that has no link in its path. Returns -1 with errno. */
int policy_open_directory(const char *path);
