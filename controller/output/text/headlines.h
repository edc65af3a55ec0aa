/* What runs found, in a few sentences: for the end of a run, and the top of a report. */
#pragma once

#include "controller/model/summary.h"
#include "controller/output/text/table.h"

/* It tells of the `most` largest differences; or if there are none, of a whole run's figures. */
struct words headlines_make(const struct comparison *comparison, const struct summary *summary,
                            bool is_whole_run, size_t most, struct arena *arena);

/* Those of a run that has just ended. Only people get them. */
void headlines_print(const struct format *format, const struct comparison *comparison,
                     const struct summary *summary);
