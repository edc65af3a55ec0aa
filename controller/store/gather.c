/* This reads statements column by column, and not as JSON rows: a history can have a million. */
#include "controller/store/gather.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "controller/store/internal.h"
#include "proto/text.h"

#define OF_RUN (1u << KEY_OF_RUN | 1u << KEY_LABEL)
#define OF_JOB (1u << KEY_OF_JOB | 1u << KEY_OPTION)
#define OF_MACHINE (1u << KEY_MACHINE)
#define OF_FACTS (1u << KEY_FACT | 1u << KEY_LABEL_OR_FACT)
#define OF_TRIALS (1u << KEY_TARGET | 1u << KEY_DIRECTION | OF_FACTS)

/* The first columns of list_dataset_trials. */
enum {
    COLUMN_TRIAL,
    COLUMN_DIRECTION,
    COLUMN_TARGET,
};

struct gatherer {
    struct store *store;
    struct conditions conditions;
    struct dataset *dataset;
    bool with_gaps, wants_phases, wants_counters;
    int *columns;  /* of each metric; -1 for one that is in the last column's JSON */
    json_t *known; /* jobs, sets of facts and names, by their text: most runs repeat them */
    json_t *facts; /* by their digest and target */
    struct batch batch;
};

static void add_key_name(void *known, json_t *row)
{
    json_object_set_new(json_object_get(known, row_text(row, "kind")), row_text(row, "name"),
                        json_true());
}

json_t *gather_key_names(struct store *store, const char *runs, struct error *err)
{
    json_t *known = json_pack("{s{}s{}s{}}", "labels", "axes", "facts");

    if (!store_query(store, "list_key_names", ARGS(SQL_TEXT(runs)),
                     &(struct row_visitor){NULL, add_key_name, known}, err))
        return known;
    json_decref(known);
    return NULL;
}

static const char *text_at(sqlite3_stmt *statement, int column)
{
    return (const char *)sqlite3_column_text(statement, column);
}

/* The one object for this text. It lasts as long as the dataset. */
static json_t *known_object(const struct gatherer *gatherer, const char *text)
{
    json_t *objects = json_object_get(gatherer->known, "objects");
    json_t *object = json_object_get(objects, text ? text : "");

    if (!object) {
        object = text ? json_loads(text, 0, NULL) : NULL;
        object = object ? object : json_object();
        json_object_set_new_nocheck(objects, text ? text : "", object);
    }
    return object;
}

/* The same for a name, which may be NULL. */
static const char *known_name(const struct gatherer *gatherer, const char *name)
{
    json_t *names = json_object_get(gatherer->known, "names");

    if (name && !json_object_get(names, name))
        json_object_set_new_nocheck(names, name, row_string(name));
    return name ? row_text(names, name) : NULL;
}

static json_t *find_facts(const struct gatherer *gatherer, const json_t *boot, const char *target,
                          struct error *err)
{
    sqlite3_stmt *statement;
    char key[1024];
    json_t *facts;
    int code;

    snprintf(key, sizeof key, "%s %s", row_text(boot, "facts"), target ? target : "");
    facts = json_object_get(gatherer->facts, key);
    if (facts)
        return facts;
    statement = store_statement(gatherer->store, "gather_facts",
                                ARGS(SQL_INT(row_integer(boot, "id")), SQL_TEXT(target)), err);
    if (!statement)
        return NULL;
    while ((code = sqlite3_step(statement)) == SQLITE_ROW)
        json_object_set_nocheck(gatherer->facts, key,
                                facts = known_object(gatherer, text_at(statement, 0)));
    return store_finish(gatherer->store, statement, code, err) ? NULL : facts;
}

static void find_columns(struct gatherer *gatherer, sqlite3_stmt *statement)
{
    struct dataset *dataset = gatherer->dataset;

    gatherer->columns = arena_calloc(&dataset->arena, dataset->metric_count, sizeof(int));
    for (size_t m = 0; m < dataset->metric_count; m++) {
        int column = sqlite3_column_count(statement) - 1;

        while (column >= 0 &&
               strcmp(sqlite3_column_name(statement, column), dataset->metrics[m].name) != 0)
            column--;
        gatherer->columns[m] = column;
    }
}

