#include "controller/analysis/stats.h"

#include <math.h>
#include <stdlib.h>

#include "proto/alloc.h"

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

struct estimate stats_trimmed_mean(double *values, size_t count)
{
    size_t cut = count / 5, last = count - cut - 1;
    double kept = (double)(count - 2 * cut), sum = 0, winsorised, squares = 0;

    if (!count)
        return (struct estimate){0, NAN, NAN, 0};
    qsort(values, count, sizeof *values, ascending);
    for (size_t i = cut; i <= last; i++)
        sum += values[i];
    winsorised = (sum + (double)cut * (values[cut] + values[last])) / (double)count;
    for (size_t i = 0; i < count; i++)
        squares += pow(values[MIN(MAX(i, cut), last)] - winsorised, 2);
    return (struct estimate){count, sum / kept,
                             count > 1 ? squares / (kept * (kept - 1)) : (double)NAN, kept - 1};
}
