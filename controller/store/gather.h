/* Reading runs into a dataset. `runs` is a selection's ids. */
#pragma once

#include "controller/dataset.h"
#include "controller/store/store.h"

/* What factor_resolve needs to know of these runs. The caller owns it; NULL on failure. */
json_t *gather_key_names(struct store *store, const char *runs, struct error *err);

/*
 * Set the dataset's metrics first. Whether it succeeds or not, free the dataset afterwards. Besides
 * columns and phases, a metric may be counter.NAME, or one of the trial's totals in dataset.sql.
 */
int gather_dataset(struct store *store, const char *runs, struct conditions conditions,
                   bool with_gaps, struct dataset *dataset, struct error *err);

/* The same for the latest runs that have the cases of `like` on its machines. `until` may be NULL.
 */
int gather_past(struct store *store, const struct dataset *like, size_t most_runs,
                const char *until, struct dataset *past, struct error *err);
