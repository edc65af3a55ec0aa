#include "agent/worker/load/time_use.h"

#include "agent/os/threads.h"
#include "proto/wire.h"

void time_use_mark(struct time_use *use, const struct pauses *pauses, bool counts)
{
    struct os_thread_times times = os_thread_times(use->fd);
    const uint64_t now[TIME_PARTS] = {
        [TIME_ELAPSED] = monotonic_ns(),  [TIME_ON_CPU] = clock_ns(CLOCK_THREAD_CPUTIME_ID),
        [TIME_USER_TICKS] = times.user,   [TIME_KERNEL_TICKS] = times.kernel,
        [TIME_RUNNABLE] = times.runnable, [TIME_PAUSED] = pauses->asked,
        [TIME_WOKEN_LATE] = pauses->late, [TIME_PAUSING] = pauses->cpu,
    };

    use->lacks_runnable |= times.runnable == TIME_UNKNOWN;
    for (enum time_part part = 0; part < TIME_PARTS; part++) {
        use->totals[part] +=
            counts && now[part] > use->marks[part] ? now[part] - use->marks[part] : 0;
        use->marks[part] = now[part];
    }
}

static uint64_t less(uint64_t whole, uint64_t part)
{
    return whole - MIN(whole, part);
}

/*
 * A thread is not asleep for all of a pause: it takes CPU time to sleep and to wake, and if it
 * woke late, it was most likely waiting for a CPU. Both are counted elsewhere.
 */
static uint64_t asleep_on_purpose(const uint64_t *totals, uint64_t runnable)
{
    return less(totals[TIME_PAUSED] + less(totals[TIME_WOKEN_LATE], runnable),
                totals[TIME_PAUSING]);
}

Iolab__Budget *time_use_budget(const struct time_use *const *threads, size_t count,
                               struct arena *arena)
{
    Iolab__Budget *budget = wire_new(arena, &iolab__budget__descriptor);
    uint64_t on_cpu = 0, ticked = 0, in_user = 0;
    bool has_runnable = true;

    for (size_t i = 0; i < count; i++)
        has_runnable &= !threads[i]->lacks_runnable;
    for (size_t i = 0; i < count; i++) {
        const uint64_t *totals = threads[i]->totals;
        uint64_t off_cpu = less(totals[TIME_ELAPSED], totals[TIME_ON_CPU]);
        uint64_t runnable = has_runnable ? MIN(totals[TIME_RUNNABLE], off_cpu) : 0;
        uint64_t paused = MIN(asleep_on_purpose(totals, runnable), off_cpu - runnable);

        on_cpu += totals[TIME_ELAPSED] - off_cpu;
        in_user += totals[TIME_USER_TICKS];
        ticked += totals[TIME_USER_TICKS] + totals[TIME_KERNEL_TICKS];
        WIRE_SET(budget, runnable, budget->runnable + runnable);
        WIRE_SET(budget, paused, budget->paused + paused);
        WIRE_SET(budget, blocked, budget->blocked + off_cpu - runnable - paused);
    }
    budget->has_runnable = has_runnable;
    WIRE_SET(budget, user,
             MIN(on_cpu, (uint64_t)((double)on_cpu * (double)in_user / (double)MAX(ticked, 1))));
    WIRE_SET(budget, kernel, on_cpu - budget->user);
    WIRE_SET(budget, cpu_samples, (ticked + os_tick_length() / 2) / os_tick_length());
    return budget;
}
