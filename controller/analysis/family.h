/*
 * A family is all the pairs that set one level against one baseline, for one job and metric. Every
 * question about that level is a weighted sum of its pairs' log ratios.
 */
#pragma once

#include "controller/analysis/contrast.h"

struct kin {
    const struct pair *pair;
    const struct contrast *row; /* compare's, for this pair; NULL if that was not made */
    size_t machine;             /* these two number its machine and its held levels in the family */
    size_t held;
    double *logs[2]; /* of its baseline and its other side in each block; NAN where there is none */
};

struct family {
    const struct dataset *dataset;
    size_t column;
    struct kin *list; /* by machine */
    size_t count, held_count;
    bool has_zeros;
    bool goes_by_cycles; /* its factor is slow to change, so its blocks are cycles and not rounds */

    /* The rounds in which its sides ran together, by run. With none, they are compared as runs. */
    struct block {
        int64_t run_id;
        uint32_t round;
    } * blocks;
    size_t block_count;
};

struct terms {
    struct term {
        const struct kin *kin;
        double weight;
    } * list; /* in the family's order */
    size_t count;
};

struct families {
    struct family *list;
    size_t count;
};

/* Adds those of one metric. `rows` may be empty. With `each_alone`, each pair is a family. */
void families_add(struct families *families, const struct dataset *dataset, size_t column,
                  const struct pairs *pairs, const struct comparison *rows, bool each_alone,
                  struct arena *arena);

/* Those that have its metric. */
size_t family_count_trials(const struct family *family, struct batches side);

/* blocks.c: finds the family's blocks, and drops any pair whose sides share too few of them. */
void blocks_find(struct family *family, struct arena *arena);

/* From its first `count` blocks, with each round's own level taken out. */
struct estimate blocks_estimate(const struct family *family, struct terms terms, size_t count);

/* pooled.c: for a family with no blocks. It is compare's test, on the sum that each round has. */
struct contrast pooled_contrast(const struct family *family, struct terms terms, double drift);
