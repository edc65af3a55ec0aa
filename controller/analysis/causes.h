/* Why effects are so: where the time went, and then the counters and facts that bear on that. */
#pragma once

#include "controller/analysis/signals.h"

/*
 * One for each job and level, and one for its syncs, though several metrics may show it. Those that
 * have something to explain come first, and it keeps at most `most`. Nothing of them is worked out
 * yet.
 */
struct causes causes_choose(struct ranking ranking, double margin, size_t most,
                            struct arena *arena);

/* The trials whose profiles they need. */
struct ids causes_trials(const struct causes *causes, struct arena *arena);

/* Works them out. */
void causes_find(struct causes *causes, struct signals *signals, const struct profile *profile,
                 struct arena *arena);
