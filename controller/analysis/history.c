#include "controller/analysis/history.h"

#include <math.h>

#include "controller/analysis/changes.h"
#include "controller/analysis/differences.h"
#include "controller/analysis/samples.h"
#include "controller/analysis/totals.h"

#define FEWEST_RUNS_FOR_SPREAD 3

static struct tuple key_of(const struct batch *batch)
{
    return TUPLE(batch->machine, batch->target, batch->run_case->key, batch->job->name,
                 batch->operation->name);
}

struct histories histories_make(const struct dataset *dataset, struct arena *arena)
{
    struct histories histories = {.dataset = dataset};

    FOR_EACH (batch, *dataset) {
        struct batches *history = MAP_ITEM(&histories.all, struct batches, key_of(batch), arena);

        *ARENA_PUSH(arena, history->list, history->count) = batch;
    }
    return histories;
}

/* A run in which the facts changed has a point for each set of them. */
static struct history history_of(const struct dataset *dataset, struct batches all, size_t column,
                                 struct arena *arena)
{
    struct history history = {&dataset->metrics[column],
                              arena_calloc(arena, all.count, sizeof *history.points),
                              .values = arena_calloc(arena, all.count, sizeof *history.values)};

    for (size_t first = 0, end = 0; first < all.count; first = end) {
        while (end < all.count && all.list[end]->run == all.list[first]->run &&
               all.list[end]->facts == all.list[first]->facts)
            end++;
        history.points[history.count] = (struct batches){all.list + first, end - first};
        history.values[history.count] =
            samples_typical(dataset, history.points[history.count], column);
        if (!isnan(history.values[history.count]))
            history.count++;
    }
    return history;
}

/* Zeros have no logarithm. Square roots even out the noise of counts instead. */
struct scale {
    bool logs;
    double most;
};

static struct scale scale_of(const struct history *history)
{
    struct scale scale = {true, 0};

    for (size_t i = 0; i < history->count; i++) {
        scale.logs &= history->values[i] > 0;
        scale.most = MAX(scale.most, history->values[i]);
    }
    return scale;
}

static double to_scale(struct scale scale, double value)
{
    return scale.logs ? log(value / scale.most) : value > 0 ? sqrt(value / scale.most) : 0;
}

static double from_scale(struct scale scale, double scaled)
{
    return scale.most * (scale.logs ? exp(scaled) : pow(MAX(scaled, 0), 2));
}

static bool is_worse(const struct history *history, double value, double than, double margin)
{
    return history->metric->more_is_better ? value < than * (1 - margin)
                                           : value > than * (1 + margin);
}

/* The chance that noise like the other runs' would put the latest so far from its level. */
static double chance_of_latest(const double *scaled, const double *levels, size_t count)
{
    double *residuals = xcalloc(count, sizeof *residuals);
    struct estimate rest;

    for (size_t i = 0; i < count; i++)
        residuals[i] = scaled[i] - levels[i];
    rest = stats_trimmed_mean(residuals, count - 1);
    rest.mean -= residuals[count - 1];
    rest.variance *= (double)count;
    free(residuals);
    return stats_p_value(rest);
}

/* `alpha` is how often noise alone may put it in doubt. */
static void judge_latest(struct history *history, double margin, double chance, double alpha)
{
    size_t last = history->count - 1;
    double best;

    for (size_t i = 0; i < history->count; i++)
        if (!is_worse(history, history->levels[i], history->levels[history->best], 0))
            history->best = i;
    best = history->levels[history->best];
    history->is_worse = is_worse(history, history->levels[last], best, margin);
    history->ends_in_doubt = !history->is_worse && chance < alpha &&
                             is_worse(history, history->values[last], best, margin);
}

