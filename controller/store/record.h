/* Writing a run into the store. Each call is one transaction. */
#pragma once

#include "controller/store/store.h"

/* Stores a run with its first events, claims it, and gives it its id. */
int record_run(struct store *store, struct run *run, struct events events, struct error *err);

/* A result must have passed inspect_result. A trial whose status is final is left as it is. */
int record_events(struct store *store, int64_t run_id, struct events events, struct error *err);

int record_end(struct store *store, const struct run *run, struct error *err);

/* Marks a run as running again, and its open trials as pending. Returns its attempt; or -1. */
int64_t record_reopen(struct store *store, int64_t run_id, struct error *err);

/* Adds labels, or replaces them. One whose value is NULL is removed. Returns how many runs changed;
 * or -1. */
int record_labels(struct store *store, struct ids runs, struct properties labels,
                  struct error *err);

/* All the runs; or none, if one is still going. */
int record_delete(struct store *store, struct ids runs, struct error *err);
