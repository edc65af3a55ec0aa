/* Where a thread's time goes. It is read as measuring starts and stops, and never in between. */
#pragma once

#include "agent/worker/load/loop.h"
#include "proto/iolab.pb-c.h"

enum time_part {
    TIME_ELAPSED,
    TIME_ON_CPU,
    TIME_USER_TICKS,
    TIME_KERNEL_TICKS,
    TIME_RUNNABLE,
    TIME_PAUSED, /* these three are those of struct pauses */
    TIME_WOKEN_LATE,
    TIME_PAUSING,
    TIME_PARTS,
};

struct time_use {
    int fd; /* of os_open_thread_times */
    uint64_t marks[TIME_PARTS], totals[TIME_PARTS];
    bool lacks_runnable;
};

/* Takes a reading, on the thread itself. If `counts`, the time since the last joins the totals. */
void time_use_mark(struct time_use *use, const struct pauses *pauses, bool counts);

/* The budget of a job, from the totals of its threads. */
Iolab__Budget *time_use_budget(const struct time_use *const *threads, size_t count,
                               struct arena *arena);
