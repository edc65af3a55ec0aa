/* What runs found, in a few sentences: for the end of a run, and the top of a report. */
#pragma once

#include "controller/model/summary.h"
#include "controller/output/text/table.h"

/* It tells of the chief effects; and if none is a difference, of a whole run's figures. */
struct words headlines_make(const struct effects *effects, const struct summary *summary,
                            const char *question, bool is_whole_run, struct arena *arena);

/* NULL unless one matters. */
const char *headlines_of_phases(const struct summary *summary, struct arena *arena);

/* "blocked in folio_wait_bit"; or NULL, if its thread was not seen. */
const char *headlines_spell_doing(const struct stall *stall, struct arena *arena);

const char *headlines_of_stalls(const struct summary *summary, bool with_cause,
                                struct arena *arena);

/* NULL if every trial gave a result. */
const char *headlines_of_gaps(const struct summary *summary, struct arena *arena);
