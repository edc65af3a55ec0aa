/* Watches a running trial through its board, and takes its samples, stalls, stacks and counters. */
#pragma once

#include "agent/monitor/followers.h"
#include "agent/worker/board.h"
#include "common/alloc.h"

struct monitor_setup {
    const Iolab__Case *workload;
    const struct board *board;
    pid_t worker;
    const struct followers *followers; /* of each job. The monitor closes them */
    const uint64_t *devices;           /* must outlive the monitor */
    size_t device_count;
    uint64_t start_at; /* on the monotonic clock; all that it reports counts from here */
};

struct monitor *monitor_new(const struct monitor_setup *setup);

/* Takes the readings that are due, and returns when to call again. */
uint64_t monitor_poll(struct monitor *monitor);

/* Sets the progress's stall fields, from all jobs so far. */
void monitor_preview(struct monitor *monitor, Iolab__Progress *progress);

/* Takes the last readings, if it has not yet. */
void monitor_stop(struct monitor *monitor);

/* Adds all that it saw to the result, whose jobs it makes if the worker could not. Frees itself. */
void monitor_finish(struct monitor *monitor, Iolab__Result *result, struct arena *arena);

/* Of all threads together. */
struct activity {
    uint64_t bytes; /* measured */
    uint64_t steps; /* changes whenever anything gets done */
    bool sleeping;  /* some thread is waiting on purpose */
};

struct activity monitor_activity(const struct board *board, size_t threads);
