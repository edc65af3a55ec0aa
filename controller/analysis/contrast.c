#include "controller/analysis/contrast.h"
#include "controller/analysis/samples.h"
#include "controller/analysis/turns.h"

#include <math.h>

#define NORMAL_95 1.959964

static bool is_one_period(struct batches side)
{
    FOR_EACH (batch, side)
        if ((*batch)->period.id != side.list[0]->period.id)
            return false;
    return true;
}

bool contrast_needs_drift(const struct pair *pair)
{
    const struct batch *base = pair->baseline.batches.list[0], *other = pair->other.batches.list[0];

    return is_one_period(pair->baseline.batches) && is_one_period(pair->other.batches) &&
           (base->run != other->run ||
            (pair->on_one_machine && base->period.id != other->period.id));
}

/* Two machines have periods of their own, and yet drift together in one run. */
static bool share_their_runs(const struct pair *pair, const struct samples *sides)
{
    if (sides[0].counts[SAMPLE_RUN] != sides[1].counts[SAMPLE_RUN])
        return false;
    for (size_t i = 0; i < sides[0].counts[SAMPLE_RUN]; i++)
        if (sides[0].runs[i].run->id != sides[1].runs[i].run->id ||
            (pair->on_one_machine && sides[0].runs[i].period != sides[1].runs[i].period))
            return false;
    return true;
}

/* Of each side, the trials that it has in one period. */
static size_t trials_in(const struct samples *side, const struct batch *batch)
{
    for (size_t i = 0; i < side->counts[SAMPLE_RUN]; i++)
        if (side->runs[i].period == batch->period.id)
            return side->runs[i].trials;
    return 0;
}

static bool has_trials_of_both(const struct samples *sides, const struct batch *batch)
{
    return MIN(trials_in(&sides[0], batch), trials_in(&sides[1], batch)) > 1;
}

static bool has_split_run(const struct samples *side)
{
    for (size_t i = 1; i < side->counts[SAMPLE_RUN]; i++)
        if (side->runs[i].run->id == side->runs[i - 1].run->id)
            return true;
    return false;
}

/*
 * A change in the middle of a run can leave a period with a trial or none of some level. Such a
 * scrap says nothing of the noise, so it is left out where the run has a period that does.
 */
static struct batches without_scraps(struct batches side, const struct samples *sides,
                                     struct arena *arena)
{
    struct map runs_to_judge_by = {0};
    struct batches kept = {0};

    FOR_EACH (batch, side)
        if (has_trials_of_both(sides, *batch))
            map_add(&runs_to_judge_by, TUPLE((*batch)->run->number), arena);
    FOR_EACH (batch, side)
        if (has_trials_of_both(sides, *batch) ||
            !map_find(&runs_to_judge_by, TUPLE((*batch)->run->number)))
            *ARENA_PUSH(arena, kept.list, kept.count) = *batch;
    return kept;
}

static size_t most_of(const struct samples *sides, enum sample_kind kind)
{
    return MAX(sides[0].counts[kind], sides[1].counts[kind]);
}

/* Levels that are shuffled together on one machine drift together, so there trials will do. */
static enum sample_kind choose_sample(const struct pair *pair, const struct samples *sides)
{
    if (most_of(sides, SAMPLE_MACHINE) > 1)
        return SAMPLE_MACHINE;
    if (most_of(sides, SAMPLE_RUN) == 1 || (pair->on_one_machine && share_their_runs(pair, sides)))
        return SAMPLE_TRIAL;
    return SAMPLE_RUN;
}

/* The mean of the runs' own differences. What they disagree by, beyond their noise, widens it. */
static struct estimate within_each_run(const struct samples *sides)
{
    size_t count = sides[0].counts[SAMPLE_RUN];
    double runs = (double)count, mean = 0, squares = 0;
    struct estimate noise = {0, 0, 0}, disagreement;

    for (size_t i = 0; i < count; i++)
        mean += (sides[1].runs[i].estimate.mean - sides[0].runs[i].estimate.mean) / runs;
    for (size_t i = 0; i < count; i++) {
        struct estimate own =
            stats_difference(sides[0].runs[i].estimate, sides[1].runs[i].estimate);

        squares += pow(own.mean - mean, 2);
        noise.variance += own.variance / (runs * runs);
        noise.freedom += own.freedom;
    }
    disagreement = (struct estimate){mean, squares / (runs * (runs - 1)), runs - 1};
    if (isnan(noise.variance))
        return disagreement;
    disagreement.variance = MAX(disagreement.variance - noise.variance, 0);
    return stats_difference(noise, disagreement);
}

static struct estimate with_drift(struct estimate own, double variance)
{
    struct estimate sum = stats_difference((struct estimate){0, variance, INFINITY}, own);

    return isnan(own.variance) ? (struct estimate){own.mean, variance, 1e6} : sum;
}

