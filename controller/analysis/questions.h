/* One question of a family, and its answer: at a share of the false alarms, allowing for looks. */
#pragma once

#include "controller/analysis/family.h"
#include "controller/model/effect.h"

/* What holds for all the questions of an experiment. */
struct standard {
    double margin;
    double drift;    /* as --drift gives it, or NAN */
    bool has_looked; /* the number of rounds has depended on the results */
};

struct query {
    const struct family *family;
    struct terms terms;
    enum {
        QUERY_EFFECT,
        QUERY_DEPENDENCE, /* it is the same within twice the margin, having twice the noise */
        QUERY_GATE,       /* it is the same once a regression is ruled out */
    } kind;
    struct query *less; /* its terms are of one machine among many, and this is of them all */
    double share;

    struct map memory; /* the contrast at each number of blocks, once it has been worked out */
    struct arena *arena;
};

/* Sets weights that add up to `total`, and are the same for each machine and for its pairs. */
struct terms terms_weigh(struct terms terms, double total);

/* From all the family's data. */
struct answer query_answer(struct query *query, struct standard standard);

/* The same for one of compare's rows, whose p-value already allows for the others. */
struct answer row_answer(const struct contrast *row, double share, struct standard standard);
