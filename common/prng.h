/*
 * Seeded pseudo-random numbers (SplitMix64), the same on every architecture. They shuffle rounds,
 * choose offsets and fill buffers, and are never used for keys.
 */
#pragma once

#include <stdint.h>

struct prng {
    uint64_t state;
};

#define PRNG_STEP UINT64_C(0x9e3779b97f4a7c15)

static inline uint64_t prng_scramble(uint64_t x)
{
    x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
    return x ^ x >> 31;
}

/* A seed for one of many streams that must not resemble each other. */
static inline uint64_t prng_derive(uint64_t seed, uint64_t which)
{
    return prng_scramble(prng_scramble(seed + PRNG_STEP) + which);
}

static inline uint64_t prng_next(struct prng *prng)
{
    return prng_scramble(prng->state += PRNG_STEP);
}

/* In [0, limit). The bias is under limit / 2^64. */
static inline uint64_t prng_below(struct prng *prng, uint64_t limit)
{
    uint64_t x = prng_next(prng);

    if (limit >> 32)
        return x % limit;
    /* The top word of x * limit, which needs neither a division nor 128 bits. */
    return ((x >> 32) * limit + ((x & UINT32_MAX) * limit >> 32)) >> 32;
}

/* In [0, 1). */
static inline double prng_unit(struct prng *prng)
{
    return (double)(int64_t)(prng_next(prng) >> 11) * 0x1p-53;
}
