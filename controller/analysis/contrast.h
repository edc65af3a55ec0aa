/* One row of a comparison: a pair's ratio by one metric, and how well that is known. */
#pragma once

#include "controller/analysis/history.h"
#include "controller/analysis/samples.h"

/* What an interval rests on; or, for the last three, why there is none. */
enum basis {
    BASIS_SAMPLES,
    BASIS_BORROWED, /* one side has a single sample, and is taken to vary as the other's do */
    BASIS_DRIFT,
    BASIS_HISTORY,
    BASIS_ALL_ZERO,
    BASIS_ONE_TRIAL,
    BASIS_ONE_RUN,
};

enum verdict {
    VERDICT_INCONCLUSIVE,
    VERDICT_SAME,
    VERDICT_BETTER,
    VERDICT_WORSE,
};

struct level_reading {
    size_t samples;
    double value; /* typical: a trimmed geometric mean, or the mean if any trial has 0 */
};

struct contrast {
    const struct pair *pair;
    const struct metric *metric;
    struct level_reading baseline, other;
    enum sample_kind sample;
    enum basis basis;
    double ratio, low, high;    /* other over baseline. The interval is NAN if there is none */
    double p_value;             /* likewise */
    struct estimate difference; /* of the logarithms. Its variance is NAN if a side has zeros */
    double drift_variance;      /* the part of that which more rounds would not shrink */
    enum verdict verdict;       /* see verdicts.h */
};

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
