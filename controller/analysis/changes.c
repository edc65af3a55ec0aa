#include "controller/analysis/changes.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "controller/analysis/stats.h"

#define SHORTEST_LEVEL 2
#define WILD 3.5         /* deviations from both neighbours */
#define NEARLY_AS_GOOD 6 /* a fit this many variances worse is still plausible */
#define LEAST_VARIANCE 1e-10

/* The values that are not wild, cut into levels: level i is from edges[i] up to edges[i + 1]. */
struct fit {
    size_t count, *places;
    double *sums, *squares; /* running, from 0 */
    size_t *edges, levels;
};

static bool is_wild(const double *values, size_t count, size_t at, double deviation)
{
    double left = values[at] - values[at ? at - 1 : 1];
    double right = values[at] - values[at + 1 < count ? at + 1 : at - 1];

    return left * right > 0 && MIN(fabs(left), fabs(right)) > WILD * deviation;
}

static void keep_tame(struct fit *fit, const double *values, size_t count, double deviation)
{
    for (size_t i = 0; i < count; i++) {
        double value = values[i] - values[0];

        if (is_wild(values, count, i, deviation))
            continue;
        fit->sums[fit->count + 1] = fit->sums[fit->count] + value;
        fit->squares[fit->count + 1] = fit->squares[fit->count] + value * value;
        fit->places[fit->count++] = i;
    }
}

static double mean_of(const struct fit *fit, size_t from, size_t to)
{
    return (fit->sums[to] - fit->sums[from]) / (double)(to - from);
}

static double misfit(const struct fit *fit, size_t from, size_t to)
{
    return fit->squares[to] - fit->squares[from] -
           (fit->sums[to] - fit->sums[from]) * mean_of(fit, from, to);
}

/* The cuts with the least misfit, when each costs `price`. */
static void partition(struct fit *fit, double price, struct arena *arena)
{
    double *costs = arena_calloc(arena, fit->count + 1, sizeof *costs);
    size_t *starts = arena_calloc(arena, fit->count + 1, sizeof *starts);

    for (size_t to = SHORTEST_LEVEL; to <= fit->count; to++) {
        costs[to] = misfit(fit, 0, to);
        for (size_t from = SHORTEST_LEVEL; from + SHORTEST_LEVEL <= to; from++) {
            double cost = costs[from] + price + misfit(fit, from, to);

            if (cost < costs[to]) {
                costs[to] = cost;
                starts[to] = from;
            }
        }
    }
    for (size_t to = fit->count; to; to = starts[to])
        fit->levels++;
    fit->edges[fit->levels] = fit->count;
    for (size_t i = fit->levels; i--;)
        fit->edges[i] = starts[fit->edges[i + 1]];
}

static struct estimate noise_of(const struct fit *fit)
{
    double squares = 0, freedom = (double)(fit->count - fit->levels);

    for (size_t i = 0; i < fit->levels; i++)
        squares += misfit(fit, fit->edges[i], fit->edges[i + 1]);
    return (struct estimate){0, MAX(squares / freedom, LEAST_VARIANCE), freedom};
}

static struct estimate step_at(const struct fit *fit, size_t cut, struct estimate noise)
{
    size_t from = fit->edges[cut - 1], at = fit->edges[cut], to = fit->edges[cut + 1];

    return (struct estimate){mean_of(fit, at, to) - mean_of(fit, from, at),
                             noise.variance * (1 / (double)(at - from) + 1 / (double)(to - at)),
                             noise.freedom};
}

/* The same step, less the value of its shorter level that does most to make it one. */
static struct estimate step_without_extreme(const struct fit *fit, size_t cut,
                                            struct estimate noise)
{
    struct estimate step = step_at(fit, cut, noise);
    const size_t *edge = &fit->edges[cut];
    bool later = edge[1] - edge[0] <= edge[0] - edge[-1];
    size_t from = edge[later - 1], to = edge[later];
    double sign = step.mean > 0 ? 1 : -1, mean = mean_of(fit, from, to), furthest = 0;
    double count = (double)(to - from);

