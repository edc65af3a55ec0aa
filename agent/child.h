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
int child_start(struct child *child, const Worker__Order *order, int board_fd, struct error *err);

/* `other_fd` may be -1. */
enum child_event child_wait(struct child *child, int other_fd, uint64_t deadline,
                            Worker__Report **report, struct arena *arena);

/*
 * Kills the worker if it still lives, and waits a moment for it. Returns false if it is stuck in
 * the kernel. Otherwise `how`, which may be NULL, says how it ended.
 */
bool child_end(struct child *child, struct error *how);

/* Lets a worker that has reported go in its own time. Someone must still call child_has_exited. */
void child_dismiss(struct child *child);

/* Both reap it if so. The second waits a moment, and fills in `how` as child_end does. */
bool child_has_exited(pid_t pid);
bool child_await_exit(pid_t pid, struct error *how);
