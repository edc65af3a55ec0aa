/* Each case over its runs: by machine, target, case key, job and operation. */
#pragma once

#include "controller/model/history.h"

struct histories {
    const struct dataset *dataset;
    struct map all; /* a struct batches for each, oldest first */
};

struct histories histories_make(const struct dataset *dataset, struct arena *arena);

/* By the dataset's first metrics. `margin` is the least change that counts, as a fraction. */
struct history_list history_follow(const struct dataset *dataset, size_t metric_count,
                                   double margin, struct arena *arena);

/* The dataset needs its gaps. */
struct history_gate history_gate(const struct dataset *dataset, struct history_list histories);

/*
 * The variance of one run's logarithm, in the history that a batch belongs to, less one run. It is
 * NAN with fewer than three runs.
 */
struct estimate history_spread(const struct histories *histories, const struct batch *batch,
                               size_t column, int64_t left_out);
