/* From a plan to the design that is stored with its run, and back. */
#pragma once

#include "controller/model/dataset.h"
#include "controller/plan/plan.h"

/* Fills in all that the plan decides of a run: its name, text, rounds, cases and warnings. */
void design_describe(const struct plan *plan, struct run *run, struct arena *arena);

/* Rebuilds the plan from the run alone, and points into it. Free the plan even if this fails. */
int design_restore(struct plan *plan, const struct run *run, struct error *err);

/* Tells a dataset what the analysis must know of options. */
void design_describe_options(struct dataset *dataset);
