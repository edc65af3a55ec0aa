/* The job that follows `--` on a command line. It runs alone, or beside the plan's other jobs. */
#pragma once

#include "controller/plan/draft.h"
#include "controller/plan/plan.h"

/* Adds it after the others, before any override is applied. `whole` is the plan's text. */
int typed_program_add(struct draft *draft, const struct plan_request *request, struct text *whole,
                      struct error *err);

/* Whether a flag is about programs alone, and so is meant for this one wherever it stands. */
bool typed_program_claims(const struct plan_request *request, const struct plan_flag *flag);
