/*
 * Finds one job's stalls from what it moved in each tick, a quarter of stall_min. It takes bounded
 * memory: a trial of more than 16,384 busy ticks is judged a part at a time, by the usual rate so
 * far, and what that finds is checked again at the end.
 */
#pragma once

#include <stdbool.h>

#include "proto/iolab.pb-c.h"

#define MAX_LISTED_STALLS 1000

struct tick {
    uint64_t start, end, bytes;
    bool rested;        /* every thread paused on purpose at some time in it */
    double active_part; /* of the job's threads, the fraction still at work */
};

struct stall {
    uint64_t start, duration;
    double bytes;
};

struct stall_list {
    struct stall *stalls; /* in order; the longest, if there are too many */
    size_t listed;
    uint64_t count, total_time;
};

uint64_t stalls_tick_length(const Iolab__Job *job);

struct stall_finder *stalls_new(const Iolab__Job *job);

/* Each tick starts where the last one ended. */
void stalls_add(struct stall_finder *finder, struct tick tick);

/* A first opinion, by the usual rate so far. It does not affect the last. */
struct stall_news {
    uint64_t count;
    uint64_t ongoing; /* the length of one that has not ended, or 0 */
};

struct stall_news stalls_so_far(struct stall_finder *finder);

/* Call it once. The list belongs to the finder. */
struct stall_list stalls_finish(struct stall_finder *finder);

void stalls_free(struct stall_finder *finder);
