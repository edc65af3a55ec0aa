/* fio's test for a steady state, on a window of a job's latest rates. */
#pragma once

#include <stdbool.h>

#include "common/alloc.h"
#include "proto/iolab.pb-c.h"

struct rates {
    double iops, bytes_per_s;
};

struct steady {
    const Iolab__Job *job;
    struct rates *window; /* a ring */
    size_t size, count;
    struct rates mean; /* of the window, once it is full */
};

void steady_init(struct steady *steady, const Iolab__Job *job, struct arena *arena);

/* Adds the rates of the next interval. Returns whether the window is full, and steady. */
bool steady_add(struct steady *steady, struct rates rates);