static struct estimate in_their_order(const struct contrast *contrast, const struct samples *sides,
                                      struct estimate difference)
{
    return contrast->sample == SAMPLE_RUN
               ? turns_allow_for(difference, sides, contrast->pair->on_one_machine)
               : difference;
}

/* A lone run or machine is set against the spread of the other side's, or its own if wider. */
static void lend_spread(struct contrast *contrast, const struct samples *sides,
                        struct estimate *estimates, struct drift drift)
{
    size_t lone = sides[1].counts[contrast->sample] == 1;
    struct estimate lender = estimates[!lone];

    if (contrast->sample == SAMPLE_RUN && !isnan(drift.deviation)) {
        contrast->basis = BASIS_DRIFT;
        estimates[lone] = with_drift(sides[lone].runs->estimate, pow(drift.deviation, 2));
        contrast->difference = stats_difference(estimates[0], estimates[1]);
    } else {
        struct estimate own = sides[lone].counts[SAMPLE_RUN] > 1
                                  ? samples_estimate(&sides[lone], SAMPLE_RUN)
                                  : sides[lone].runs->estimate;
        struct estimate by_own =
            lone ? stats_difference(lender, own) : stats_difference(own, lender);

        contrast->basis = BASIS_BORROWED;
        contrast->difference.variance =
            lender.variance * (double)(sides[!lone].counts[contrast->sample] + 1);
        contrast->difference.freedom = lender.freedom;
        contrast->difference = in_their_order(contrast, sides, contrast->difference);
        if (stats_half_width(by_own, ALPHA) > stats_half_width(contrast->difference, ALPHA))
            contrast->difference = by_own;
    }
}

/* The history's spread holds the noise of trials too, so it is an alternative, and no addition. */
static void widen_by_history(struct contrast *contrast, const struct histories *history,
                             size_t column)
{
    const struct batch *base = contrast->pair->baseline.batches.list[0];
    const struct batch *other = contrast->pair->other.batches.list[0];
    struct estimate first = history_spread(history, base, column, other->run->id);
    struct estimate second = history_spread(history, other, column, other->run->id);
    struct estimate *own = &contrast->difference, spread;

    first = isnan(first.variance) ? second : first;
    second = isnan(second.variance) ? first : second;
    spread = (struct estimate){own->mean, first.variance + second.variance,
                               MIN(first.freedom, second.freedom)};
    if (isnan(spread.variance))
        return;
    contrast->basis = BASIS_HISTORY;
    contrast->drift_variance = MAX(spread.variance - own->variance, 0);
    if (stats_half_width(spread, ALPHA) > stats_half_width(*own, ALPHA))
        *own = spread;
}

static void widen_single_runs(struct contrast *contrast, struct drift drift, size_t column)
{
    contrast->basis = BASIS_ONE_RUN;
    if (!isnan(drift.deviation)) {
        contrast->basis = BASIS_DRIFT;
        contrast->drift_variance = 2 * pow(drift.deviation, 2);
        contrast->difference = with_drift(contrast->difference, contrast->drift_variance);
    } else if (drift.history) {
        widen_by_history(contrast, drift.history, column);
    }
}

static void compare_logs(struct contrast *contrast, const struct samples *sides, struct drift drift,
                         size_t column)
{
    struct estimate estimates[] = {samples_estimate(&sides[0], contrast->sample),
                                   samples_estimate(&sides[1], contrast->sample)};
    struct estimate *difference = &contrast->difference;
    bool of_trials = contrast->sample == SAMPLE_TRIAL;

    *difference = stats_difference(estimates[0], estimates[1]);
    if (of_trials && sides[0].counts[SAMPLE_RUN] > 1)
        *difference = within_each_run(sides);
    else if (isnan(difference->variance) && !of_trials)
        lend_spread(contrast, sides, estimates, drift);
    else if (isnan(difference->variance))
        contrast->basis = BASIS_ONE_TRIAL;
    else if (of_trials && !share_their_runs(contrast->pair, sides))
        widen_single_runs(contrast, drift, column);
    else
        *difference = in_their_order(contrast, sides, *difference);
    contrast->ratio = exp(difference->mean);
    contrast->baseline.value = exp(estimates[0].mean);
    contrast->other.value = contrast->baseline.value * contrast->ratio;
    if (contrast->basis < BASIS_ALL_ZERO)
        contrast->p_value = stats_p_value(*difference);
}

/*
 * How much of the metric makes one independent event: its variance over its mean, as for counts
 * that come in bursts. It is at least 1 for counts of trials, and else the typical amount.
 */
