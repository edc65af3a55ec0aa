/* What becomes of a trial, as the fleet hands it to the store. */
#pragma once

#include "controller/plan/rounds.h"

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

enum outcome_kind {
    OUTCOME_TRIAL,   /* what became of one turn */
    OUTCOME_REST,    /* the same, of all the machine's trials that are still pending */
    OUTCOME_FACTS,   /* of the trials to come */
    OUTCOME_WARNING, /* its text is `error` */
};

/* What is to be stored about one machine. */
struct outcome {
    enum outcome_kind kind;
    const char *machine;
    struct turn turn;
    enum trial_status status;
    const char *error, *boot_id, *facts_digest; /* any may be NULL */
    const Iolab__Result *result;                /* NULL if the agent sent none */
    const Iolab__Opened *opened;
};
