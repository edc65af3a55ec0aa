/* Estimates an agent's monotonic clock from round trips. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define CLOCK_PROBES 8

struct clock_probe {
    uint64_t sent, received; /* on the controller's clock */
    uint64_t remote;         /* the agent's, at some instant between */
};

/* One that is zeroed has no probes. */
struct remote_clock {
    struct clock_probe probes[CLOCK_PROBES]; /* the latest */
    size_t count;
};

struct clock_estimate {
    int64_t offset; /* the agent's clock less the controller's */
    uint64_t error; /* the offset is within this */
};

void clock_add(struct remote_clock *clock, struct clock_probe probe);

/* From the probe that is best now: quick, and not so old that the clocks have drifted. */
struct clock_estimate clock_estimate(const struct remote_clock *clock, uint64_t now);
