/* The agent's side of a worker process: starting it, hearing from it, and ending it. */
#pragma once

#include <sys/types.h>

#include "agent/worker/channel.h"

struct child {
    pid_t pid;
    struct channel channel;
};

enum child_event {
    CHILD_REPORTED,
    CHILD_GONE,
    CHILD_QUIET, /* the deadline came, or `other_fd` is readable */
};

/* `board_fd` may be -1. The worker dies with the calling thread. */
int child_start(struct child *child, const Worker__Command *command, int board_fd,
                struct error *err);

/* `other_fd` may be -1. */
enum child_event child_wait(struct child *child, int other_fd, uint64_t deadline,
                            Worker__Report **report, struct arena *arena);

/*
 * Kills the worker if it still lives, and waits a moment for it. Returns false if it is stuck in
 * the kernel. Otherwise `how`, which may be NULL, says how it ended.
 */
bool child_end(struct child *child, struct error *how);

/* For a worker that has reported: closes its channel without waiting. It must still be reaped. */
void child_release(struct child *child);

/*
 * Both say whether the worker has exited, and reap it if so. The second waits up to a second, and
 * fills in `how` as child_end does.
 */
bool child_has_exited(pid_t pid);
bool child_await_exit(pid_t pid, struct error *how);
