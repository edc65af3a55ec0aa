/* What goes around the effects: the question above them, and below, what is still open. */
#pragma once

#include "controller/model/cause.h"
#include "controller/model/summary.h"
#include "controller/output/text/effects.h"

/* Its plan's description, or else one that is made up from what it compares. */
const char *answer_spell_question(const struct dataset *dataset, const struct effects *effects,
                                  struct arena *arena);

/* With how many rounds, machines and seconds it has had. */
void answer_print_question(const struct format *format, const struct dataset *dataset,
                           const struct effects *effects);

/* Why some effects have no verdict; NULL if all have one. */
const char *answer_spell_open(const struct dataset *dataset, const struct effects *effects,
                              struct arena *arena);

/* The same, and what would give them one. */
void answer_print_open(const struct format *format, const struct dataset *dataset,
                       const struct effects *effects);

/* All that a run ends with. */
struct conclusion {
    const struct dataset *dataset;
    const struct effects *effects;
    const struct summary *summary; /* only people need this and the readings */
    struct {
        struct reading {
            const struct metric *metric;
            double *values; /* typical, for each of the summary's first results */
        } * list;
        size_t count;
    } readings;
    struct causes causes; /* likewise. The first of these or the next is told */
    struct stall_causes stalls;
    const struct gate *gate; /* NULL unless it is one */
};

/* Programs have had their rows, and get only a gate's outcome, on standard error. */
void answer_print_conclusion(const struct format *format, const struct conclusion *conclusion);
