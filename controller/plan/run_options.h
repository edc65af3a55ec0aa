/* The options that shape the run, and so hold for the whole plan. */
#pragma once

#include "controller/plan/draft.h"
#include "controller/plan/plan.h"

/* Sets the plan's rounds, schedule and inquiry. It must have its axes. */
int run_options_read(struct plan *plan, struct draft *draft, struct error *err);
