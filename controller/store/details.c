#include "controller/store/details.h"

#include <string.h>

#include "controller/store/internal.h"

/* Returns whether the trial has any; or -1. */
static int merge_trial(struct store *store, const struct batch *batch, int64_t id, bool of_service,
                       struct histogram *merged, struct error *err)
{
    struct rows rows = store_select(store, "list_buckets",
                                    ARGS(INTEGER(id), INTEGER(batch->job_position),
                                         TEXT(batch->operation->name), INTEGER(of_service)),
                                    err);
    bool any = false;

    for (; rows_next(&rows); any = true)
        store_add_bucket(merged, rows_integer(&rows, "low_ns"), rows_integer(&rows, "high_ns"),
                         rows_integer(&rows, "count"));
    return rows_end(&rows) ? -1 : any;
}

int details_add_histogram(struct store *store, const struct batch *batch, size_t trial,
                          bool of_service, struct histogram *merged, struct error *err)
{
    int found = 1;

    if (!batch->members)
        return merge_trial(store, batch, batch->trials[trial].id, of_service, merged, err);
    for (size_t i = 0; found > 0 && i < batch->machines; i++)
        found = merge_trial(store, batch, batch->members[trial * batch->machines + i], of_service,
                            merged, err);
    return found;
}

int64_t details_latencies(struct store *store, struct batches batches, struct histogram *merged,
                          struct error *err)
{
    int64_t trials = 0;

    memset(merged, 0, sizeof *merged);
    FOR_EACH (batch, batches) {
        for (size_t t = 0; t < (*batch)->count; t++) {
            int found = details_add_histogram(store, *batch, t, false, merged, err);

            if (found < 0)
                return -1;
            trials += found;
        }
    }
    return trials;
}

int details_stalls(struct store *store, struct ids runs, struct stalls *stalls, struct arena *arena,
                   struct error *err)
{
    struct rows rows = store_select(store, "list_stalls", ARGS(encode_ids(runs, arena)), err);

    *stalls = (struct stalls){0};
    while (rows_next(&rows))
        *ARENA_PUSH(arena, stalls->list, stalls->count) = (struct stall){
            .run_id = rows_integer(&rows, "run_id"),
            .trial_id = rows_integer(&rows, "trial_id"),
            .start_ns = rows_integer(&rows, "start_ns"),
            .duration_ns = rows_integer(&rows, "duration_ns"),
            .round = (unsigned)rows_integer(&rows, "round"),
            .job_position = (unsigned)rows_integer(&rows, "job_position"),
            .machine = rows_text(&rows, "machine", arena),
            .cause = rows_text(&rows, "cause", arena),
            .state = rows_text(&rows, "state", arena),
            .stack = rows_text(&rows, "stack", arena),
            .job = rows_job(&rows, arena),
        };
    return rows_end(&rows);
}

int details_timelines(struct store *store, struct ids runs, struct timelines *timelines,
                      struct arena *arena, struct error *err)
{
    struct rows rows = store_select(store, "list_timelines", ARGS(encode_ids(runs, arena)), err);

    *timelines = (struct timelines){0};
    while (rows_next(&rows))
        *ARENA_PUSH(arena, timelines->list, timelines->count) = (struct timeline){
            .trial_id = rows_integer(&rows, "trial_id"),
            .run_id = rows_integer(&rows, "run_id"),
            .machine = rows_text(&rows, "machine", arena),
            .variant = rows_text(&rows, "variant", arena),
            .round = (unsigned)rows_integer(&rows, "round"),
            .status = rows_trial_status(&rows),
        };
    return rows_end(&rows);
}

static void add_interval(struct series *series, const struct rows *rows, struct arena *arena)
{
    *ARENA_PUSH(arena, series->list, series->count) =
        (struct interval){rows_integer(rows, "start_ns"), rows_integer(rows, "duration_ns"),
                          (double)rows_integer(rows, "value")};
}

int details_series(struct store *store, struct timeline *timeline, struct arena *arena,
                   struct error *err)
{
    struct rows rows =
        store_select(store, "list_intervals", ARGS(INTEGER(timeline->trial_id)), err);
    struct series *open = NULL;

    while (rows_next(&rows)) {
        const struct operation *operation = operation_find(rows_peek(&rows, "direction"));

        if (!open || open->operation != operation ||
            !text_equal(open->name, rows_peek(&rows, "name")))
            *(open = ARENA_PUSH(arena, timeline->series.list, timeline->series.count)) =
                (struct series){rows_text(&rows, "name", arena), operation,
                                .is_level = rows_integer(&rows, "is_level")};
        add_interval(open, &rows, arena);
    }
    if (rows_end(&rows))
        return -1;
    rows = store_select(store, "list_trial_stalls", ARGS(INTEGER(timeline->trial_id)), err);
    while (rows_next(&rows))
        *ARENA_PUSH(arena, timeline->stalls.list, timeline->stalls.count) = (struct stall){
            .start_ns = rows_integer(&rows, "start_ns"),
            .duration_ns = rows_integer(&rows, "duration_ns"),
            .cause = rows_text(&rows, "cause", arena),
            .state = rows_text(&rows, "state", arena),
            .stack = rows_text(&rows, "stack", arena),
            .job.name = rows_text(&rows, "job", arena),
        };
    return rows_end(&rows);
}

int64_t details_trial_time(struct store *store, int64_t trial_id, struct error *err)
{
    return store_integer(store, "trial_time", ARGS(INTEGER(trial_id)), err);
}
