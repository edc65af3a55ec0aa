#include "controller/store/record.h"

#include "controller/plan/params.h"
#include "controller/store/claim.h"
#include "proto/bounds.h"

struct new_run {
    struct store *store;
    const struct run_record *record;
    int64_t id;
    struct arena arena;
};

/* Takes over the reference. */
static const char *dump(struct arena *arena, json_t *value)
{
    const char *copy = row_dump(value, arena);

    json_decref(value);
    return copy;
}

static int insert_case(const struct new_run *run, size_t position, struct arena *arena,
                       struct error *err)
{
    const struct plan *plan = run->record->plan;
    const struct plan_case *which = &plan->cases[position];
    const char *levels = dump(arena, params_levels(plan, which, NULL));
    int64_t id =
        store_insert(run->store, "insert_case",
                     ARGS(SQL_INT(run->id), SQL_INT(position), SQL_INT(which->chain),
                          SQL_TEXT(which->variant), SQL_TEXT(levels), SQL_TEXT(which->key)),
                     err);

    for (size_t i = 0; i < which->job_count && id >= 0; i++) {
        const struct plan_job *job = &which->jobs[i];
        const char *written = dump(arena, params_written(job));
        const char *effective = dump(arena, params_effective(job));

        if (store_execute(run->store, "insert_job",
                          ARGS(SQL_INT(id), SQL_INT(i), SQL_TEXT(job->name),
                               SQL_TEXT(job->file_stem), SQL_TEXT(written), SQL_TEXT(effective),
                               SQL_TEXT(job->variant),
                               SQL_TEXT(dump(arena, params_levels(plan, which, job)))),
                          err))
            return -1;
    }
    return id < 0 ? -1 : 0;
}

/* In the order in which they will run. */
static int insert_trials(const struct new_run *run, struct error *err)
{
    const struct run_record *record = run->record;

    for (size_t t = 0; t < record->plan->rounds * record->plan->case_count; t++)
        for (size_t m = 0; m < record->machine_count; m++)
            if (store_execute(run->store, "insert_trial",
                              ARGS(SQL_INT(run->id), SQL_INT(record->turns[t].case_index),
                                   SQL_TEXT(record->machines[m]), SQL_INT(record->turns[t].round)),
                              err))
                return -1;
    return 0;
}

static int insert_run(void *context, struct error *err)
{
    struct new_run *run = context;
    const struct run_record *record = run->record;
    const struct plan *plan = record->plan;
    const char *labels = dump(&run->arena, json_deep_copy(record->labels));
    int status = 0;

    run->id = store_insert(
        run->store, "insert_run",
        ARGS(SQL_TEXT(record->uuid), SQL_TEXT(IOLAB_VERSION), SQL_TEXT(plan->name),
             SQL_TEXT(plan->text), SQL_TEXT(record->command), SQL_INT(record->seed),
             SQL_INT(plan->rounds), SQL_TEXT(schedule_name(plan->schedule)), SQL_TEXT(labels),
             SQL_TEXT(record->lab), SQL_TEXT(row_dump(record->setting, &run->arena))),
        err);
    if (run->id < 0 || claim_run(run->store, run->id, err))
        return -1;
    for (size_t i = 0; i < plan->warning_count && !status; i++)
        status = store_execute(run->store, "insert_warning",
                               ARGS(SQL_INT(run->id), SQL_NULL, SQL_TEXT(plan->warnings[i])), err);
    for (size_t i = 0; i < plan->case_count && !status; i++) {
        status = insert_case(run, i, &run->arena, err);
        arena_free(&run->arena);
    }
    return status ? status : insert_trials(run, err);
}

int64_t record_run(struct store *store, const struct run_record *record, struct error *err)
{
    struct new_run run = {.store = store, .record = record};
    int status = store_transaction(store, insert_run, &run, err);

    arena_free(&run.arena);
    return status ? -1 : run.id;
}

int record_end(struct store *store, int64_t run_id, const char *status, struct error *err)
{
    return store_execute(store, "finish_run", ARGS(SQL_INT(run_id), SQL_TEXT(status)), err);
}

static int recall_part(struct store *store, json_t *run, const char *key, const char *statement,
                       struct error *err)
{
    return json_object_set_new(
        run, key, store_rows(store, statement, ARGS(SQL_INT(row_integer(run, "id"))), err));
}

json_t *record_recall(struct store *store, const char *runs, struct error *err)
{
    json_t *rows = store_rows(store, "recall_run", ARGS(SQL_TEXT(runs)), err);
    json_t *run = json_incref(json_array_get(rows, 0));

    if (rows && !run)
        error_set(err, ERROR_FAILED, "there is no such run; `iolab runs` lists them");
    json_decref(rows);
    if (run && (recall_part(store, run, "cases", "recall_cases", err) ||
                recall_part(store, run, "warnings", "recall_warnings", err))) {
        json_decref(run);
        return NULL;
    }
    return run;
}

int64_t record_reopen(struct store *store, int64_t run_id, struct error *err)
{
    json_t *rows = store_execute(store, "reopen_trials", ARGS(SQL_INT(run_id)), err)
                       ? NULL
                       : store_rows(store, "reopen_run", ARGS(SQL_INT(run_id)), err);
    int64_t attempt = rows ? row_integer(json_array_get(rows, 0), "attempts") : -1;

    json_decref(rows);
    return attempt;
}

struct deletion {
    struct store *store;
    json_t *ids;
};

static int delete_runs(void *context, struct error *err)
{
    const struct deletion *deletion = context;

    for (size_t i = 0; i < json_array_size(deletion->ids); i++) {
        int64_t id = json_integer_value(json_array_get(deletion->ids, i));

        if (claim_run(deletion->store, id, err) ||
            store_execute(deletion->store, "delete_run", ARGS(SQL_INT(id)), err))
            return -1;
    }
    return 0;
}

int record_delete(struct store *store, const char *runs, struct error *err)
{
    struct deletion deletion = {store, json_loads(runs, 0, NULL)};
    int status = store_transaction(store, delete_runs, &deletion, err);

    json_decref(deletion.ids);
    return status;
}
