/* Each case over its runs: by machine, target, case key, job and direction. */
#pragma once

#include "controller/analysis/changes.h"
#include "controller/analysis/pairs.h"
#include "controller/analysis/stats.h"

struct histories {
    const struct dataset *dataset;
    struct side *list; /* each has its batches oldest first */
    size_t count;
    json_t *places; /* in the list, by key */
};

struct histories histories_make(const struct dataset *dataset, struct arena *arena);
void histories_free(struct histories *histories);

/* One metric of one history, with a point for each run that has it. */
struct trend {
    struct side *runs;
    double *values; /* each run's typical one */
    size_t count;
};

struct trend history_trend(const struct dataset *dataset, struct side history, size_t column,
                           struct arena *arena);

/* The levels are in the metric's unit. `margin` is the least change that counts, as a fraction. */
struct changes history_changes(struct trend trend, double margin, struct arena *arena);

/*
 * The variance of one run's logarithm, in the history that a batch belongs to, less one run. It is
 * NAN with fewer than three runs.
 */
struct estimate history_spread(const struct histories *histories, const struct batch *batch,
                               size_t column, int64_t left_out);