static void add_trial(const struct gatherer *gatherer, sqlite3_stmt *statement, struct batch *batch)
{
    struct dataset *dataset = gatherer->dataset;
    const char *text = text_at(statement, sqlite3_column_count(statement) - 1);
    json_t *others = text ? json_loads(text, 0, NULL) : NULL;
    double *values;

    batch->values = arena_grow(&dataset->arena, batch->values, batch->count,
                               dataset->metric_count * sizeof(double));
    values = batch->values + batch->count * dataset->metric_count;
    *ARENA_PUSH(&dataset->arena, batch->trial_ids, batch->count) =
        sqlite3_column_int64(statement, COLUMN_TRIAL);
    for (size_t m = 0; m < dataset->metric_count; m++) {
        int column = gatherer->columns[m];

        if (column < 0 || sqlite3_column_type(statement, column) == SQLITE_NULL)
            values[m] = row_number(others, dataset->metrics[m].name);
        else
            values[m] = sqlite3_column_double(statement, column);
    }
    json_decref(others);
}

static int gather_trials(struct gatherer *gatherer, int64_t case_id, int64_t job,
                         const json_t *boot, struct error *err)
{
    struct dataset *dataset = gatherer->dataset;
    struct batch *next = &gatherer->batch, *open = NULL;
    sqlite3_stmt *statement =
        store_statement(gatherer->store, "list_dataset_trials",
                        ARGS(SQL_INT(case_id), SQL_INT(job), SQL_TEXT(next->machine),
                             SQL_INT(row_integer(boot, "id")), SQL_INT(gatherer->wants_phases),
                             SQL_INT(gatherer->wants_counters)),
                        err);
    int code;

    if (!statement)
        return -1;
    if (!gatherer->columns)
        find_columns(gatherer, statement);
    next->direction = NULL;
    while ((code = sqlite3_step(statement)) == SQLITE_ROW) {
        const char *direction = known_name(gatherer, text_at(statement, COLUMN_DIRECTION));
        const char *target = known_name(gatherer, text_at(statement, COLUMN_TARGET));

        if (direction != next->direction || target != next->target) {
            next->direction = direction;
            next->target = target;
            next->facts = find_facts(gatherer, boot, target, err);
            if (!next->facts)
                break;
            open = NULL;
            if (conditions_hold(gatherer->conditions, OF_TRIALS, next))
                *(open = ARENA_PUSH(&dataset->arena, dataset->batches, dataset->count)) = *next;
        }
        if (open)
            add_trial(gatherer, statement, open);
    }
    return store_finish(gatherer->store, statement, code, err);
}

/* A gap has no target, and perhaps no facts. A condition that cannot be judged lets it pass. */
static bool is_wanted_gap(struct conditions conditions, const struct batch *batch)
{
    bool judged = true;

    for (size_t i = 0; i < conditions.count; i++)
        if (OF_FACTS >> conditions.list[i].key.kind & 1 &&
            !factor_level(conditions.list[i].key, batch))
            judged = false;
    return conditions_hold(conditions, OF_MACHINE | (judged ? OF_FACTS : 0), batch);
}

static int gather_gaps(const struct gatherer *gatherer, int64_t case_id, struct error *err)
{
    json_t *rows = store_rows(gatherer->store, "list_dataset_gaps", ARGS(SQL_INT(case_id)), err);
    struct dataset *dataset = gatherer->dataset;
    int status = rows ? 0 : -1;

    for (size_t i = 0; !status && i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        struct gap gap = {
            {gatherer->batch.run_id, 0, gatherer->batch.run, gatherer->batch.job,
             find_facts(gatherer, row, NULL, err), known_name(gatherer, row_text(row, "machine")),
             .count = (size_t)row_integer(row, "trials")},
            known_name(gatherer, row_text(row, "status")),
        };

        gap.batch.trial_ids = arena_calloc(&dataset->arena, gap.batch.count, sizeof(int64_t));
        for (size_t t = 0; t < gap.batch.count; t++)
            gap.batch.trial_ids[t] =
                json_integer_value(json_array_get(json_object_get(row, "ids"), t));
        status = gap.batch.facts ? 0 : -1;
        if (!status && is_wanted_gap(gatherer->conditions, &gap.batch))
            *ARENA_PUSH(&dataset->arena, dataset->gaps, dataset->gap_count) = gap;
    }
    json_decref(rows);
    return status;
}

static int gather_job(struct gatherer *gatherer, int64_t case_id, int64_t job, const json_t *boots,
                      struct error *err)
{
    for (size_t i = 0; i < json_array_size(boots); i++) {
        const json_t *boot = json_array_get(boots, i);

        gatherer->batch.machine = known_name(gatherer, row_text(boot, "machine"));
        gatherer->batch.period = row_integer(boot, "id");
        gatherer->batch.boot_id = known_name(gatherer, row_text(boot, "boot_id"));
        if (conditions_hold(gatherer->conditions, OF_MACHINE, &gatherer->batch) &&
            gather_trials(gatherer, case_id, job, boot, err))
            return -1;
    }
    return gatherer->with_gaps ? gather_gaps(gatherer, case_id, err) : 0;
}