static double event_size(const struct contrast *contrast, const struct samples *sides)
{
    double pearson = 0, freedom = 0, total = 0, positive = 0, least, t;

    for (size_t s = 0; s < 2; s++) {
        const double *values = sides[s].values[contrast->sample];
        size_t count = sides[s].counts[contrast->sample];
        double mean = stats_mean(values, count);

        for (size_t i = 0; mean > 0 && i < count; i++) {
            pearson += pow(values[i] - mean, 2) / mean;
            total += values[i];
            positive += values[i] > 0;
        }
        freedom += mean > 0 ? (double)count - 1 : 0;
    }
    least = contrast->metric->quantity == QUANTITY_COUNT ? 1 : total / positive;
    if (freedom == 0)
        return total;
    t = stats_half_width((struct estimate){0, 1, freedom}, ALPHA) / NORMAL_95;
    pearson *= MAX(in_their_order(contrast, sides, (struct estimate){.variance = 1}).variance, 1);
    return MAX(least, pearson / freedom * t * t);
}

/* Given all the events, how many fell to the other side is binomial: Clopper and Pearson. */
static void compare_events(struct contrast *contrast, const struct samples *sides, double reach)
{
    double size = event_size(contrast, sides), own = (double)contrast->other.samples;
    double exposure = own / (double)contrast->baseline.samples;
    double a = contrast->baseline.value * (double)contrast->baseline.samples / size;
    double b = contrast->other.value * own / size;
    double most = exposure * reach, least = exposure / reach;
    double as_many = b > 0 ? stats_beta(b, a + 1, most / (1 + most)) : 1;
    double as_few = a > 0 ? stats_beta(a, b + 1, 1 / (1 + least)) : 1;

    contrast->events = (struct event_counts){a, b, least, most};
    contrast->p_value = MIN(2 * MIN(as_many, as_few), 1);
}

static void compare_with_zeros(struct contrast *contrast, const struct samples *sides,
                               struct drift drift)
{
    bool of_trials = contrast->sample == SAMPLE_TRIAL;

    contrast->baseline.value = samples_estimate(&sides[0], contrast->sample).mean;
    contrast->other.value = samples_estimate(&sides[1], contrast->sample).mean;
    contrast->ratio = contrast->other.value / contrast->baseline.value;
    contrast->difference = (struct estimate){log(contrast->ratio), NAN, 0};
    if (of_trials && MIN(contrast->baseline.samples, contrast->other.samples) == 1)
        contrast->basis = BASIS_ONE_TRIAL;
    else if (isnan(contrast->ratio))
        contrast->basis = BASIS_ALL_ZERO;
    else if (of_trials && !share_their_runs(contrast->pair, sides))
        contrast->basis = isnan(drift.deviation) ? BASIS_ONE_RUN : BASIS_DRIFT;
    if (contrast->basis < BASIS_ALL_ZERO)
        compare_events(contrast, sides,
                       contrast->basis == BASIS_DRIFT ? exp(NORMAL_95 * M_SQRT2 * drift.deviation)
                                                      : 1);
}

struct limits contrast_limits(const struct contrast *contrast, double alpha)
{
    double a = contrast->events.baseline, b = contrast->events.other, reach;

    if (isnan(contrast->p_value))
        return (struct limits){NAN, NAN};
    if (a + b > 0)
        return (struct limits){
            b > 0 ? stats_beta_odds(b, a + 1, alpha / 2) / contrast->events.most : 0,
            a > 0 ? stats_beta_odds(b + 1, a, 1 - alpha / 2) / contrast->events.least
                  : (double)INFINITY};
    reach = exp(stats_half_width(contrast->difference, alpha));
    return (struct limits){contrast->ratio / reach, contrast->ratio * reach};
}

struct contrast contrast_make(const struct dataset *dataset, const struct pair *pair, size_t column,
                              struct drift drift)
{
    bool logs = samples_are_positive(dataset, pair->baseline.batches, column) &&
                samples_are_positive(dataset, pair->other.batches, column);
    struct arena arena = {0};
    struct samples sides[] = {samples_take(dataset, pair->baseline.batches, column, logs, &arena),
                              samples_take(dataset, pair->other.batches, column, logs, &arena)};
    struct contrast contrast;
    enum sample_kind sample;
    struct limits limits;

    if (pair->on_one_machine && (has_split_run(&sides[0]) || has_split_run(&sides[1]))) {
        struct batches baseline = without_scraps(pair->baseline.batches, sides, &arena);
        struct batches other = without_scraps(pair->other.batches, sides, &arena);

        sides[0] = samples_take(dataset, baseline, column, logs, &arena);
        sides[1] = samples_take(dataset, other, column, logs, &arena);
    }
    sample = choose_sample(pair, sides);
    contrast = (struct contrast){
        .pair = pair,
        .metric = &dataset->metrics[column],
        .baseline = {sides[0].counts[sample], NAN},
        .other = {sides[1].counts[sample], NAN},
        .sample = sample,
        .p_value = NAN,
    };

    if (contrast.baseline.samples && contrast.other.samples && logs)
        compare_logs(&contrast, sides, drift, column);
    else if (contrast.baseline.samples && contrast.other.samples)
        compare_with_zeros(&contrast, sides, drift);
    limits = contrast_limits(&contrast, ALPHA);
    contrast.low = limits.low;
    contrast.high = limits.high;
    arena_free(&arena);
    return contrast;
}
