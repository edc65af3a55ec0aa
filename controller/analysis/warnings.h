/* Reasons not to take results at face value. Each function adds to the warnings. */
#pragma once

#include "controller/model/summary.h"

/* Adds to the metrics of a dataset, before it is gathered, what warnings_of_results needs. */
void warnings_request(struct dataset *dataset);

/* Of machines that changed during a run, and of results that cannot be what they seem. */
void warnings_of_results(struct warnings *warnings, struct dataset *dataset, struct arena *arena);

/* Of machines that were emulated. warnings_of_results includes it. */
void warnings_of_emulation(struct warnings *warnings, const struct dataset *dataset,
                           struct arena *arena);

/* Of levels that differ in more than their factor, pool the values of a fact, or share a host. */
void warnings_of_pairs(struct warnings *warnings, const struct dataset *dataset,
                       const struct pairs *pairs, struct arena *arena);

/* Of a --drift that no row had a use for. */
void warnings_of_drift(struct warnings *warnings, const struct comparison *comparison,
                       struct arena *arena);
