/* Why levels differ: the kernel's counters, made comparable between trials, and the facts. */
#pragma once

#include "controller/model/comparison.h"

/* Adds to the metrics of a dataset, before it is gathered, all that signals are made from. */
void signals_request(struct dataset *dataset);

/* One for each contrast of a comparison of such a dataset. */
struct explanation *signals_explain(struct dataset *dataset, const struct comparison *comparison,
                                    struct arena *arena);
