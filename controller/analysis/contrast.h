/* The ratio of a pair by one metric, with its interval. verdicts.h judges it. */
#pragma once

#include "controller/analysis/history.h"

/* How far runs of an unchanged system stray, where each side is a single run. */
struct drift {
    double deviation;                /* of one run, as a fraction; NAN if it was not given */
    const struct histories *history; /* or else from this, which has the dataset's metrics */
};

/* Whether the contrast will need that. */
bool contrast_needs_drift(const struct pair *pair);

/* `column` is among the dataset's metrics. A side with no trial in it has no samples. */
struct contrast contrast_make(const struct dataset *dataset, const struct pair *pair, size_t column,
                              struct drift drift);

/* Its interval at another level than 95%, which is an `alpha` of 0.05. NAN if it has none. */
struct limits contrast_limits(const struct contrast *contrast, double alpha);
