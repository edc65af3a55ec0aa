/* A run's trials: their order, which follows from the plan and the seed alone, and their ends. */
#pragma once

#include "controller/plan/plan.h"

#define MAX_TRIALS 1000000 /* of a run, over all its machines */

struct turn {
    uint32_t case_index;
    uint32_t round; /* from 1 */
};

/*
 * rounds * case_count turns. Each round shuffles the chains afresh, and keeps each chain whole,
 * since another variant would use the same files. The caller frees it.
 */
struct turn *rounds_shuffle(const struct plan *plan, uint64_t seed);

/* The seed that the cases of a chain share in a round. */
uint64_t rounds_trial_seed(const struct plan *plan, struct turn turn, uint64_t seed);

enum trial_status {
    TRIAL_OK,
    TRIAL_UNSUPPORTED,
    TRIAL_REFUSED,
    TRIAL_FAILED,
    TRIAL_LOST,
    TRIAL_CANCELLED,
    TRIAL_PENDING,
    TRIAL_STATUSES,
};

const char *trial_status_name(enum trial_status status);

static inline bool trial_status_is_final(enum trial_status status)
{
    return status < TRIAL_LOST;
}

/* What became of one turn on one machine; or, with `opened`, the facts of the trials to come. */
struct outcome {
    const char *machine;
    struct turn turn;
    enum trial_status status;
    const char *error, *boot_id, *facts_digest; /* any may be NULL */
    const Iolab__Result *result;                /* NULL if the agent sent none */
    const Iolab__Opened *opened;
};
