/* When a run that stops itself looks at its results, and what each look costs. */
#pragma once

#include <math.h>
#include <stddef.h>

#define FIRST_LOOK 5 /* rounds */

/* The number of rounds at the first look after so many. */
static inline size_t looks_next(size_t rounds)
{
    size_t look = FIRST_LOOK;

    while (look <= rounds)
        look += look < 10 ? 1 : look / 10;
    return look;
}

/*
 * The level at which to test after so many rounds, so that all the looks together err at most
 * `alpha` of the time. It is a normal-mixture boundary carried over to Student's t, so that rate is
 * simulated, and not proved.
 */
static inline double looks_level(double alpha, size_t rounds)
{
    double n = (double)rounds;

    return erfc(sqrt((1 + 2 / n) * log((1 + n / 2) / (alpha * alpha)) / 2));
}
