#include "controller/analysis/bisection.h"

#include <math.h>
#include <stdlib.h>

#include "common/map.h"
#include "common/stats.h"
#include "controller/analysis/stats.h"
#include "controller/model/looks.h"

#define ODDS_TO_PLACE 500   /* ten steps then all go right 98 times in 100 */
#define ALPHA_OF_TURNS 0.04 /* as `effects` has for one effect, so that it will agree */
#define ALPHA_OF_PART 0.01
#define MOST_OF_GAP 0.75
#define LEAST_OF_GAP 0.5
#define LEAST_VARIANCE 1e-12 /* an emulated guest can repeat itself exactly */

/* A series as it is gathered: for each role and turn, the sum of the logarithms and their count. */
struct sums {
    struct turns turns;
    double *counts[ROLES];
    bool has_zeros;
};

static enum role role_of(struct factor factor, const char *const levels[ROLES],
                         const struct batch *batch)
{
    enum role role = 0;

    while (role < ROLES && !(levels[role] && text_equal(levels[role], factor_level(factor, batch))))
        role++;
    return role;
}

static struct sums *find_sums(struct map *all, const struct batch *batch, struct factor factor,
                              const struct metric *metric, size_t most, struct arena *arena)
{
    struct properties held = {0};
    const char *spelt;
    struct sums *sums;

    FOR_EACH (level, batch->job->levels)
        if (!text_equal(level->name, factor_axis_name(factor, batch)))
            properties_set(&held, level->name, level->value, arena);
    spelt = properties_spell(held, arena);
    sums = MAP_ITEM(all, struct sums,
                    TUPLE(metric->name, batch->job->name, batch->operation->name, spelt), arena);
    if (sums->turns.job)
        return sums;
    sums->turns =
        (struct turns){batch->job->name, batch->operation->name, spelt, .metric = *metric};
    for (enum role role = 0; role < ROLES; role++) {
        sums->turns.logs[role] = arena_calloc(arena, most, sizeof(double));
        sums->counts[role] = arena_calloc(arena, most, sizeof(double));
    }
    return sums;
}

static void add_batch(struct sums *sums, const struct dataset *dataset, const struct batch *batch,
                      size_t column, enum role role, size_t most)
{
    for (size_t t = 0; t < batch->count; t++) {
        size_t turn = blocking_cycle(&batch->run->inquiry.blocking, batch->trials[t].round) - 1;
        double value = batch_value(dataset, batch, t, column);

        if (turn >= most || isnan(value))
            continue;
        sums->has_zeros |= value <= 0;
        sums->turns.logs[role][turn] += log(value);
        sums->counts[role][turn]++;
    }
}

/* Keeps the turns that every role has. */
static void close_up(struct sums *sums, size_t roles, size_t most)
{
    struct turns *turns = &sums->turns;

    for (size_t turn = 0; turn < most; turn++) {
        bool is_whole = true;

        for (size_t role = 0; role < roles; role++)
            is_whole &= sums->counts[role][turn] > 0;
        for (size_t role = 0; is_whole && role < roles; role++)
            turns->logs[role][turns->count] = turns->logs[role][turn] / sums->counts[role][turn];
        turns->count += is_whole;
    }
}

struct readings bisection_read(const struct dataset *dataset, size_t metric_count,
                               struct factor factor, const char *const levels[ROLES], size_t most,
                               struct arena *arena)
{
    struct readings readings = {0};
    struct map all = {0};
    enum role role;

    FOR_EACH (gap, dataset->gaps)
        if ((role = role_of(factor, levels, &gap->batch)) < ROLES && !readings.failures[role])
            readings.failures[role] = gap->ending.error;
    FOR_EACH (batch, *dataset) {
        if ((role = role_of(factor, levels, batch)) == ROLES)
            continue;
        readings.failures[role] = NULL;
        readings.is_emulated |= text_equal(facts_get(batch->facts, "accel"), "tcg");
        for (size_t column = 0; column < metric_count; column++)
            add_batch(find_sums(&all, batch, factor, &dataset->metrics[column], most, arena),
                      dataset, batch, column, role, most);
    }
    for (size_t i = 0; i < all.count; i++) {
        struct sums *sums = all.items[i];

        close_up(sums, levels[ROLE_TRIED] ? ROLES : ROLE_TRIED, most);
        if (sums->turns.count && !sums->has_zeros)
            *ARENA_PUSH(arena, readings.list, readings.count) = sums->turns;
    }
    return readings;
}

static struct estimate bad_less_good(const struct turns *turns)
{
    double *gaps = xcalloc(turns->count, sizeof *gaps);
    struct estimate estimate;

