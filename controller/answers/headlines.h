/* What runs found, in a few sentences: for the end of a run, and the top of a report. */
#pragma once

#include "controller/answers/judgement.h"

/* Of differences, it tells of the `most` largest. An array that the caller owns, or NULL. */
json_t *headlines_make(const struct judgement *judgement, struct store *store, const char *runs,
                       size_t most, struct error *err);
