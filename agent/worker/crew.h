/* The threads of one trial. They prepare, wait for one another and for the word, and run. */
#pragma once

#include <pthread.h>

#include "agent/worker/runner.h"

struct crew {
    struct runner **runners; /* in the layout's order */
    size_t count;
    uint64_t helper_cpu; /* spent by the engines' other threads, from the start to the end */

    struct hand *hands;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t ready, done;
    uint64_t start_at; /* 0 until the word */
    atomic_bool stop;
    bool failed;
    struct error error; /* the first */
};

/* Returns when all are ready, or one has failed. After any failure, the process must exit. */
int crew_prepare(struct crew *crew, const struct layout *layout, uint64_t trial_seed,
                 struct board *board, struct arena *arena, struct error *err);

/* Returns when all have finished, or one has failed. */
int crew_run(struct crew *crew, uint64_t start_at, struct error *err);
