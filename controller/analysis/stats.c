#include "controller/analysis/stats.h"

#include <math.h>
#include <stdlib.h>

#include "common/alloc.h"

#define TINY 1e-300
#define PRECISION 1e-12
#define MOST_TERMS 100000
#define PERIOD_SLACK 0.2

struct estimate stats_trimmed_mean(double *values, size_t count)
{
    size_t cut = stats_trimmed_from_each_end(count), last = count - cut - 1;
    double kept = (double)(count - 2 * cut), mean, winsorised, squares = 0;

    if (!count)
        return (struct estimate){NAN, NAN, 0};
    stats_sort(values, count);
    mean = stats_mean(values + cut, count - 2 * cut);
    winsorised = mean + (double)cut * (values[cut] + values[last] - 2 * mean) / (double)count;
    for (size_t i = 0; i < count; i++)
        squares += pow(values[MIN(MAX(i, cut), last)] - winsorised, 2);
    return (struct estimate){mean, count > 1 ? squares / (kept * (kept - 1)) : (double)NAN,
                             kept - 1};
}

struct estimate stats_difference(struct estimate a, struct estimate b)
{
    double variance = a.variance + b.variance, share = variance > 0 ? a.variance / variance : 0.5;
    double doubt = (share > 0 ? share * share / a.freedom : 0) +
                   (share < 1 ? (1 - share) * (1 - share) / b.freedom : 0);

    return (struct estimate){b.mean - a.mean, variance, MIN(1 / doubt, 1e6)};
}

static double log_beta(double a, double b)
{
    return lgamma(a) + lgamma(b) - lgamma(a + b);
}

/* Its continued fraction, by Lentz's method. It converges quickly below the distribution's mean. */
static double beta_fraction(double a, double b, double x)
{
    double value = 1, c = 1, d = 0;

    for (int term = 1; term < MOST_TERMS; term++) {
        double m = floor(term / 2.0);
        double part = term % 2 ? -(a + m) * (a + b + m) : m * (b - m);

        part *= x / ((a + term - 1) * (a + term));
        d = 1 + part * d;
        d = 1 / (fabs(d) < TINY ? TINY : d);
        c = 1 + part / c;
        c = fabs(c) < TINY ? TINY : c;
        value *= c * d;
        if (fabs(c * d - 1) < PRECISION)
            break;
    }
    return exp(a * log(x) + b * log1p(-x) - log_beta(a, b)) / (a * value);
}

double stats_beta(double a, double b, double x)
{
    if (x <= 0 || x >= 1)
        return x >= 1;
    return x < (a + 1) / (a + b + 2) ? beta_fraction(a, b, x) : 1 - beta_fraction(b, a, 1 - x);
}

double stats_beta_odds(double a, double b, double chance)
{
    double low = -35, high = 35; /* the logarithm of the odds */

    while (high - low > 1e-9) {
        double middle = (low + high) / 2;

        *(stats_beta(a, b, 1 / (1 + exp(-middle))) < chance ? &low : &high) = middle;
    }
    return exp(low);
}

static double both_tails(double t, double freedom)
{
    return stats_beta(freedom / 2, 0.5, freedom / (freedom + t * t));
}

double stats_p_value(struct estimate estimate)
{
    if (!(estimate.variance > 0))
        return isnan(estimate.variance) ? (double)NAN : fabs(estimate.mean) < PRECISION;
    return both_tails(estimate.mean / sqrt(estimate.variance), estimate.freedom);
}

/* The tails are convex, so Newton's method climbs to the quantile without passing it. */
double stats_half_width(struct estimate estimate, double alpha)
{
    double freedom = estimate.freedom, t = 1, step = 1;

    if (!(estimate.variance > 0))
        return estimate.variance;
    while (step > t * 1e-7) {
        double density = exp(-(freedom + 1) / 2 * log1p(t * t / freedom) -
                             log_beta(freedom / 2, 0.5) - log(freedom) / 2);

        step = (both_tails(t, freedom) - alpha) / (2 * density);
        t += step;
    }
    return t * sqrt(estimate.variance);
}

/*
 * Half the mean squared step, with the largest fifth pulled in. The divisor makes up for that under
 * normal noise, and neighbouring steps share a value, so there are fewer degrees than steps.
 */
struct estimate stats_successive_spread(const double *values, size_t count)
{
    size_t steps = count ? count - 1 : 0, cut = steps / 5;
    double *squares = xcalloc(steps + 1, sizeof *squares), sum = 0, total = (double)steps;

    for (size_t i = 0; i < steps; i++)
        squares[i] = pow(values[i + 1] - values[i], 2);
    stats_sort(squares, steps);
    for (size_t i = 0; i < steps; i++)
        sum += squares[MIN(i, steps - cut - 1)];
    free(squares);
    if (!steps)
        return (struct estimate){0, NAN, 0};
    return (struct estimate){0, sum / 2 / (total - 1.6 * (double)cut),
                             2 * total * (total - (double)cut) / (3 * total - 1)};
}

static int by_pointee(const void *a, const void *b)
{
    return COMPARE(**(double *const *)a, **(double *const *)b);
}

void stats_holm(double **p_values, size_t count)
{
    double floor_so_far = 0;

    if (count)
        qsort(p_values, count, sizeof *p_values, by_pointee);
    for (size_t i = 0; i < count; i++) {
        floor_so_far = MAX(floor_so_far, MIN(*p_values[i] * (double)(count - i), 1));
        *p_values[i] = floor_so_far;
    }
}

/* Counts the beats of about `gap` that start at one instant and end at a later one. */
static double count_beats(const double *instants, size_t count, double gap, double *total)
{
    double beats = 0;

    *total = 0;
    for (size_t from = 0, to = 0; from < count; from++) {
        while (to < count && instants[to] < instants[from] + gap * (1 - PERIOD_SLACK))
            to++;
        if (to < count && instants[to] <= instants[from] + gap * (1 + PERIOD_SLACK)) {
            beats++;
            *total += instants[to++] - instants[from]; /* no instant ends two */
        }
    }
    return beats;
}

/* The median gap is tried, and then the upper quartile, in case stray instants have split some. */
double stats_period(const double *instants, size_t count)
{
    double *gaps = xcalloc(count + 1, sizeof *gaps), period = 0, total;

    for (size_t i = 1; i < count; i++)
        gaps[i - 1] = instants[i] - instants[i - 1];
    stats_sort(gaps, count ? count - 1 : 0);
    for (size_t quarters = 2; count >= 3 && quarters <= 3 && period == 0; quarters++) {
        double gap = gaps[(count - 1) * quarters / 4];
        double beats = count_beats(instants, count, gap, &total);

        if (beats >= 2 && beats >= 0.55 * (double)(count - 1) &&
            total >= 0.5 * (instants[count - 1] - instants[0]))
            period = total / beats;
    }
    free(gaps);
    return period;
}
