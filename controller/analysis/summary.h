/* Sums a dataset up: the figures of each job, the fleet's totals, and what gave no result. */
#pragma once

#include "controller/model/summary.h"
#include "proto/histogram.h"

/* Adds what it needs to the metrics of a dataset, before that is gathered. */
void summary_request(struct dataset *dataset);

/* All but the stalls. Its percentiles are medians of the trials' own, until they are replaced. */
struct summary summary_make(struct dataset *dataset, struct arena *arena);

/* Of any batches of one job and operation. */
struct figures summary_figures(struct dataset *dataset, struct batches batches);

/* Takes the percentiles from the merged histogram of `trials`, if no other trial has any. */
void summary_use_histogram(struct figures *figures, const struct histogram *merged, size_t trials);
