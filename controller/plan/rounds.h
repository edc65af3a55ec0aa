/* The order of a run's trials, which follows from the plan and the seed alone. */
#pragma once

#include "controller/plan/plan.h"

#define MAX_TRIALS 1000000 /* of a run, over all its machines */

struct turn {
    uint32_t case_index;
    uint32_t round; /* from 1 */
};

/*
 * rounds * case_count turns. Each round shuffles the chains afresh, and keeps each chain whole,
 * since another variant would use the same files. A single round keeps the plan's order: there is
 * nothing for a shuffle to even out, and a plan may count on it. The caller frees it.
 */
struct turn *rounds_shuffle(const struct plan *plan, uint64_t seed);

/* The seed that the cases of a chain share in a round. */
uint64_t rounds_trial_seed(const struct plan *plan, struct turn turn, uint64_t seed);
