/*
 * The clock of the measured loop, in nanoseconds. It reads the processor's cycle counter where the
 * kernel itself trusts that, and is the monotonic clock elsewhere. The two can drift apart by some
 * parts in a million, so it times operations, and the monotonic clock times phases.
 */
#pragma once

#include <stdint.h>

#include "common/units.h"

/* One that is zeroed reads the monotonic clock. */
struct loop_clock {
    uint64_t cycles, ns; /* one instant on both clocks */
    uint64_t scale;      /* nanoseconds a cycle, times 2^32 */
};

/* Calibration spans the time between these two calls, and the second sleeps if that is short. */
void loop_clock_mark(struct loop_clock *clock);
void loop_clock_calibrate(struct loop_clock *clock);

#if defined(__x86_64__) || defined(__aarch64__)
#define HAVE_CYCLE_COUNTER 1

static inline uint64_t loop_clock_cycles(void)
{
#ifdef __x86_64__
    return __builtin_ia32_rdtsc();
#else
    uint64_t cycles;

    __asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(cycles));
    return cycles;
#endif
}

static inline uint64_t loop_clock_now(const struct loop_clock *clock)
{
    __extension__ typedef unsigned __int128 wide;

    if (!clock->scale)
        return monotonic_ns();
    return clock->ns + (uint64_t)((wide)(loop_clock_cycles() - clock->cycles) * clock->scale >> 32);
}
#else
static inline uint64_t loop_clock_now(const struct loop_clock *clock)
{
    (void)clock;
    return monotonic_ns();
}
#endif
