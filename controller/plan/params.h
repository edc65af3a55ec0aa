/* A job's options as they are stored and shown. The caller owns the JSON. */
#pragma once

#include <jansson.h>

#include "controller/plan/plan.h"

/* Every option that has a value, defaults too. Sizes are bytes, and times nanoseconds. */
json_t *params_effective(const struct plan_job *job);

/* Only what is not a default, in canonical text: enough to build the job again. */
json_t *params_written(const struct plan_job *job);

/* The same, as "a=1 b=2", less the keys of `omitted`, which may be NULL. */
char *params_summary(const struct plan_job *job, const json_t *omitted, struct arena *arena);

/* A case's level on each axis; or, with a job of it, those that the job is labelled with. */
json_t *params_levels(const struct plan *plan, const struct plan_case *which,
                      const struct plan_job *job);

/* From what record_recall gives. Whether it succeeds or not, free the plan afterwards. */
int params_restore_plan(struct plan *plan, const json_t *run, struct error *err);
