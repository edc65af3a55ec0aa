/* A table of contrasts, judged together. docs/statistics.md gives the reasoning. */
#pragma once

#include "controller/analysis/contrast.h"

/* Judges every pair by the dataset's first `metric_count` metrics. */
struct comparison verdicts_make(const struct dataset *dataset, size_t metric_count,
                                const struct pairs *pairs, double margin, struct drift drift,
                                struct arena *arena);

/* The same by any one of its metrics. */
struct comparison verdicts_of_column(const struct dataset *dataset, size_t column,
                                     const struct pairs *pairs, double margin, struct drift drift,
                                     struct arena *arena);

/* Adds what a reader wants besides: intervals to show, samples needed, how machines agree. */
void verdicts_complete(struct comparison *comparison, struct arena *arena);

/* Whether its interval rules out a regression past the margin. */
bool verdict_clears(const struct contrast *contrast, double margin);

struct gate verdicts_gate(const struct dataset *dataset, const struct pairs *pairs,
                          const struct comparison *comparison);

/* Adds requirements to that gate, or to one that is zeroed. */
void verdicts_require(struct gate *gate, const struct dataset *dataset,
                      const struct checks *checks);
