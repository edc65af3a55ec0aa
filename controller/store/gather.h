/* Reading runs into a dataset. Free the dataset's arena afterwards, even if that fails. */
#pragma once

#include "controller/model/factor.h"
#include "controller/store/store.h"

int gather_factor_names(struct store *store, struct ids runs, struct factor_names *names,
                        struct arena *arena, struct error *err);

int gather_job_kinds(struct store *store, struct ids runs, struct job_kinds *kinds,
                     struct arena *arena, struct error *err);

/* Give the dataset its metrics first. */
int gather_dataset(struct store *store, struct ids runs, struct conditions conditions,
                   bool with_gaps, struct dataset *dataset, struct error *err);

/*
 * The latest runs that have the cases of `like` on its machines, by the first `metric_count` of its
 * metrics. `until` is a date, or NULL.
 */
int gather_past(struct store *store, const struct dataset *like, size_t metric_count,
                size_t most_runs, const char *until, struct dataset *past, struct error *err);
