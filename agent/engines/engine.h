/*
 * An engine carries out requests, and knows nothing of offsets, timing or statistics. It has
 * `transfer` if its row in proto/engine.c says that it blocks, and `submit` and `reap` if it
 * queues. It is given only the operations that the row lists, and fails any other. The loop does a
 * trim itself.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "agent/os/os.h"
#include "common/alloc.h"
#include "proto/job.h"

struct request {
    char *buffer;
    uint64_t offset;
    uint32_t length;
    uint32_t file; /* an index into engine_setup.files */
    enum direction direction;
    bool data_only;        /* of a sync: fdatasync will do */
    bool is_range;         /* of a sync: it is by sync_file_range, which no engine is given */
    bool ends_file;        /* its file has now had its pass */
    uint16_t priority;     /* of a read or a write; 0 is the thread's own */
    uint32_t slot;         /* its number in its queue, below engine_setup.depth */
    uint32_t number;       /* its number among all the thread's queues */
    uint32_t buffer_index; /* into engine_setup.buffers */
    int64_t result;        /* the bytes moved, or a negative errno */
    uint64_t issued, due;  /* set and used only by the loop */
};

struct engine_file {
    int fd; /* -1 if there is no file. An engine that closes it sets it so */
    const char *path;
    uint64_t offset, length; /* the part that requests stay within */
    bool is_disk;
};

struct engine_setup {
    struct arena *arena; /* for the engine's state */
    const Iolab__Job *job;
    struct engine_file *files;
    size_t file_count;
    char **buffers;
    size_t buffer_count, buffer_size;
    unsigned depth;
    unsigned clone; /* the thread's number within its job */
};

#define NO_TIMEOUT UINT64_MAX

struct engine {
    Iolab__Engine kind;
    bool uses_helpers; /* other threads of the process may do some of its work */

    /* Optional: whether this machine can run the job. It may touch no file. */
    int (*check)(const Iolab__Job *job, struct error *err);

    /* Returns the state that the other calls are given, or NULL. */
    void *(*open)(const struct engine_setup *setup, struct error *err);

    /* Optional: undoes what must not wait for the worker's exit. Nothing is in flight. */
    int (*close)(void *state, struct error *err);

    /* Optional: unmaps its files' pages, so that the page cache can drop the clean ones. */
    int (*drop_pages)(void *state, struct error *err);

    /* Optional: the file has been opened, anew or for the first time. */
    int (*reopened)(void *state, size_t file, int fd, struct error *err);

    /* Optional: where it has mapped a file. */
    struct span (*mapping)(void *state, size_t file);

    /* Optional: where a request's bytes are, if reading or writing them is only a copy; or NULL. */
    char *(*address)(void *state, uint32_t file, uint64_t offset);

    /* Returns the request's result. */
    int64_t (*transfer)(void *state, const struct request *request);

    /*
     * Returns how many it took, or a negative errno about the first. With `reap_follows` it may
     * leave the system call to that reap.
     */
    int (*submit)(void *state, struct request **requests, unsigned count, bool reap_follows);

    /*
     * Waits for `least` completions or `timeout` nanoseconds, and gives back up to `most` with
     * their results set. Returns how many, which may be too few, or a negative errno.
     */
    int (*reap)(void *state, unsigned least, unsigned most, uint64_t timeout,
                struct request **done);
};

/* Those that this operating system has. The list ends with NULL. */
extern const struct engine *const os_engines[];

/* Fails as unsupported if this system lacks it, or if its calls do not match its traits. */
const struct engine *engine_find(Iolab__Engine kind, struct error *err);
