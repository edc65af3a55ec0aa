/* A case over its runs, and where it changed. docs/statistics.md gives the reasoning. */
#pragma once

#include "controller/model/comparison.h"

#define FEWEST_FOR_A_CHANGE 4 /* points: two levels of two */

enum change_kind {
    CHANGE_STEP,  /* to a new level, where it stays */
    CHANGE_TREND, /* a steady slope. Steps may lie within it, and are no part of its size */
};

struct change {
    enum change_kind kind;
    size_t at, until;        /* a trend's first and last points; or both, the first after a step */
    size_t earliest, latest; /* it happened after point `earliest` - 1, and by point `latest` */
    double before, after;    /* the levels */
    enum verdict verdict;
    struct differences differences; /* between those two points */
};

struct changes {
    struct change *list; /* by `at` */
    size_t count;
};

/* One metric of one case on one machine and target, with a point for each run that has it. */
struct history {
    const struct metric *metric;
    struct batches *points; /* oldest first */
    double *values;         /* each point's typical one */
    double *levels;         /* what each would be without noise */
    size_t count;
    struct changes changes;

    size_t best;        /* the last point with the best level */
    bool is_worse;      /* the latest level is worse than that, by more than the margin */
    bool ends_in_doubt; /* it is not, but the latest run is, and by more than noise explains */
};

struct history_list {
    struct history *list;
    size_t count;
};

/* What a gate makes of some histories. */
struct history_gate {
    size_t worse, in_doubt, too_short;  /* so many of them */
    const struct run *accepted_from;    /* the first run after all that made them worse */
    const struct run *latest;           /* NULL if there is none */
    const struct gap *gap;              /* the first trials that it lost, or NULL */
    const struct batch *without_totals; /* its first result that totals leave out, or NULL */
    bool judges_latest;                 /* it has a case whose history is long enough */
};
