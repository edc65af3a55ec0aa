/* The levels of a factor, set against each other. docs/statistics.md gives the reasoning. */
#pragma once

#include "controller/model/factor.h"

/* A quantity, and how well it is known. */
struct estimate {
    double mean;
    double variance; /* of that mean; NAN if it is not known */
    double freedom;  /* the degrees of it */
};

struct side {
    const char *level;
    struct batches batches;
    struct words machines;
};

/* One level against the baseline, with everything else held fixed. */
struct pair {
    struct factor factor;
    struct side baseline, other;
    struct properties held; /* the levels of the other axes */
    bool on_one_machine;
};

struct pairs {
    struct pair *list;
    size_t count;
    const struct batch *unmatched; /* the first whose like is missing at some level, or NULL */
};

enum sample_kind {
    SAMPLE_TRIAL,
    SAMPLE_RUN, /* or each period of a run that has several */
    SAMPLE_MACHINE,
    SAMPLE_KINDS,
};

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
    VERDICT_DIFFERS, /* of an interaction, which is neither better nor worse */
};

static inline bool verdict_is_difference(enum verdict verdict)
{
    return verdict >= VERDICT_BETTER;
}

struct level_reading {
    size_t samples;
    double value; /* typical: a trimmed geometric mean, or the mean if any trial has 0 */
};

/* Whether an effect differs between two machines: the ratio of their ratios. */
struct interaction {
    const char *against; /* the first machine that has the same row; NULL if there is none */
    double ratio, low, high, p_value;
    enum verdict verdict;
};

/* Where a side has zeros: the independent events of each, and bounds on their exposures' ratio. */
struct event_counts {
    double baseline, other, least, most;
};

struct limits {
    double low, high;
};

/* One row of a comparison: a pair's ratio by one metric, and how well that is known. */
struct contrast {
    const struct pair *pair;
    const struct metric *metric;
    struct level_reading baseline, other;
    enum sample_kind sample;
    enum basis basis;
    double ratio, low, high;    /* other over baseline. The interval is NAN if there is none */
    double p_value;             /* likewise. It is Holm's, over the whole comparison */
    struct estimate difference; /* of the logarithms. Its variance is NAN if a side has zeros */
    struct event_counts events;
    double drift_variance; /* the part of that which more rounds would not shrink */
    enum verdict verdict;
    size_t more_needed; /* samples a side, to decide it; 0 if no number within reason would */
    struct interaction interaction;

    /* For people: the 95% interval, unless that would seem to show more than the table does. */
    struct limits shown;
    bool is_widened;
};

struct comparison {
    struct contrast *list; /* by factor, then by metric */
    size_t count;
    size_t one_sided;    /* left out, because only one side has the metric */
    double margin;       /* a fraction */
    double strict_alpha; /* at which Holm's correction stopped, and so that of widened intervals */
};

struct comparisons {
    struct comparison *list;
    size_t count;
};

/* An absolute bound on a metric, such as lat_p99_ns<10ms. */
struct requirement {
    size_t column;        /* of its metric, in the dataset */
    const char *relation; /* <, <=, > or >= */
    double bound;
};

struct requirements {
    struct requirement *list;
    size_t count;
};

enum outcome {
    OUTCOME_MET,
    OUTCOME_VIOLATED,
    OUTCOME_UNDECIDED,
    OUTCOME_UNMEASURED, /* the trials do not have the metric */
    OUTCOMES,
};

/* One requirement, of one job and operation on one machine, at one level of the compared factor. */
struct check {
    const struct requirement *requirement;
    const struct metric *metric;
    struct factor factor;
    struct side side;
    enum sample_kind sample;
    struct level_reading reading;
    struct estimate estimate; /* of the logarithm, unless it `has_zeros` */
    bool has_zeros;
    double worst;                /* of its trials */
    struct limits limits, shown; /* as a contrast's are. NAN with one trial */
    bool is_widened;
    enum outcome outcome;
};

struct checks {
    struct check *list; /* by requirement */
    size_t count;
    size_t tally[OUTCOMES];
    double strict_alpha;             /* that a violation is shown at */
    const struct metric *unmeasured; /* the first that some result lacks, or that none has */
};

/* What a gate makes of a comparison, and of requirements. */
struct gate {
    bool of_comparison, of_requirements; /* which of them it judges */
    size_t worse, open; /* the second do not rule out a regression past the margin */
    size_t violated, undecided;
    enum {
        MISSING_NOTHING,
        MISSING_TRIALS, /* `missing_trials` of `batch`, which ended with `status` */
        MISSING_TOTALS, /* of `batch` */
        MISSING_COUNTERPART,
        MISSING_METRIC,
        MISSING_EVERYTHING,
        MISSING_REQUIRED, /* the `metric` of a requirement */
    } missing;
    const struct batch *batch;
    enum trial_status status;
    size_t missing_trials;
    const struct metric *metric;
};

/* Something other than their numbers that two sets of results differ in. */
struct difference {
    enum factor_kind kind; /* FACTOR_FACT, FACTOR_LABEL or FACTOR_OPTION */
    const char *name;
    const char *target;         /* if it is a fact of one */
    struct words before, after; /* the first few values; or of a long list, its own items */
    const char *separator;      /* of those items; NULL for values */
};

struct differences {
    struct difference *list; /* options, the weightiest facts, labels, then the other facts */
    size_t count;
};
