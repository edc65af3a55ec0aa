/* Results that cannot be what they seem, by the evidence of their own counters. */
#pragma once

#include "controller/model/summary.h"

/* Adds what it needs to the metrics of a dataset, before that is gathered. */
void doubts_request(struct dataset *dataset);

/* What a dataset of fleets' totals has kept apart, or left out. */
void doubts_of_totals(struct warnings *warnings, const struct dataset *totals, struct arena *arena);

/* A doubt counts for a job on a machine if an eighth of its trials raise it. */
void doubts_find(struct warnings *warnings, struct dataset *dataset, struct arena *arena);
