/* When each operation is due under rate and rate_iops. */
#pragma once

#include "common/prng.h"
#include "proto/job.h"

struct rate_limiter {
    bool poisson;
    struct prng prng;
    uint64_t origin;
    struct {
        double ns_per_byte, ns_per_op; /* both 0 if the direction has no limit */
        double due;                    /* since the origin */
    } limits[DIRECTIONS];
};

void rate_init(struct rate_limiter *rate, const Iolab__Job *job, uint64_t seed);

/* The first operation is due at `now`, and any backlog is forgotten. */
void rate_restart(struct rate_limiter *rate, uint64_t now);

/* Delays every later operation, for time that the job spent on something else. */
void rate_postpone(struct rate_limiter *rate, uint64_t delay);

/* 0 if the direction has no limit. */
uint64_t rate_due(const struct rate_limiter *rate, enum direction direction);

/* Moves on to the operation after one of this size. */
void rate_charge(struct rate_limiter *rate, enum direction direction, uint32_t bytes);
