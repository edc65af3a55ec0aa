/* One row of a comparison: a pair, by one metric. */
#pragma once

#include "controller/analysis/metrics.h"
#include "controller/analysis/pairs.h"

struct reading {
    size_t trials;
    double value; /* typical: a trimmed geometric mean, or the mean if any trial has 0 */
};

struct contrast {
    const struct pair *pair;
    const struct metric *metric;
    struct reading baseline, other;
    double ratio; /* other over baseline */
};

struct contrasts {
    struct contrast *list; /* by factor, then by metric */
    size_t count;
};

/* A pair is left out for a metric that either side lacks. */
struct contrasts contrasts_make(const struct dataset *dataset, const struct pairs *pairs,
                                struct arena *arena);
