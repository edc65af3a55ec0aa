#include "common/stats.h"

#include <math.h>

#include "common/alloc.h"

#define FEW 128 /* so many are sorted sooner by insertion, and a fit sorts thousands of such */

static int ascending(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

void stats_sort(double *values, size_t count)
{
    if (count > FEW)
        qsort(values, count, sizeof *values, ascending);
    for (size_t next = 1; count <= FEW && next < count; next++) {
        double value = values[next];
        size_t at = next;

        for (; at && values[at - 1] > value; at--)
            values[at] = values[at - 1];
        values[at] = value;
    }
}

double stats_mean(const double *values, size_t count)
{
    double sum = 0;

    /* From the first, so that equal values give exactly that value. */
    for (size_t i = 1; i < count; i++)
        sum += values[i] - values[0];
    return count ? values[0] + sum / (double)count : (double)NAN;
}

double stats_percentile(double *values, size_t count, double percent)
{
    double place = percent / 100 * ((double)count - 1), below, above;

    if (!count)
        return (double)NAN;
    stats_sort(values, count);
    below = values[(size_t)floor(place)];
    above = values[MIN((size_t)ceil(place), count - 1)];
    return below + (above - below) * (place - floor(place));
}

double stats_deviation(const double *values, size_t count)
{
    double mean = stats_mean(values, count), squares = 0;

    for (size_t i = 0; i < count; i++)
        squares += (values[i] - mean) * (values[i] - mean);
    return count > 1 ? sqrt(squares / (double)(count - 1)) : (double)NAN;
}
