/*
 * Memory that a worker writes and its agent reads. Because the agent takes the samples, they go on
 * while the worker hangs or is paused, and they outlive it.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "proto/job.h"

/*
 * Two numbers that are read together, with one writer. It writes the copy that is not current and
 * then switches to it, so a writer that is stopped half way blocks no reader. Only `turn` is
 * atomic: on ARMv5, 64-bit atomics take a lock that other processes do not see.
 */
struct cell {
    atomic_uint turn;
    volatile uint64_t copies[2][2];
};

#define RECENT_CHECKS 8

/* One thread's. Times are on the monotonic clock. */
struct gauge {
    _Alignas(128) struct cell measured[DIRECTIONS]; /* operations, bytes */
    struct cell unmeasured;                         /* the same, of the ramp and of verifying */
    struct cell span;  /* when measuring began and when it ended; 0 until then */
    struct cell pause; /* when its latest deliberate pause ends, and whether it is asleep */
    struct cell checks[RECENT_CHECKS]; /* the latest spans of verifying, which are not measured */
    atomic_int thread;                 /* its os_thread_id, once it is ready */
};

struct board {
    struct cell created; /* bytes of files laid out so far, and in all */
    atomic_uint steps;   /* incremented whenever other slow work makes progress */
    struct gauge gauges[];
};

static inline size_t board_size(size_t threads)
{
    return sizeof(struct board) + threads * sizeof(struct gauge);
}

static inline void board_step(struct board *board)
{
    atomic_fetch_add_explicit(&board->steps, 1, memory_order_relaxed);
}

static inline void cell_write(struct cell *cell, uint64_t first, uint64_t second)
{
    unsigned turn = atomic_load_explicit(&cell->turn, memory_order_relaxed) + 1;

    atomic_thread_fence(memory_order_release); /* the last turn shows before its copy is reused */
    cell->copies[turn & 1][0] = first;
    cell->copies[turn & 1][1] = second;
    atomic_store_explicit(&cell->turn, turn, memory_order_release);
}

struct reading {
    uint64_t first, second;
};

static inline struct reading cell_read(const struct cell *cell)
{
    for (;;) {
        unsigned turn = atomic_load_explicit(&cell->turn, memory_order_acquire);
        struct reading reading = {cell->copies[turn & 1][0], cell->copies[turn & 1][1]};

        atomic_thread_fence(memory_order_acquire);
        if (atomic_load_explicit(&cell->turn, memory_order_relaxed) == turn)
            return reading;
    }
}
