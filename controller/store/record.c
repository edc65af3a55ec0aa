#include "controller/store/record.h"

#include "controller/store/claim.h"
#include "controller/store/internal.h"

/* What a transaction is to do. */
struct writing {
    struct store *store;
    struct run *run;
    int64_t run_id;
    struct events events;
    struct ids runs;
};

static int64_t insert_case(struct store *store, const struct run *run, size_t position,
                           struct arena *arena, struct error *err)
{
    const struct run_case *which = &run->cases[position];
    int64_t id = store_insert(store, "insert_case",
                              ARGS(INTEGER(run->id), INTEGER(position), INTEGER(which->chain),
                                   TEXT(which->variant), encode_properties(which->levels, arena),
                                   TEXT(which->key)),
                              err);

    for (size_t i = 0; i < which->job_count && id >= 0; i++) {
        const struct job *job = &which->jobs[i];

        if (store_execute(store, "insert_job",
                          ARGS(INTEGER(id), INTEGER(i), TEXT(job->name), TEXT(job->file_stem),
                               encode_properties(job->options, arena),
                               encode_properties(job->params, arena), TEXT(job->variant),
                               encode_properties(job->levels, arena)),
                          err))
            return -1;
    }
    return id;
}

int store_insert_design(struct store *store, const struct run *run, struct error *err)
{
    int64_t id = 0;

    FOR_EACH (warning, run->warnings)
        if (store_execute(store, "insert_warning", ARGS(INTEGER(run->id), NO_DATUM, TEXT(*warning)),
                          err))
            return -1;
    for (size_t i = 0; i < run->case_count && id >= 0; i++) {
        struct arena arena = {0};

        id = insert_case(store, run, i, &arena, err);
        arena_free(&arena);
    }
    return id < 0 ? -1 : 0;
}

static int insert_events(void *context, struct error *err)
{
    const struct writing *writing = context;

    return store_insert_events(writing->store, writing->run_id, writing->events, err);
}

static int insert_run(void *context, struct error *err)
{
    struct writing *writing = context;
    struct run *run = writing->run;
    struct arena arena = {0};

    run->id = writing->run_id = store_insert(
        writing->store, "insert_run",
        ARGS(TEXT(run->uuid), TEXT(run->version), TEXT(run->plan), TEXT(run->plan_text),
             TEXT(run->command), INTEGER(run->seed), INTEGER(run->rounds),
             TEXT(schedule_names[run->schedule]), encode_properties(run->labels, &arena),
             TEXT(run->lab), encode_placement(run->placement, &arena),
             encode_inquiry(run->inquiry, &arena)),
        err);
    arena_free(&arena);
    if (run->id < 0 || claim_run(writing->store, run->id, err) ||
        store_insert_design(writing->store, run, err))
        return -1;
    return insert_events(writing, err);
}

int record_run(struct store *store, struct run *run, struct events events, struct error *err)
{
    if (!store_transaction(store, insert_run, &(struct writing){store, run, .events = events}, err))
        return 0;
    run->id = 0;
    return -1;
}

int record_events(struct store *store, int64_t run_id, struct events events, struct error *err)
{
    return store_transaction(store, insert_events,
                             &(struct writing){store, .run_id = run_id, .events = events}, err);
}

int record_end(struct store *store, const struct run *run, struct error *err)
{
    struct arena arena = {0};
    int status = store_execute(store, "finish_run",
                               ARGS(INTEGER(run->id), TEXT(run_status_names[run->status]),
                                    encode_inquiry(run->inquiry, &arena)),
                               err);

    arena_free(&arena);
    return status;
}

int64_t record_reopen(struct store *store, int64_t run_id, struct error *err)
{
    if (store_execute(store, "reopen_trials", ARGS(INTEGER(run_id)), err))
        return -1;
    return store_integer(store, "reopen_run", ARGS(INTEGER(run_id)), err);
}

int record_labels(struct store *store, struct ids runs, struct properties labels, struct error *err)
{
    struct arena arena = {0};
    int status =
        store_check_writable(store, err) ||
        store_execute(store, "label_runs",
                      ARGS(encode_ids(runs, &arena), encode_properties(labels, &arena)), err);

    arena_free(&arena);
    return status ? -1 : sqlite3_changes(store->db);
}

static int delete_runs(void *context, struct error *err)
{
    const struct writing *writing = context;

    FOR_EACH (id, writing->runs)
        if (claim_run(writing->store, *id, err) ||
            store_execute(writing->store, "delete_run", ARGS(INTEGER(*id)), err))
            return -1;
    return store_execute(writing->store, "delete_unused_stacks", NO_ARGS, err);
}

int record_delete(struct store *store, struct ids runs, struct error *err)
{
    return store_transaction(store, delete_runs, &(struct writing){store, .runs = runs}, err);
}
