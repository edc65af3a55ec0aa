/* Statistics, as pure functions. */
#pragma once

#include "common/stats.h"
#include "controller/model/comparison.h"
#include <stddef.h>

#define ALPHA 0.05 /* of every interval and test */

static inline size_t stats_trimmed_from_each_end(size_t count)
{
    return count / 5;
}

static inline bool is_beyond(double ratio, double margin)
{
    return ratio < 1 - margin || ratio > 1 + margin;
}

/* With the lowest and the highest fifth left out, and Yuen's variance. It sorts the values. */
struct estimate stats_trimmed_mean(double *values, size_t count);

/* b - a, of independent estimates, with Welch and Satterthwaite's degrees of freedom. */
struct estimate stats_difference(struct estimate a, struct estimate b);

/* Two-sided, by Student's t: that the truth is 0; and how far the truth may be from the mean. */
double stats_p_value(struct estimate estimate);
double stats_half_width(struct estimate estimate, double alpha);

/* The variance of a series about its level, which a few steps or wild values do not inflate. */
struct estimate stats_successive_spread(const double *values, size_t count);

/* The regularised incomplete beta function: the chance that Beta(a, b) is under x. */
double stats_beta(double a, double b, double x);

/* x / (1 - x), for the x at which that chance is `chance`. */
double stats_beta_odds(double a, double b, double chance);

/* Replaces p-values by Holm's, so that all together they err at most as often as one claims to. */
void stats_holm(double **p_values, size_t count);

/* The gap at which most of these instants, which are in order, recur; 0 if they do not. */
double stats_period(const double *instants, size_t count);
