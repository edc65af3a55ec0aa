/* Comparisons and what goes with them, in plain words. All text lives in the arena. */
#pragma once

#include "controller/model/summary.h"

const char *verdict_name(enum verdict verdict);
const char *sample_name(const struct contrast *contrast);

/* "a,b" */
const char *spell_list(struct words words, const char *separator, struct arena *arena);

/* "a", "a and b", or "a and 7 others". */
const char *spell_mention(struct mention mention, struct arena *arena);

/* "12% lower", "3.1 times higher". */
const char *spell_ratio(double ratio, struct arena *arena);

/* One side of a difference: "6.1.0", or "a or b". */
const char *spell_values(const struct difference *difference, struct words values,
                         struct arena *arena);

/* "kernel 6.1.0 → 6.6.2, commit a → b", of the first `most`. */
const char *spell_differences(struct differences differences, size_t most, struct arena *arena);

/* A side of a comparison by run: "run 3", or for a pool "runs 1..10". */
const char *spell_runs(const struct side *side, struct arena *arena);

/* One side of a pair: "with bs=4k", "on arm1" or "in run 3". */
const char *spell_side(const struct pair *pair, const struct side *side, struct arena *arena);

/* "job (read), variant, on machine: ", less the parts that are NULL or empty. */
const char *spell_place(const char *job, const struct operation *operation, const char *variant,
                        const char *machine, struct arena *arena);

/* Whether a comparison's sentences must say which job they are about. */
bool sentences_need_jobs(const struct comparison *comparison);

const char *sentences_finding(const struct contrast *contrast, bool with_job, double margin,
                              struct arena *arena);

/* What goes above the tables of a comparison that has rows, and what goes below them. */
const char *sentences_answer(const struct comparison *comparison, struct arena *arena);
struct words sentences_afterword(const struct comparison *comparison, struct arena *arena);
