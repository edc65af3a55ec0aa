/* Holds everything else fixed, and sets each level of a factor against the baseline. */
#pragma once

#include "controller/model/comparison.h"

/* As a baseline that is no level: each level has the one before it, in numeric order. */
#define PREVIOUS_LEVEL "previous"

/* Whether that can be had: they are all numbers, all sizes, all times or all versions. */
bool pairs_can_order(struct factor factor, struct words levels);

/*
 * Adds the pairs of one factor, in the dataset's order. With no `baseline`, each group's is the
 * first level that it has. With `whole_jobs`, each job's first operation stands for it.
 */
void pairs_add(struct pairs *pairs, const struct dataset *dataset, struct factor factor,
               const char *baseline, bool whole_jobs, struct arena *arena);
