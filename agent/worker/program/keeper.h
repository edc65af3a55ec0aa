/*
 * A keeper is the process between a worker and one copy of a program. It adopts all that the
 * program starts, and kills it when the program exits or the worker goes, however that goes. So it
 * has a session of its own, and is the one process that does not die with its parent.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/types.h>

#include "common/error.h"
#include "proto/iolab.pb-c.h"

enum stream {
    STREAM_OUTPUT,
    STREAM_ERRORS,
    STREAMS,
};

struct launch {
    char *const *argv; /* the first is the program's path */
    const char *directory;
    int directory_fd; /* the keeper holds it open, and so its lock, until all is dead */
    const uint32_t *cpus;
    size_t cpu_count; /* 0 for any */
};

struct keeper {
    pid_t pid;
    pid_t program; /* which waits at the gate, so that no fork is timed, and it can be watched */
    int socket;    /* it is readable once there is an ending */
    int gate, streams[STREAMS];
};

struct program_exit {
    uint64_t at;           /* when the program itself exited, on the monotonic clock */
    int status;            /* as waitpid gave it */
    struct rusage usage;   /* of it and all that it started */
    uint64_t first_waited; /* for a CPU, by its first thread; 0 if that is not known */
    bool has_survivors;    /* some process cannot be killed; the keeper goes on trying */
};

/* It forks, so the worker must have no other thread yet. */
int keeper_start(struct keeper *keeper, const struct launch *launch, struct error *err);

/* Lets the program execute. */
void keeper_release(const struct keeper *keeper);

/* Has the signal sent to the program's process group. After SIGKILL, an ending is sure to come. */
void keeper_signal(const struct keeper *keeper, int number);

/* Blocks. If the keeper was killed, this ends every process under the worker, and fails. */
int keeper_await(const struct keeper *keeper, struct program_exit *ending, struct error *err);
