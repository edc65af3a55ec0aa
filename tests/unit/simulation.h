/* What the seeded simulations share. */
#pragma once

#include <math.h>
#include <stdlib.h>

#include "common/prng.h"

#define MARGIN 0.05

/* An emulator is twenty times slower or more, so it runs only the first part of each simulation. */
static inline double effort(double count)
{
    return getenv("EMULATED") ? count / 10 : count;
}

static inline double normal(struct prng *prng)
{
    return sqrt(-2 * log1p(-prng_unit(prng))) * cos(2 * M_PI * prng_unit(prng));
}