    for (size_t i = from; i < to; i++)
        furthest = MAX(furthest, (later ? sign : -sign) * (mean_of(fit, i, i + 1) - mean));
    step.mean = sign * MAX(fabs(step.mean) - furthest / (count - 1), 0);
    step.variance += noise.variance * (1 / (count - 1) - 1 / count);
    return step;
}

/* Removes the weakest cut that does not hold. Returns whether there was one. */
static bool prune(struct fit *fit, double least_fall, double least_rise)
{
    struct estimate noise = noise_of(fit);
    double places = (double)fit->count - 2 * SHORTEST_LEVEL + 1, weakest = INFINITY;
    size_t chosen = 0;

    for (size_t cut = 1; cut < fit->levels; cut++) {
        struct estimate step = step_at(fit, cut, noise);
        double strength = step.mean * step.mean / step.variance;
        /* With several cuts, each was chosen together with another, from far more ways. */
        double alpha = ALPHA / 2 / (places * (fit->levels > 2 ? sqrt(places) : 1));
        bool holds = (step.mean < -least_fall || step.mean > least_rise) &&
                     stats_p_value(step) < alpha &&
                     stats_p_value(step_without_extreme(fit, cut, noise)) < ALPHA / 5;

        if (!holds && strength < weakest) {
            weakest = strength;
            chosen = cut;
        }
    }
    if (chosen)
        memmove(&fit->edges[chosen], &fit->edges[chosen + 1],
                (fit->levels-- - chosen) * sizeof *fit->edges);
    return chosen > 0;
}

static double misfit_if_cut(const struct fit *fit, size_t cut, size_t at)
{
    return misfit(fit, fit->edges[cut - 1], at) + misfit(fit, at, fit->edges[cut + 1]);
}

/* Once its neighbours have gone, a cut may have a better place. */
static void settle(struct fit *fit, size_t cut)
{
    for (size_t at = fit->edges[cut - 1] + SHORTEST_LEVEL;
         at + SHORTEST_LEVEL <= fit->edges[cut + 1]; at++)
        if (misfit_if_cut(fit, cut, at) < misfit_if_cut(fit, cut, fit->edges[cut]))
            fit->edges[cut] = at;
}

static struct change describe(const struct fit *fit, size_t cut, double origin)
{
    size_t from = fit->edges[cut - 1], at = fit->edges[cut], to = fit->edges[cut + 1];
    double plausible = misfit_if_cut(fit, cut, at) + NEARLY_AS_GOOD * noise_of(fit).variance;
    size_t earliest = at, latest = at;

    while (earliest - 1 > from && misfit_if_cut(fit, cut, earliest - 1) < plausible)
        earliest--;
    while (latest + 1 < to && misfit_if_cut(fit, cut, latest + 1) < plausible)
        latest++;
    return (struct change){fit->places[at], fit->places[earliest - 1] + 1, fit->places[latest],
                           .before = origin + mean_of(fit, from, at), .after = origin + mean_of(fit, at, to)};
}

struct changes changes_find(const double *values, size_t count, double least_fall,
                            double least_rise, struct arena *arena)
{
    double variance = MAX(stats_successive_spread(values, count).variance, LEAST_VARIANCE);
    struct arena scratch = {0};
    struct changes changes = {0};
    struct fit fit = {
        .places = arena_calloc(&scratch, count + 1, sizeof(size_t)),
        .sums = arena_calloc(&scratch, count + 1, sizeof(double)),
        .squares = arena_calloc(&scratch, count + 1, sizeof(double)),
        .edges = arena_calloc(&scratch, count + 1, sizeof(size_t)),
    };

    if (count >= 2 * SHORTEST_LEVEL)
        keep_tame(&fit, values, count, sqrt(variance));
    if (fit.count >= 2 * SHORTEST_LEVEL) {
        partition(&fit, 2 * log((double)fit.count) * variance, &scratch);
        while (prune(&fit, least_fall, least_rise))
            for (size_t cut = 1; cut < fit.levels; cut++)
                settle(&fit, cut);
    }
    for (size_t cut = 1; cut < fit.levels; cut++)
        *ARENA_PUSH(arena, changes.list, changes.count) = describe(&fit, cut, values[0]);
    arena_free(&scratch);
    return changes;
}
