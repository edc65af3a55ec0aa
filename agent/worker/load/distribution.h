/* Draws block numbers, each independently of the last, as random_distribution asks. */
#pragma once

#include "agent/worker/load/shuffle.h"
#include "proto/job.h"

struct distribution {
    Iolab__Distribution__Kind kind;
    uint64_t count;
    double parameter;
    double low, high;       /* zipf: the range of its area function */
    struct shuffle scatter; /* as in fio, popular blocks lie all over the file */
    Iolab__Share *const *zones;
    size_t zone_count;
};

/* `wanted` may be NULL, for uniform. One seed always makes the same blocks popular. */
void distribution_init(struct distribution *distribution, const Iolab__Distribution *wanted,
                       enum direction direction, uint64_t count, uint64_t seed);

/* Below `count`. */
uint64_t distribution_draw(const struct distribution *distribution, struct prng *prng);

/* The share that a number in [0, 1) falls in. */
size_t share_at(Iolab__Share *const *shares, size_t count, double unit);
