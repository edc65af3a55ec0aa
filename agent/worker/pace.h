/* When each operation is due under rate and rate_iops. */
#pragma once

#include "proto/job.h"
#include "proto/prng.h"

struct pace {
    bool poisson;
    struct prng prng;
    uint64_t origin;
    struct {
        double ns_per_byte, ns_per_op; /* both 0 if the direction has no limit */
        double due;                    /* since the origin */
    } lanes[DATA_DIRECTIONS];
};

void pace_init(struct pace *pace, const Iolab__Job *job, uint64_t seed);

/* The first operation is due at `now`, and any backlog is forgotten. */
void pace_restart(struct pace *pace, uint64_t now);

/* Puts everything off, for time that the job spent on something else. */
void pace_postpone(struct pace *pace, uint64_t delay);

/* 0 if the direction has no limit. */
uint64_t pace_due(const struct pace *pace, enum direction direction);

/* Moves on to the operation after one of this size. */
void pace_spend(struct pace *pace, enum direction direction, uint32_t bytes);
