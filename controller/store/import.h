/* Storing another tool's results as a run. Call these within a transaction. */
#pragma once

#include "controller/model/import.h"
#include "controller/store/store.h"

/* The run that a source has been stored in; 0 if it has not, or -1. */
int64_t import_find(struct store *store, const char *digest, struct error *err);

/* Each distinct case of earlier imports from fio, as a source with a version and one trial. */
int import_list_cases(struct store *store, struct imported_sources *earlier, struct arena *arena,
                      struct error *err);

/* Gives its run an id. */
int import_store(struct store *store, struct import *import, struct error *err);
