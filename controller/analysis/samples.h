/* Some batches' values of a metric: trial by trial, run by run and machine by machine. */
#pragma once

#include "controller/analysis/stats.h"

/* A run is one sample, or one for each of its periods if the machine rebooted or changed. */
struct run_sample {
    const struct run *run;
    int64_t period;
    size_t trials;
    struct estimate estimate; /* from its trials */
};

/* With `logs`, values are logarithms, and are summed up by trimmed means. Otherwise by means. */
struct samples {
    bool logs;
    double *values[SAMPLE_KINDS];
    size_t counts[SAMPLE_KINDS];
    struct run_sample *runs; /* by machine, then by number */
};

/* Whether a logarithm can be taken of every value. `column` is among the dataset's metrics. */
bool samples_are_positive(const struct dataset *dataset, struct batches batches, size_t column);

struct samples samples_take(const struct dataset *dataset, struct batches batches, size_t column,
                            bool logs, struct arena *arena);

/* Over the samples of one kind. It may reorder them. */
struct estimate samples_estimate(const struct samples *samples, enum sample_kind kind);

/* In the metric's own unit; NAN if no trial has it. */
double samples_typical(const struct dataset *dataset, struct batches batches, size_t column);
