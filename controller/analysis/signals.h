/* The kernel's counters, made comparable between trials, and the facts: what else differs. */
#pragma once

#include "controller/model/cause.h"

/* Adds to the metrics of a dataset, before it is gathered, all that signals are made from. */
void signals_request(struct dataset *dataset);

/* The signals of such a dataset, for comparing any of `pairs`. */
struct signals *signals_derive(struct dataset *dataset, const struct pairs *pairs,
                               struct arena *arena);

/* It is worked out once for each pair. */
const struct evidence *signals_compare(struct signals *signals, const struct pair *pair,
                                       struct arena *arena);
