/* A table of contrasts, judged together. docs/comparing.md gives the reasoning. */
#pragma once

#include "controller/analysis/contrast.h"

struct verdicts {
    struct contrast *list; /* by factor, then by metric. Their p-values are Holm's */
    size_t count;
    size_t one_sided; /* left out, because only one side has the metric */
    double margin;    /* a fraction */
};

/* Judges every pair by the dataset's first `metric_count` metrics. */
struct verdicts verdicts_make(const struct dataset *dataset, size_t metric_count,
                              const struct pairs *pairs, double margin, struct drift drift,
                              struct arena *arena);

const char *verdict_name(enum verdict verdict);

/* Whether its interval rules out a regression past the margin. */
bool verdict_clears(const struct contrast *contrast, double margin);

/* About how many more samples of each side would decide it; 0 if no number within reason would. */
size_t verdict_samples_needed(const struct verdicts *verdicts, const struct contrast *contrast);

/* Whether an effect differs between two machines: the ratio of their ratios. */
struct interaction {
    const struct contrast *first; /* the same row on the first machine; NULL if there is none */
    double ratio, low, high, p_value;
    enum {
        EFFECT_UNDECIDED,
        EFFECT_SAME,
        EFFECT_DIFFERS
    } verdict;
};

/* One for each contrast. */
struct interaction *verdicts_interactions(const struct verdicts *verdicts, struct arena *arena);
