/* The plainest statistics of some values. Each is NAN if there are too few. */
#pragma once

#include <stddef.h>

void stats_sort(double *values, size_t count);
double stats_mean(const double *values, size_t count);

/* It sorts them, and interpolates between the two nearest, as NumPy does. */
double stats_percentile(double *values, size_t count, double percent);

/* Of a sample, so over n - 1. */
double stats_deviation(const double *values, size_t count);
