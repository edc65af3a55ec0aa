/* How many rounds a run has: as many as it was told, or as many as its questions need. */
#pragma once

#include "controller/run/dispatch.h"

/* Plans those that a resumed run has already: whole, unless it is given their slots. */
void rounds_recall(struct dispatch *dispatch, struct slots slots);

/* Plans those that are sure to be needed besides. */
void rounds_begin(struct dispatch *dispatch);

/* All that is planned has run. Returns 1 if it plans another cycle, 0 if not; or -1. */
int rounds_go_on(struct dispatch *dispatch, struct error *err);

/* Whether rounds_go_on would read the stored results, so that all must be committed first. */
bool rounds_will_look(const struct dispatch *dispatch);

/* Over all of the run's sittings. */
uint64_t rounds_time_spent(const struct dispatch *dispatch);
