/* Effects in words, and as rows. */
#pragma once

#include "controller/model/effect.h"
#include "controller/output/text/table.h"

#define MOST_LINES_OF_ANSWER 14 /* at the end of a run */

/* As the effect's job is labelled with it: JOB.OPTION, if the option is another job's. */
const char *effect_factor_name(const struct effect *effect);

/* NULL if it is of the whole job, or sets one operation against another. */
const struct operation *effect_operation(const struct effect *effect);

/* "buffer_lock=map_locked" */
const char *effect_spell_level(const struct effect *effect, struct arena *arena);

/* "22% slower (14-29%)", or "no effect shown (0.92-1.09x)". */
const char *effect_spell_answer(const struct effect *effect, const struct effects *all,
                                struct arena *arena);

/* "0.92-1.09x" */
const char *effect_spell_limits(struct limits limits, struct arena *arena);

/* "with buffer_data=random on arm1"; empty for a main effect. */
const char *effect_spell_scope(const struct effect *effect, struct arena *arena);

/* The level and its scope, after whatever tells it from the effects at the two ends of the list. */
const char *effect_spell_subject(const struct effect *effect, const struct effects *all,
                                 struct arena *arena);

const char *effect_sentence(const struct effect *effect, const struct effects *all,
                            struct arena *arena);

/*
 * In the order in which to tell them: what the `question`, which may be NULL, names, then the
 * largest differences, and the obvious last. Of more than `most`, differences are kept first.
 */
struct ranking effects_rank(const struct effects *effects, const char *question, size_t most,
                            struct arena *arena);

/* Effects as the lines of a table. What all have in common is in the heading, and NULL in them. */
struct effect_lines {
    const char *heading; /* NULL if they have nothing in common */
    struct effect_line {
        const struct effect *effect;
        const char *job, *operation, *metric, *level, *answer, *scope, *figures;
    } * list;
    size_t count;
};

/* The ranking must not be empty. */
struct effect_lines effects_spell_lines(const struct effects *effects, struct ranking ranking,
                                        struct arena *arena);

/* "And 12 more: 3 different, 4 the same and 5 open." */
const char *effects_spell_the_rest(const struct effects *effects, struct ranking told,
                                   struct arena *arena);

/* People get at most `most`, and are told what the others come to. Programs get them all. */
void effects_print(const struct format *format, const struct dataset *dataset,
                   const struct effects *effects, size_t most);

void effects_print_dependences(const struct format *format, const struct effects *effects);
