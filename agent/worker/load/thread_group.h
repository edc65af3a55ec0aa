/* The threads of one trial. Each prepares, waits for the instant to start at, and runs. */
#pragma once

#include <pthread.h>

#include "agent/worker/load/overseer.h"
#include "agent/worker/load/runner.h"

struct thread_group {
    struct runner **runners; /* in the layout's order */
    size_t count;
    struct overseer *overseers; /* one for each job */
    size_t job_count;
    uint64_t helper_cpu; /* spent by the engines' other threads, from the start to the end */

    struct group_thread *threads;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t ready, done;
    uint64_t start_at; /* 0 until thread_group_run is called */
    bool failed;
    struct error error; /* the first */
};

/* Returns when all are ready, or one has failed. After any failure, the process must exit. */
int thread_group_prepare(struct thread_group *group, const struct layout *layout,
                         uint64_t trial_seed, struct board *board, struct arena *arena,
                         struct error *err);

/* Returns when all have finished, or one has failed. */
int thread_group_run(struct thread_group *group, struct loop_clock clock, uint64_t start_at,
                     struct error *err);
