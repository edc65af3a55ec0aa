/* Reading time budgets and kernel stacks, which are too large for a dataset. */
#pragma once

#include "controller/model/profile.h"
#include "controller/store/store.h"

/* Of some trials, which are sorted. One that was not profiled has none. */
int profile_read(struct store *store, struct ids trials, struct profile *profile,
                 struct arena *arena, struct error *err);

/* Without budgets. A job that was not profiled has the one stack that is kept with each stall. */
int profile_read_stalls(struct store *store, struct ids trials, struct profile *profile,
                        struct arena *arena, struct error *err);
