/* Prints what compare has found. */
#pragma once

#include "controller/model/comparison.h"
#include "controller/output/text/sentences.h"
#include "controller/output/text/table.h"

/* For people: the answer, a table for each factor and metric, and what to do about open rows. */
void comparison_print(const struct format *format, const struct comparison *comparison,
                      bool spaced);

/* For programs: its rows, and then those of the requirements. */
void comparison_print_rows(const struct format *format, const struct comparison *comparison,
                           const struct checks *checks);

/* The keys that say which pair a row is about. */
#define PAIR_CELLS(pair, batch, arena)                                          \
    cell_text("machine", NULL, spell_list((pair)->other.machines, ",", arena)), \
        cell_text("job", NULL, (batch)->job->name),                             \
        cell_text("direction", NULL, (batch)->operation->name),                 \
        cell_text("variant", NULL, properties_spell((pair)->held, arena)),      \
        cell_text("factor", NULL, (pair)->factor.name),                         \
        cell_text("baseline", NULL, (pair)->baseline.level),                    \
        cell_text("level", NULL, (pair)->other.level)

/* Why there is nothing to compare: the `levels` make no pair, or no pair has the metric. */
void comparison_say_no_pairs(const struct dataset *dataset, const char *pool, const char *levels);
void comparison_say_no_metric(const struct comparison *comparison);

/* "bs has 4k, 8k; iodepth has only 1" */
void comparison_spell_levels(struct factor factor, struct words levels, struct text *out);
