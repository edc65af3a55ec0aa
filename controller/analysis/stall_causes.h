/* What threads did while they stalled, set against what they did in the rest of those trials. */
#pragma once

#include "controller/model/summary.h"

/* The trials whose stacks that takes. */
struct ids stall_causes_trials(struct stalls stalls, struct arena *arena);

/* One for each job and variant, up to `most`. The dataset says which jobs read. */
struct stall_causes stall_causes_find(struct stalls stalls, const struct dataset *dataset,
                                      const struct profile *profile, size_t most,
                                      struct arena *arena);
