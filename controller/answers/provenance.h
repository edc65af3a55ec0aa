/* Where results came from. Markdown is made to be passed on, so it says that around its tables. */
#pragma once

#include "controller/answers/invocation.h"

/* "Run 3 of disk-survey, DATE, LABELS: complete, 6 of 6 trials ok.", from describe_runs. */
void provenance_say_run(enum format format, const json_t *run, bool spaced);

/* These print nothing in the other formats: the runs and their machines, and then the commands. */
int provenance_begin(struct invocation *call, struct store *store, const char *runs,
                     struct error *err);
int provenance_end(const struct invocation *call, struct store *store, const char *runs,
                   struct error *err);
