/* The followers of the jobs that ask for stacks. Of many threads, only some are followed. */
#pragma once

#include "agent/monitor/follower.h"

struct followers {
    struct follower **list;
    size_t count;
};

/*
 * Returns those of each job, once the worker's threads are ready; or NULL. With stacks=auto, a job
 * that cannot be followed has none, and *note says why if the agent's check of the case did not.
 */
struct followers *followers_open(const Iolab__Case *workload, const struct board *board,
                                 pid_t worker, char **note, struct arena *arena, struct error *err);

/* Of one job. It leaves none. */
struct follower_tally followers_close(struct followers *followers);
