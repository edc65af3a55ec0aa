/* An agent's result, as its case has it. */
#pragma once

#include "controller/plan/plan.h"

/* With an empty part for each job that is off. NULL if it does not add up. */
const Iolab__Result *results_fit(const Iolab__Result *result, const struct plan_case *which,
                                 struct arena *arena, struct error *err);
