/* Reasons not to take results at face value. Each function adds sentences to a JSON array. */
#pragma once

#include "controller/answers/question.h"

/* Those that were stored with the runs. */
int warnings_of_runs(json_t *warnings, struct store *store, const char *runs, struct error *err);

/* Of results that cannot be what they seem. `trials` narrows the runs, unless it is NULL. */
int warnings_of_results(json_t *warnings, struct store *store, const char *runs, const char *trials,
                        struct error *err);

/* Of levels that differ in more than their factor, pool kernels, or share a host. */
void warnings_of_pairs(json_t *warnings, const struct question *question, struct arena *arena);

/* To standard error. Markdown also has them in it, since it is made to be passed on. */
void warnings_print(const json_t *warnings, enum format format);
