/* What loop.c, bursts.c and queues.c share. */
#pragma once

#include "agent/worker/load/loop.h"

struct queue {
    void *engine_state;
    struct request **idle;
    unsigned idle_count, depth;
};

static inline bool stopped(const struct loop *loop)
{
    return atomic_load_explicit(loop->stop, memory_order_relaxed);
}

/* Two processors' cycle counters may differ slightly. */
static inline uint64_t since(uint64_t then, uint64_t now)
{
    return now > then ? now - then : 0;
}

/* What only some jobs need of a request that has completed. */
int loop_follow_up(struct loop *loop, const struct request *request, bool is_good,
                   struct error *err);

/* Returns 0 if the job goes on after such a failure. */
__attribute__((cold)) int loop_fail(struct loop *loop, const struct request *request,
                                    struct error *err);

static inline __attribute__((always_inline)) int
complete(struct loop *loop, const struct request *request, uint64_t now, struct error *err)
{
    struct op_stats *stats = loop->stats[request->direction];
    uint64_t latency = since(request->issued, now);

    if (request->result != request->length)
        return loop_fail(loop, request, err);
    if (stats->service) {
        histogram_add(stats->service, latency);
        latency = request->due ? since(request->due, now) : latency;
    }
    histogram_add(stats->latency, latency);
    stats->bytes += request->length;
    cell_write(stats->cell, ++stats->ops, stats->bytes);
    return loop->follows_up ? loop_follow_up(loop, request, true, err) : 0;
}

/* Sleeps as the source asks. Nothing is in flight. */
void loop_pause(struct loop *loop, enum next why);

/* Takes over a request from loop_take, which cannot go as the others do. */
int loop_issue_alone(struct loop *loop, struct request *request, struct error *err);

/* The other ways of loop_run. */
int loop_run_in_bursts(struct loop *loop, struct error *err);
int loop_run_queued(struct loop *loop, struct error *err);
int loop_run_lockstep(struct loop *loop, struct error *err);
