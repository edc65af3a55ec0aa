/* Sums a dataset up: the figures of each job, the fleet's totals, and what gave no result. */
#pragma once

#include "controller/model/summary.h"

/* Adds what it needs to the metrics of a dataset, before that is gathered. */
void summary_request(struct dataset *dataset);

/* All but the stalls. Its totals have no percentiles, until its `fleet` is given them. */
struct summary summary_make(struct dataset *dataset, struct arena *arena);

/* Of each job, operation and machine. */
struct figures_list summary_results(struct dataset *dataset, struct arena *arena);

/* Keeps those of the jobs and trials that the dataset has. */
void summary_narrow_stalls(struct stalls *stalls, const struct dataset *dataset);
