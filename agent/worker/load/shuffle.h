/* A seeded shuffle of 0 .. count-1 that needs no table, however large the count. */
#pragma once

#include "common/prng.h"

#define SHUFFLE_ROUNDS 3

struct shuffle {
    uint64_t count, mask;
    unsigned shift;
    uint64_t multipliers[SHUFFLE_ROUNDS], addends[SHUFFLE_ROUNDS];
};

static inline void shuffle_init(struct shuffle *order, uint64_t count, uint64_t seed)
{
    unsigned bits = 64 - (unsigned)__builtin_clzll((count - 1) | 1);
    struct prng prng = {seed};

    order->count = count;
    order->mask = UINT64_MAX >> (64 - bits);
    order->shift = (bits + 1) / 2;
    for (int i = 0; i < SHUFFLE_ROUNDS; i++) {
        order->multipliers[i] = prng_next(&prng) | 1;
        order->addends[i] = prng_next(&prng);
    }
}

/*
 * Each step can be undone, so together they shuffle the numbers up to the next power of two. Going
 * round again whenever one is too large leaves a shuffle of the smaller range.
 */
static inline uint64_t shuffle_at(const struct shuffle *order, uint64_t index)
{
    do {
        for (int i = 0; i < SHUFFLE_ROUNDS; i++) {
            index = (index * order->multipliers[i] + order->addends[i]) & order->mask;
            index ^= index >> order->shift;
        }
    } while (index >= order->count);
    return index;
}
