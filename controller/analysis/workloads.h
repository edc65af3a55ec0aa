/* Adds up budgets and stacks, for each job and variant of each run. */
#pragma once

#include "controller/model/workload.h"

/* Those that have no budget are left out. */
struct workloads workloads_make(const struct dataset *dataset, const struct profile *profile,
                                struct arena *arena);
