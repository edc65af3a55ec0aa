/* Each case over its runs: by machine, target, case key, job and operation. */
#pragma once

#include "controller/model/comparison.h"

struct histories {
    const struct dataset *dataset;
    struct map all; /* a struct batches for each, oldest first */
};

struct histories histories_make(const struct dataset *dataset, struct arena *arena);

/* By the dataset's first metrics. `margin` is the least change that counts, as a fraction. */
struct trends history_trends(const struct dataset *dataset, size_t metric_count, double margin,
                             struct arena *arena);

/*
 * The variance of one run's logarithm, in the history that a batch belongs to, less one run. It is
 * NAN with fewer than three runs.
 */
struct estimate history_spread(const struct histories *histories, const struct batch *batch,
                               size_t column, int64_t left_out);
