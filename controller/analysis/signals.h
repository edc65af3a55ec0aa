/* The kernel's counters, made comparable between trials that did different amounts of work. */
#pragma once

#include "controller/analysis/verdicts.h"

/* Sets the dataset's metrics to `first` and then all that signals are made from. */
void signals_request(struct dataset *dataset, const struct metric *first, struct arena *arena);

/* A dataset like one that was gathered so, whose metrics are the signals. Free only the arena. */
struct dataset signals_derive(const struct dataset *gathered, struct arena *arena);

/* The same pair, in the derived dataset. */
struct pair signals_pair(const struct dataset *derived, const struct dataset *gathered,
                         const struct pair *pair, struct arena *arena);

/* The usual amount of a signal, on one side of such a pair; NAN if it was not recorded. */
double signals_typical(const struct dataset *derived, struct side side, const char *name);

struct clue {
    const struct metric *signal;
    double before, after;
    double strength;
    bool tested; /* false if there were too few trials to tell it from noise */
};

struct clues {
    struct clue *list; /* the strongest first */
    size_t count;
};

/* The signals that differ between the sides of a pair of the derived dataset. */
struct clues signals_compare(const struct dataset *derived, const struct pair *pair,
                             struct arena *arena);
