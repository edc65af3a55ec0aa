/*
 * Finds one job's stalls from the bytes that it moved in each tick. A tick lasts a quarter of
 * stall_min, and a stall is a run of ticks that are far slower than the job's median rate. Memory
 * is bounded: once 16,384 ticks with I/O have been kept, they are judged against the median so far
 * and dropped. The stalls found that way are checked against the final median at the end.
 */
#pragma once

#include <stdbool.h>

#include "proto/iolab.pb-c.h"

#define MAX_LISTED_STALLS 1000

struct tick {
    uint64_t start, end, bytes;
    bool paused;        /* every thread paused on purpose at some time in it */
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

/* An estimate for the live view, from the median so far. It does not affect the final list. */
struct stall_preview {
    uint64_t count;
    uint64_t ongoing; /* the length of one that has not ended, or 0 */
};

struct stall_preview stalls_so_far(struct stall_finder *finder);

/* Call it once. The list belongs to the finder. */
struct stall_list stalls_finish(struct stall_finder *finder);

void stalls_free(struct stall_finder *finder);
