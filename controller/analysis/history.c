#include "controller/analysis/history.h"

#include <stdlib.h>

#include "controller/analysis/samples.h"

#define FEWEST_RUNS_FOR_SPREAD 3

/* The caller frees it. */
static char *key_of(const struct batch *batch)
{
    return xprintf("%s\n%s\n%s\n%s\n%s", batch->machine, batch->target ? batch->target : "",
                   row_text(batch->job, "case_key"), row_text(batch->job, "job"), batch->direction);
}

struct histories histories_make(const struct dataset *dataset, struct arena *arena)
{
    struct histories histories = {.dataset = dataset, .places = json_object()};

    for (size_t i = 0; i < dataset->count; i++) {
        char *key = key_of(&dataset->batches[i]);
        struct side *history;

        if (json_object_get(histories.places, key) && histories.list) {
            history = &histories.list[row_integer(histories.places, key)];
        } else {
            json_object_set_new_nocheck(histories.places, key,
                                        json_integer((json_int_t)histories.count));
            history = ARENA_PUSH(arena, histories.list, histories.count);
        }
        *ARENA_PUSH(arena, history->batches, history->count) = &dataset->batches[i];
        free(key);
    }
    return histories;
}

void histories_free(struct histories *histories)
{
    json_decref(histories->places);
}

struct trend history_trend(const struct dataset *dataset, struct side history, size_t column,
                           struct arena *arena)
{
    struct trend trend = {arena_calloc(arena, history.count, sizeof *trend.runs),
                          arena_calloc(arena, history.count, sizeof *trend.values), 0};

    for (size_t first = 0, end = 0; first < history.count; first = end) {
        while (end < history.count &&
               history.batches[end]->run_id == history.batches[first]->run_id &&
               history.batches[end]->facts == history.batches[first]->facts)
            end++;
        trend.runs[trend.count] = (struct side){NULL, history.batches + first, end - first};
        trend.values[trend.count] = samples_typical(dataset, trend.runs[trend.count], column);
        if (!isnan(trend.values[trend.count]))
            trend.count++;
    }
    return trend;
}

/* Zeros have no logarithm. Square roots even out the noise of counts instead. */
struct changes history_changes(struct trend trend, double margin, struct arena *arena)
{
    double *scaled = arena_calloc(arena, trend.count, sizeof *scaled), most = 0;
    struct changes changes;
    bool logs = true;

    for (size_t i = 0; i < trend.count; i++) {
        logs &= trend.values[i] > 0;
        most = MAX(most, trend.values[i]);
    }
    if (most <= 0)
        return (struct changes){0};
    for (size_t i = 0; i < trend.count; i++)
        scaled[i] = logs ? log(trend.values[i]) : sqrt(trend.values[i] / most);
    changes = changes_find(scaled, trend.count, -log1p(-margin), log1p(margin), arena);
    for (struct change *change = changes.list; change < changes.list + changes.count; change++) {
        change->before = logs ? exp(change->before) : most * pow(change->before, 2);
        change->after = logs ? exp(change->after) : most * pow(change->after, 2);
    }
    return changes;
}

struct estimate history_spread(const struct histories *histories, const struct batch *batch,
                               size_t column, int64_t left_out)
{
    char *key = key_of(batch);
    struct estimate spread = {0, NAN, 0};
    struct arena arena = {0};
    struct trend trend = {0};
    size_t kept = 0;

    if (json_object_get(histories->places, key))
        trend = history_trend(histories->dataset,
                              histories->list[row_integer(histories->places, key)], column, &arena);
    for (size_t i = 0; i < trend.count; i++)
        if (trend.runs[i].batches[0]->run_id != left_out && trend.values[i] > 0)
            trend.values[kept++] = log(trend.values[i]);
    if (kept >= FEWEST_RUNS_FOR_SPREAD)
        spread = stats_successive_spread(trend.values, kept);
    arena_free(&arena);
    free(key);
    return spread;
}
