#include "controller/store/import.h"

#include <math.h>

#include "common/map.h"
#include "controller/store/internal.h"

int64_t import_find(struct store *store, const char *digest, struct error *err)
{
    return store_integer(store, "find_source", ARGS(TEXT(digest)), err);
}

int import_list_cases(struct store *store, struct imported_sources *earlier, struct arena *arena,
                      struct error *err)
{
    struct rows rows = store_select(store, "list_imported_jobs", NO_ARGS, err);
    struct run_case *which = NULL;

    while (rows_next(&rows)) {
        if (!which || !rows_integer(&rows, "position")) {
            struct imported_source *source = ARENA_PUSH(arena, earlier->list, earlier->count);

            source->version = rows_text(&rows, "version", arena);
            which = &ARENA_PUSH(arena, source->trials.list, source->trials.count)->run_case;
            which->key = rows_text(&rows, "case_key", arena);
        }
        ARENA_PUSH(arena, which->jobs, which->job_count)->options =
            decode_properties(rows_peek(&rows, "options"), arena);
    }
    return rows_end(&rows);
}

#define FIGURE(metric) REAL(result->figures[METRIC_##metric])

static int insert_result(struct store *store, int64_t trial_id,
                         const struct imported_result *result, struct arena *arena,
                         struct error *err)
{
    struct datum trial = INTEGER(trial_id), job = INTEGER(result->job),
                 name = TEXT(result->operation->name);

    if (store_insert_buckets(
            store, (struct histogram_owner){trial_id, result->job, result->operation->name, false},
            result->buckets.list, result->buckets.count, err))
        return -1;
    for (enum phase phase = 0; phase < PHASES; phase++)
        if (!isnan(result->figures[METRIC_PHASE + phase]) &&
            store_execute(
                store, "import_phase",
                ARGS(trial, job, INTEGER(phase), TEXT(phase_name(phase)), FIGURE(PHASE + phase)),
                err))
            return -1;
    return store_execute(store, "import_result",
                         ARGS(trial, job, name, TEXT(result->target), FIGURE(BYTES_PER_S),
                              FIGURE(IOPS), FIGURE(OPS), FIGURE(BYTES), FIGURE(LAT_MEAN),
                              FIGURE(LAT_P50), FIGURE(LAT_P99), FIGURE(LAT_P999), FIGURE(LAT_MAX),
                              FIGURE(SERVICE_P50), FIGURE(SERVICE_P99), FIGURE(DURATION),
                              FIGURE(CPU_PER_OP), FIGURE(STALL_COUNT), FIGURE(STALL_TIME),
                              encode_captures(result->captures, arena)),
                         err);
}

/* Returns its id, or -1. Facts are few, so their own text serves as their digest. */
static int64_t insert_period(struct store *store, struct datum run,
                             const struct imported_trial *trial, struct arena *arena,
                             struct error *err)
{
    struct datum digest = trial->facts.count ? encode_properties(trial->facts, arena) : NO_DATUM;
    int64_t id =
        store_insert(store, "insert_boot", ARGS(run, TEXT(trial->machine), NO_DATUM, digest), err);

    FOR_EACH (fact, trial->facts)
        if (id < 0 ||
            store_execute(store, "insert_fact",
                          ARGS(INTEGER(id), NO_DATUM, TEXT(fact->name), TEXT(fact->value)), err))
            return -1;
    return trial->facts.count && store_execute(store, "summarise_boot", ARGS(INTEGER(id)), err)
               ? -1
               : id;
}

/* Each machine has one period. */
static int insert_trials(struct store *store, const struct import *import, struct arena *arena,
                         struct error *err)
{
    struct datum run = INTEGER(import->run.id);
    struct map periods = {0};

    FOR_EACH (trial, import->trials) {
        int64_t *period = MAP_ITEM(&periods, int64_t, TUPLE(trial->machine), arena), id;

        if (!*period && (*period = insert_period(store, run, trial, arena, err)) < 0)
            return -1;
        id = store_insert(store, "import_trial",
                          ARGS(run, INTEGER(trial->case_index), TEXT(trial->machine),
                               INTEGER(trial->round), TEXT(trial->error), INTEGER(*period),
                               REAL(trial->time_ms)),
                          err);
        if (id < 0)
            return -1;
        FOR_EACH (result, trial->results)
            if (insert_result(store, id, result, arena, err))
                return -1;
    }
    return 0;
}

int import_store(struct store *store, struct import *import, struct error *err)
{
    struct run *run = &import->run;
    struct arena arena = {0};
    double start_ms = NAN;
    int status;

    FOR_EACH (trial, import->trials)
        start_ms = fmin(start_ms, trial->time_ms);
    run->id = store_insert(store, "import_run",
                           ARGS(TEXT(run->uuid), TEXT(tool_names[run->tool]), TEXT(run->version),
                                REAL(start_ms), TEXT(run->plan), TEXT(run->command),
                                INTEGER(run->rounds), encode_properties(run->labels, &arena),
                                TEXT(run->lab), encode_inquiry(run->inquiry, &arena)),
                           err);
    status = run->id < 0 || store_insert_design(store, run, err) ||
             insert_trials(store, import, &arena, err);
    FOR_EACH (digest, import->digests)
        status = status ||
                 store_execute(store, "insert_source", ARGS(TEXT(*digest), INTEGER(run->id)), err);
    arena_free(&arena);
    return status ? -1 : store_execute(store, "finish_import", ARGS(INTEGER(run->id)), err);
}
