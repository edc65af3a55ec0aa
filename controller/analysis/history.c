#include "controller/analysis/history.h"

#include <math.h>

#include "controller/analysis/changes.h"
#include "controller/analysis/differences.h"
#include "controller/analysis/samples.h"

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
static struct trend trend_of(const struct dataset *dataset, struct batches history, size_t column,
                             struct arena *arena)
{
    struct trend trend = {&dataset->metrics[column],
                          arena_calloc(arena, history.count, sizeof *trend.points),
                          .values = arena_calloc(arena, history.count, sizeof *trend.values)};

    for (size_t first = 0, end = 0; first < history.count; first = end) {
        while (end < history.count && history.list[end]->run == history.list[first]->run &&
               history.list[end]->facts == history.list[first]->facts)
            end++;
        trend.points[trend.count] = (struct batches){history.list + first, end - first};
        trend.values[trend.count] = samples_typical(dataset, trend.points[trend.count], column);
        if (!isnan(trend.values[trend.count]))
            trend.count++;
    }
    return trend;
}

/* Zeros have no logarithm. Square roots even out the noise of counts instead. */
static void find_changes(const struct dataset *dataset, struct trend *trend, double margin,
                         struct arena *arena)
{
    struct arena scratch = {0};
    double *scaled = arena_calloc(&scratch, trend->count, sizeof *scaled), most = 0;
    struct changes found = {0};
    bool logs = true;

    for (size_t i = 0; i < trend->count; i++) {
        logs &= trend->values[i] > 0;
        most = MAX(most, trend->values[i]);
    }
    for (size_t i = 0; most > 0 && i < trend->count; i++)
        scaled[i] = logs ? log(trend->values[i]) : sqrt(trend->values[i] / most);
    if (most > 0)
        found = changes_find(scaled, trend->count, -log1p(-margin), log1p(margin), &scratch);
    FOR_EACH (change, found) {
        change->before = logs ? exp(change->before) : most * pow(change->before, 2);
        change->after = logs ? exp(change->after) : most * pow(change->after, 2);
        change->verdict = (change->after > change->before) == trend->metric->more_is_better
                              ? VERDICT_BETTER
                              : VERDICT_WORSE;
        change->differences = differences_between(dataset, trend->points[change->earliest - 1],
                                                  trend->points[change->latest], arena);
        *ARENA_PUSH(arena, trend->changes.list, trend->changes.count) = *change;
    }
    arena_free(&scratch);
}

struct trends history_trends(const struct dataset *dataset, size_t metric_count, double margin,
                             struct arena *arena)
{
    struct histories histories = histories_make(dataset, arena);
    struct trends trends = {0};

    for (size_t column = 0; column < metric_count; column++) {
        for (size_t i = 0; i < histories.all.count; i++) {
            const struct batches *history = histories.all.items[i];
            struct trend trend = trend_of(dataset, *history, column, arena);

            find_changes(dataset, &trend, margin, arena);
            if (trend.count)
                *ARENA_PUSH(arena, trends.list, trends.count) = trend;
        }
    }
    return trends;
}

struct estimate history_spread(const struct histories *histories, const struct batch *batch,
                               size_t column, int64_t left_out)
{
    const struct batches *history = map_find(&histories->all, key_of(batch));
    struct estimate spread = {0, NAN, 0};
    struct arena arena = {0};
    struct trend trend =
        history ? trend_of(histories->dataset, *history, column, &arena) : (struct trend){0};
    size_t kept = 0;

    for (size_t i = 0; i < trend.count; i++)
        if (trend.points[i].list[0]->run->id != left_out && trend.values[i] > 0)
            trend.values[kept++] = log(trend.values[i]);
    if (kept >= FEWEST_RUNS_FOR_SPREAD)
        spread = stats_successive_spread(trend.values, kept);
    arena_free(&arena);
    return spread;
}