    for (size_t t = 0; t < turns->count; t++)
        gaps[t] = turns->logs[ROLE_BAD][t] - turns->logs[ROLE_GOOD][t];
    estimate = stats_trimmed_mean(gaps, turns->count);
    estimate.variance += LEAST_VARIANCE;
    free(gaps);
    return estimate;
}

struct answer bisection_compare(const struct turns *turns, size_t rivals, double margin)
{
    struct estimate gap = bad_less_good(turns);
    double reach = exp(stats_half_width(gap, looks_level(ALPHA, turns->count)));
    struct answer answer = {
        exp(gap.mean), {exp(gap.mean) / reach, exp(gap.mean) * reach}, .confidence = 1 - ALPHA};

    if (stats_p_value(gap) < looks_level(ALPHA_OF_TURNS / (double)rivals, turns->count) &&
        fabs(answer.ratio - 1) > margin)
        answer.verdict =
            (gap.mean > 0) == turns->metric.more_is_better ? VERDICT_BETTER : VERDICT_WORSE;
    else if (answer.limits.low >= 1 - margin && answer.limits.high <= 1 + margin)
        answer.verdict = VERDICT_SAME;
    return answer;
}

void bisection_learn(struct gap_between_ends *gap, const struct turns *turns, struct arena *arena)
{
    for (size_t t = 0; t < turns->count; t++)
        *ARENA_PUSH(arena, gap->list, gap->count) =
            turns->logs[ROLE_BAD][t] - turns->logs[ROLE_GOOD][t];
}

static struct estimate size_of(struct gap_between_ends gap)
{
    double count = (double)gap.count;

    return (struct estimate){stats_mean(gap.list, gap.count),
                             pow(stats_deviation(gap.list, gap.count), 2) / count + LEAST_VARIANCE,
                             count - 1};
}

/*
 * From the middle of the two ends in the same turn, which takes out any drift. That has three
 * quarters of the variance of a gap, or the commit's own if that is clearly more.
 */
static struct estimate from_the_middle(struct gap_between_ends gap, const struct turns *turns)
{
    struct estimate size = size_of(gap), place = {.freedom = size.freedom};
    double *places = xcalloc(turns->count, sizeof *places), count = (double)turns->count;
    double usual = 0.75 * size.variance * (double)gap.count, own;

    for (size_t t = 0; t < turns->count; t++)
        places[t] =
            turns->logs[ROLE_TRIED][t] - (turns->logs[ROLE_GOOD][t] + turns->logs[ROLE_BAD][t]) / 2;
    own = pow(stats_deviation(places, turns->count), 2);
    place.mean = stats_mean(places, turns->count);
    place.variance = (own > 4 * usual ? own : usual) / count;
    free(places);
    return place;
}

/* Wald's sequential test between the ends; or, for a commit between them, which half it is in. */
enum standing bisection_place(struct gap_between_ends gap, const struct turns *turns,
                              bool must_choose)
{
    struct estimate place = from_the_middle(gap, turns);
    double half = size_of(gap).mean / 2, scale = place.variance * place.freedom;
    double odds =
        (place.freedom + 1) / 2 *
        (log1p(pow(place.mean + half, 2) / scale) - log1p(pow(place.mean - half, 2) / scale));

    if (!must_choose && fabs(odds) < log(ODDS_TO_PLACE) &&
        !(stats_p_value(place) < 1.0 / ODDS_TO_PLACE))
        return STANDING_OPEN;
    return odds > 0 ? STANDING_BAD : STANDING_GOOD;
}

double bisection_ratio(const struct turns *turns)
{
    return exp(stats_mean(turns->logs[ROLE_TRIED], turns->count) -
               stats_mean(turns->logs[ROLE_GOOD], turns->count));
}

/* How far bad against good is past a part of the gap, in the gap's direction. */
static struct estimate past(struct gap_between_ends gap, double part, const struct turns *turns)
{
    struct estimate size = size_of(gap), over;

    over = stats_difference(
        (struct estimate){part * size.mean, part * part * size.variance, size.freedom},
        bad_less_good(turns));
    over.mean *= size.mean < 0 ? -1 : 1;
    return over;
}

bool bisection_is_only_part(struct gap_between_ends gap, const struct turns *turns)
{
    return past(gap, MOST_OF_GAP, turns).mean < 0 &&
           stats_p_value(past(gap, 1, turns)) < ALPHA_OF_PART;
}

bool bisection_is_most(struct gap_between_ends gap, const struct turns *turns)
{
    struct estimate over = past(gap, LEAST_OF_GAP, turns);

    return over.mean > 0 && stats_p_value(over) < 2 * ALPHA;
}
