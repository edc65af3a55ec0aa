/* What a job's options mean together: which outranks which, and what contradicts itself. */
#pragma once

#include "controller/plan/draft.h"
#include "controller/plan/plan.h"
#include "proto/job_rules.h"

/*
 * Checks a job, and leaves it with only the values that are not defaults and that have an effect,
 * so that two jobs that do the same work look the same.
 */
int rules_apply(const struct draft_job *written, struct plan_job *job, struct case_totals *totals,
                struct arena *arena, struct error *err);

/* After the last rules_apply: notes or refuses each setting that had no effect on any job. */
int rules_check_all_obeyed(struct draft *draft, struct error *err);

/* The setting to blame for a broken rule; NULL if the job has none of its options. */
const struct setting *rules_blame(const struct draft_job *written, const struct job_rule *rule,
                                  struct arena *arena);