static void follow(const struct dataset *dataset, struct history *history, double margin,
                   double alpha, struct arena *arena)
{
    double *scaled = xcalloc(history->count, sizeof *scaled), chance = 1;
    struct scale scale = scale_of(history);

    for (size_t i = 0; i < history->count; i++)
        scaled[i] = to_scale(scale, history->values[i]);
    history->levels = arena_calloc(arena, history->count, sizeof *history->levels);
    history->changes = changes_find(scaled, history->count, -log1p(-margin), log1p(margin),
                                    history->levels, arena);
    if (history->count >= FEWEST_FOR_A_CHANGE)
        chance = chance_of_latest(scaled, history->levels, history->count);
    free(scaled);
    for (size_t i = 0; i < history->count; i++)
        history->levels[i] = from_scale(scale, history->levels[i]);
    FOR_EACH (change, history->changes) {
        change->before = from_scale(scale, change->before);
        change->after = from_scale(scale, change->after);
        change->verdict =
            is_worse(history, change->after, change->before, 0) ? VERDICT_WORSE : VERDICT_BETTER;
        change->differences = differences_between(dataset, history->points[change->earliest - 1],
                                                  history->points[change->latest], arena);
    }
    judge_latest(history, margin, chance, alpha);
}

struct history_list history_follow(const struct dataset *dataset, size_t metric_count,
                                   double margin, struct arena *arena)
{
    struct histories histories = histories_make(dataset, arena);
    struct history_list found = {0};

    for (size_t column = 0; column < metric_count; column++) {
        for (size_t i = 0; i < histories.all.count; i++) {
            const struct batches *all = histories.all.items[i];
            struct history history = history_of(dataset, *all, column, arena);

            if (history.count)
                *ARENA_PUSH(arena, found.list, found.count) = history;
        }
    }
    FOR_EACH (history, found)
        follow(dataset, history, margin, ALPHA / 5 / (double)found.count, arena);
    return found;
}

/* A dataset's runs lie oldest first. Either may be NULL. */
static const struct run *later(const struct run *one, const struct run *other)
{
    return !one || (other && other > one) ? other : one;
}

/* The first run after all that made it worse. If it is no longer run, that is the one after. */
static const struct run *start_of_worse(const struct history *history, const struct run *latest)
{
    const struct run *last = history->points[history->count - 1].list[0]->run;
    size_t point = history->best;

    FOR_EACH (change, history->changes)
        if (change->verdict == VERDICT_WORSE)
            point = MAX(point, change->until);
    return point + 1 < history->count || last == latest ? history->points[point].list[0]->run
                                                        : last + 1;
}

struct history_gate history_gate(const struct dataset *dataset, struct history_list histories)
{
    const struct dataset *parts = dataset->parts ? dataset->parts : dataset;
    struct history_gate gate = {0};

    FOR_EACH (batch, *parts)
        gate.latest = later(gate.latest, batch->run);
    FOR_EACH (gap, dataset->gaps)
        gate.latest = later(gate.latest, gap->batch.run);
    FOR_EACH (gap, dataset->gaps)
        if (!gate.gap && gap->batch.run == gate.latest && gap->ending.status != TRIAL_UNSUPPORTED)
            gate.gap = gap;
    gate.without_totals = totals_left_out(dataset, gate.latest);
    FOR_EACH (history, histories) {
        gate.worse += history->is_worse;
        gate.in_doubt += history->ends_in_doubt;
        gate.too_short += history->count < FEWEST_FOR_A_CHANGE;
        gate.judges_latest |= history->count >= FEWEST_FOR_A_CHANGE &&
                              history->points[history->count - 1].list[0]->run == gate.latest;
        if (history->is_worse)
            gate.accepted_from = later(gate.accepted_from, start_of_worse(history, gate.latest));
    }
    return gate;
}

struct estimate history_spread(const struct histories *histories, const struct batch *batch,
                               size_t column, int64_t left_out)
{
    const struct batches *all = map_find(&histories->all, key_of(batch));
    struct estimate spread = {0, NAN, 0};
    struct arena arena = {0};
    struct history history =
        all ? history_of(histories->dataset, *all, column, &arena) : (struct history){0};
    size_t kept = 0;

    for (size_t i = 0; i < history.count; i++)
        if (history.points[i].list[0]->run->id != left_out && history.values[i] > 0)
            history.values[kept++] = log(history.values[i]);
    if (kept >= FEWEST_RUNS_FOR_SPREAD)
        spread = stats_successive_spread(history.values, kept);
    arena_free(&arena);
    return spread;
}
