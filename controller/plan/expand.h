/* Multiplies a draft's sweeps out into cases. */
#pragma once

#include "controller/plan/draft.h"
#include "controller/plan/plan.h"

/* The draft's arena is the plan's. */
int expand(struct plan *plan, struct draft *draft, struct error *err);
