/*
 * Watches one job's rates from the worker's main thread, so that the job pays nothing: it ends the
 * job once it is steady, and fails it below rate_min or rate_iops_min.
 */
#pragma once

#include "agent/worker/board.h"
#include "agent/worker/load/steady.h"
#include "common/error.h"

struct overseer {
    const Iolab__Job *job;
    const struct gauge *gauges;
    atomic_bool stop;      /* of the job's threads */
    uint64_t steady_after; /* since its measuring began; 0 if it has not been */
    struct steady steady;

    struct mark {
        uint64_t time; /* 0 before the first */
        struct reading done[DIRECTIONS];
    } of_job, *of_threads;
};

void overseer_init(struct overseer *overseer, const Iolab__Job *job, const struct gauge *gauges,
                   struct arena *arena);

/* Lowers *due, which like `now` is on the monotonic clock, to when it should next be called. */
int overseer_poll(struct overseer *overseer, uint64_t now, uint64_t *due, struct error *err);
