/* Reading runs into a dataset. `runs` is a selection's ids. */
#pragma once

#include "controller/dataset.h"
#include "controller/store/store.h"

/* What factor_resolve needs to know of these runs. The caller owns it; NULL on failure. */
json_t *gather_key_names(struct store *store, const char *runs, struct error *err);

/* Set the dataset's metrics first. Whether it succeeds or not, free the dataset afterwards. */
int gather_dataset(struct store *store, const char *runs, struct conditions conditions,
                   struct dataset *dataset, struct error *err);
