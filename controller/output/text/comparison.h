/* Prints what compare has found. */
#pragma once

#include "controller/model/comparison.h"
#include "controller/output/text/sentences.h"
#include "controller/output/text/table.h"

/* For people, a table for each factor and metric, and then its sentences. Otherwise its rows. */
void comparison_print(const struct format *format, const struct comparison *comparison,
                      bool has_pairs);

/* The same rows, for a report. */
json_t *comparison_rows(const struct comparison *comparison);

/* The keys that say which pair a row is about. */
#define PAIR_CELLS(pair, batch, arena)                                          \
    cell_text("machine", NULL, spell_list((pair)->other.machines, ",", arena)), \
        cell_text("job", NULL, (batch)->job->name),                             \
        cell_text("direction", NULL, (batch)->operation->name),                 \
        cell_text("variant", NULL, properties_spell((pair)->held, arena)),      \
        cell_text("factor", NULL, (pair)->factor.name),                         \
        cell_text("baseline", NULL, (pair)->baseline.level),                    \
        cell_text("level", NULL, (pair)->other.level)

/* To standard error. `is_gating` adds the gate's outcome, and otherwise only missing data is told.
 */
void comparison_say_gate(const struct comparison *comparison, struct gate gate, bool is_gating);

/* Why there is nothing to compare: the `levels` that there are; or with NULL, no result at all. */
void comparison_say_no_pairs(const char *levels);

/* "bs has 4k, 8k; iodepth has only 1" */
void comparison_spell_levels(struct factor factor, struct words levels, struct text *out);
