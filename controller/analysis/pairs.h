/* Holds everything else fixed, and sets each level of a factor against the baseline. */
#pragma once

#include "controller/dataset.h"

struct side {
    const char *level;
    const struct batch **batches;
    size_t count;
};

struct pair {
    struct factor factor;
    struct side baseline, other;
    bool on_one_machine;
    bool across_targets; /* the factor is a fact of targets, so those are not held fixed */
};

struct pairs {
    struct pair *list;
    size_t count;
    const struct batch *unmatched; /* the first whose like is missing at some level, or NULL */
};

/*
 * Adds the pairs of one factor, in the dataset's order. With no `baseline`, each group's is the
 * first level that it has. With `whole_jobs`, each job's first direction stands for it.
 */
void pairs_add(struct pairs *pairs, const struct dataset *dataset, struct factor factor,
               const char *baseline, bool whole_jobs, struct arena *arena);

/* The levels that it holds fixed: an object that the caller owns, and the same as a variant. */
json_t *pairs_held_levels(const struct pair *pair);
const char *pairs_held_variant(const struct pair *pair, struct arena *arena);