static int gather_run(struct gatherer *gatherer, struct error *err)
{
    struct arguments run = ARGS(SQL_INT(gatherer->batch.run_id));
    sqlite3_stmt *jobs = store_statement(gatherer->store, "list_dataset_jobs", run, err);
    int code = SQLITE_DONE, status = jobs ? 0 : -1;
    json_t *boots = NULL;

    while (!status && (code = sqlite3_step(jobs)) == SQLITE_ROW) {
        gatherer->batch.job = known_object(gatherer, text_at(jobs, 2));
        if (!conditions_hold(gatherer->conditions, OF_JOB, &gatherer->batch))
            continue;
        boots = boots ? boots : store_rows(gatherer->store, "list_dataset_boots", run, err);
        status = boots ? gather_job(gatherer, sqlite3_column_int64(jobs, 0),
                                    sqlite3_column_int64(jobs, 1), boots, err)
                       : -1;
    }
    json_decref(boots);
    if (jobs && store_finish(gatherer->store, jobs, status ? SQLITE_DONE : code, err))
        return -1;
    return status;
}

struct gathering {
    struct gatherer gatherer;
    const char *runs;
};

static int gather_runs(void *context, struct error *err)
{
    struct gathering *gathering = context;
    struct gatherer *gatherer = &gathering->gatherer;
    json_t *rows =
        store_rows(gatherer->store, "list_dataset_runs", ARGS(SQL_TEXT(gathering->runs)), err);
    int status = rows ? 0 : -1;

    json_object_set_new(gatherer->known, "runs", rows);
    for (size_t i = 0; !status && i < json_array_size(rows); i++) {
        gatherer->batch.run = json_array_get(rows, i);
        gatherer->batch.run_id = row_integer(gatherer->batch.run, "id");
        if (conditions_hold(gatherer->conditions, OF_RUN, &gatherer->batch))
            status = gather_run(gatherer, err);
    }
    return status;
}

int gather_dataset(struct store *store, const char *runs, struct conditions conditions,
                   bool with_gaps, struct dataset *dataset, struct error *err)
{
    struct gathering gathering = {{store, conditions, dataset, with_gaps, .facts = json_object()},
                                  runs};
    struct gatherer *gatherer = &gathering.gatherer;
    int status;

    gatherer->known = dataset->kept = json_pack("{s{}s{}}", "objects", "names");
    for (size_t m = 0; m < dataset->metric_count; m++) {
        gatherer->wants_phases |= text_starts_with(dataset->metrics[m].name, "phase.");
        gatherer->wants_counters |= text_starts_with(dataset->metrics[m].name, "counter.");
    }
    status = store_snapshot(store, gather_runs, &gathering, err);
    json_decref(gatherer->facts);
    return status;
}

/* Adds a condition for each level that the dataset has, and returns them as a JSON array. */
static char *allow_levels(struct conditions *conditions, const struct dataset *dataset,
                          struct factor key, struct arena *arena)
{
    json_t *seen = json_object(), *levels = json_array();
    char *text;

    for (size_t i = 0; i < dataset->count; i++) {
        const char *level = factor_level(key, &dataset->batches[i]);

        if (!level || json_object_get(seen, level))
            continue;
        json_object_set_new(seen, level, json_true());
        json_array_append_new(levels, json_string(level));
        conditions_allow(conditions, key, level, arena);
    }
    text = row_dump(levels, arena);
    json_decref(seen);
    json_decref(levels);
    return text;
}

int gather_past(struct store *store, const struct dataset *like, size_t most_runs,
                const char *until, struct dataset *past, struct error *err)
{
    struct conditions conditions = {0};
    const char *keys, *machines;
    json_t *rows;
    int status;

    *past = (struct dataset){.metrics = like->metrics, .metric_count = like->metric_count};
    keys = allow_levels(&conditions, like, (struct factor){KEY_OF_JOB, "case_key"}, &past->arena);
    machines =
        allow_levels(&conditions, like, (struct factor){KEY_MACHINE, "machine"}, &past->arena);
    rows = store_rows(store, "list_runs_like",
                      ARGS(SQL_TEXT(keys), SQL_TEXT(machines), SQL_INT(most_runs), SQL_TEXT(until)),
                      err);
    status = rows ? gather_dataset(store, row_text(json_array_get(rows, 0), "runs"), conditions,
                                   false, past, err)
                  : -1;
    json_decref(rows);
    return status;
}
