/* Which cases are measured, which set a machine up, and which are never run. */
#pragma once

#include "controller/plan/draft.h"
#include "controller/plan/plan.h"

/* By the case alone, so a setup that repeats another is still CASE_SETUP. */
enum case_role role_of_case(const struct plan_case *which);

/* Once the cases have their chains. It fails if none is measured. */
int roles_set(struct plan *plan, struct error *err);

/* After that: says which setups prepare files that nothing measures. */
void roles_note(const struct plan *plan, struct draft *draft);
