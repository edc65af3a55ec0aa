/* What runs found, in a few sentences: for the end of a run, and the top of a report. */
#pragma once

#include "controller/model/summary.h"
#include "controller/output/text/table.h"

/* Adds a sentence for each; or of many, for the highest figures. */
void headlines_of_results(struct words *said, struct figures_list results, struct arena *arena);

/* NULL unless one matters. */
const char *headlines_of_phases(const struct summary *summary, struct arena *arena);

/* "blocked in folio_wait_bit"; or NULL, if its thread was not seen. */
const char *headlines_spell_doing(const struct stall *stall, struct arena *arena);

const char *headlines_of_stalls(const struct summary *summary, bool with_cause,
                                struct arena *arena);

/* NULL if every trial gave a result. */
const char *headlines_of_gaps(const struct summary *summary, struct arena *arena);
