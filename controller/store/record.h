/* Writing a run into the store. Each call is one transaction. */
#pragma once

#include "controller/plan/outcome.h"
#include "controller/store/store.h"

struct run_record {
    const char *uuid, *command, *lab;
    const struct plan *plan;
    uint64_t seed;
    const json_t *labels, *setting;
    const struct turn *turns;
    const char *const *machines;
    size_t machine_count;
};

/* Stores the run with every trial pending, claims it, and returns its number; or -1. */
int64_t record_run(struct store *store, const struct run_record *record, struct error *err);

/* A result must have passed inspect_result. A trial whose status is final is left as it is. */
int record_outcomes(struct store *store, int64_t run_id, const struct outcome *outcomes,
                    size_t count, struct error *err);

int record_end(struct store *store, int64_t run_id, const char *status, struct error *err);

/* The first run of a selection, with its `cases` and their `jobs`. The caller owns it; or NULL. */
json_t *record_recall(struct store *store, const char *runs, struct error *err);

/* Marks a run as running again, and what it has yet to run as pending. Returns the number of this
 * attempt at it; or -1. */
int64_t record_reopen(struct store *store, int64_t run_id, struct error *err);

/* All the runs of a selection; or none, if one is still going. */
int record_delete(struct store *store, const char *runs, struct error *err);
