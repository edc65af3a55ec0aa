/*
 * The clock of the measured loop, in nanoseconds. It reads the processor's cycle counter where the
 * kernel itself trusts that, and is the monotonic clock elsewhere. The two can drift apart by some
 * parts in a million, so it times operations, and the monotonic clock times phases.
 */
#pragma once

#include <stdint.h>

#include "proto/units.h"

/* One that is zeroed reads the monotonic clock. */
struct stopwatch {
    uint64_t cycles, ns; /* one instant on both clocks */
    uint64_t scale;      /* nanoseconds a cycle, times 2^32 */
};

/* Calibration spans the time between these two calls, and the second sleeps if that is short. */
void stopwatch_mark(struct stopwatch *watch);
void stopwatch_calibrate(struct stopwatch *watch);

#if defined(__x86_64__) || defined(__aarch64__)
#define HAVE_CYCLE_COUNTER 1

static inline uint64_t stopwatch_cycles(void)
{
#ifdef __x86_64__
    return __builtin_ia32_rdtsc();
#else
    uint64_t cycles;

    __asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(cycles));
    return cycles;
#endif
}

static inline uint64_t stopwatch_now(const struct stopwatch *watch)
{
    __extension__ typedef unsigned __int128 wide;

    if (!watch->scale)
        return monotonic_ns();
    return watch->ns + (uint64_t)((wide)(stopwatch_cycles() - watch->cycles) * watch->scale >> 32);
}
#else
static inline uint64_t stopwatch_now(const struct stopwatch *watch)
{
    (void)watch;
    return monotonic_ns();
}
#endif
