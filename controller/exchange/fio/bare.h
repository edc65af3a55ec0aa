/*
 * Before 3.39, fio's JSON leaves out options that were written bare, with no value, as time_based
 * often is. One job under an older fio and a newer must still be one case.
 */
#pragma once

#include "controller/model/import.h"

/*
 * Where a case of `fresh` differs from just one other case, fresh or stored, only by options that
 * the older fio may have left out, it takes that case's key, and its source gets a warning.
 */
void fio_bare_match(struct imported_sources fresh, struct imported_sources stored,
                    struct arena *arena);
