/* What a whole experiment says of each factor. docs/statistics.md gives the reasoning. */
#pragma once

#include "controller/model/comparison.h"

/* A ratio with the interval that its verdict rests on. */
struct answer {
    double ratio;
    struct limits limits; /* NAN if there are none, and then `basis` says why */
    double confidence;
    enum basis basis;
    enum verdict verdict;
};

/* A level against the baseline, over the cases and machines that `given` and `machine` leave. */
struct effect {
    const struct pair *pair; /* the first of those: it has the factor, levels, job and operation */
    struct {
        const struct pair **list;
        size_t count;
    } pairs;
    const struct metric *metric;
    struct properties given;
    const char *machine; /* NULL for several */
    size_t machines, trials;
    double baseline_value, value;
    struct answer answer;
    bool is_of_the_rest; /* it is of the machines that have no effect of their own in the list */
    bool is_odd_case;    /* it is of one pair, which the effect before it does not speak for */
    bool is_obvious; /* it follows from what the option means, as more bytes from larger blocks */
    bool is_cleared; /* in a gate: a regression past the margin is ruled out */
};

/* Whether an effect is another at one level of something else: the ratio of the two ratios. */
struct dependence {
    const struct pair *pair;
    const struct metric *metric;
    struct property on;  /* another factor, `arch` or `machine` */
    const char *against; /* the other level; NULL for all the others */
    struct answer answer;
};

struct effects {
    struct effect *list; /* by metric, job and factor */
    size_t count;
    struct {
        struct dependence *list;
        size_t count;
    } dependences; /* those that are real */

    /* Of the other dependences: how many were looked for, and limits that hold them all. */
    size_t unproven;
    struct limits unproven_limits;

    size_t questions, open; /* effects and dependences; and those that have no verdict yet */
    double margin;
    bool is_gate;
};

/* Some effects, in the order in which they are to be told. */
struct ranking {
    const struct effect **list;
    size_t count;
};
