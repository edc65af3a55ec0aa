/* Statistics, as pure functions. */
#pragma once

#include <stddef.h>

/* A mean with the lowest and the highest fifth left out, and how well it is known. */
struct estimate {
    size_t count;
    double mean;
    double variance; /* of that mean, by Yuen; NAN with fewer than two values */
    double freedom;  /* the degrees of it */
};

/* Sorts the values. */
struct estimate stats_trimmed_mean(double *values, size_t count);
