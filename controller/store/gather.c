#include "controller/store/gather.h"

#include <string.h>

#include "proto/text.h"

#define OF_RUN (1u << KEY_OF_RUN | 1u << KEY_LABEL)
#define OF_JOB (1u << KEY_OF_JOB | 1u << KEY_OPTION)
#define OF_TRIALS (1u << KEY_TARGET | 1u << KEY_DIRECTION | 1u << KEY_FACT)

struct gatherer {
    struct store *store;
    struct conditions conditions;
    struct dataset *dataset;
    bool wants_phases;
    json_t *fact_sets; /* by their text: most boots of a machine have the same */
    json_t *facts;     /* of the run in hand, by boot and target */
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

static json_t *find_facts(struct gatherer *gatherer, int64_t boot, const char *target,
                          struct error *err)
{
    char key[1024];
    json_t *facts, *rows;
    const char *text;

    snprintf(key, sizeof key, "%lld %s", (long long)boot, target ? target : "");
    facts = json_object_get(gatherer->facts, key);
    if (facts)
        return facts;
    rows = store_rows(gatherer->store, "gather_facts", ARGS(SQL_INT(boot), SQL_TEXT(target)), err);
    if (!rows)
        return NULL;
    text = row_text(json_array_get(rows, 0), "facts");
    facts = json_object_get(gatherer->fact_sets, text);
    if (!facts) {
        facts = json_loads(text, 0, NULL);
        facts = facts ? facts : json_object();
        json_object_set_new(gatherer->fact_sets, text, facts);
        json_array_append(gatherer->dataset->kept, facts);
    }
    json_object_set_nocheck(gatherer->facts, key, facts);
    json_decref(rows);
    return facts;
}

static bool same_batch(const json_t *a, const json_t *b)
{
    return !strcmp(row_text(a, "direction"), row_text(b, "direction")) &&
           !strcmp(row_text(a, "target"), row_text(b, "target"));
}

static void add_batch(const struct gatherer *gatherer, const json_t *rows, size_t first, size_t end)
{
    struct dataset *dataset = gatherer->dataset;
    struct arena *arena = &dataset->arena;
    struct batch batch = gatherer->batch;
    double *value;

    batch.machine = arena_strdup(arena, batch.machine);
    batch.direction = arena_strdup(arena, batch.direction);
    batch.target = batch.target ? arena_strdup(arena, batch.target) : NULL;
    batch.trial_ids = arena_calloc(arena, end - first, sizeof *batch.trial_ids);
    batch.values = value =
        arena_calloc(arena, (end - first) * dataset->metric_count, sizeof *value);
    for (size_t i = first; i < end; i++) {
        const json_t *row = json_array_get(rows, i), *phases = json_object_get(row, "phases");

        batch.trial_ids[batch.count++] = row_integer(row, "trial_id");
        for (size_t m = 0; m < dataset->metric_count; m++)
            *value++ = row_number(json_object_get(row, dataset->metrics[m]) ? row : phases,
                                  dataset->metrics[m]);
    }
    *ARENA_PUSH(arena, dataset->batches, dataset->count) = batch;
}

static int gather_trials(struct gatherer *gatherer, int64_t boot, struct error *err)
{
    struct batch *batch = &gatherer->batch;
    json_t *rows =
        store_rows(gatherer->store, "list_dataset_trials",
                   ARGS(SQL_INT(row_integer(batch->job, "case_id")),
                        SQL_INT(row_integer(batch->job, "position")), SQL_TEXT(batch->machine),
                        SQL_INT(boot), SQL_INT(gatherer->wants_phases)),
                   err);
    int status = rows ? 0 : -1;

    for (size_t first = 0, end = 0; !status && first < json_array_size(rows); first = end) {
        const json_t *row = json_array_get(rows, first);

        while (end < json_array_size(rows) && same_batch(row, json_array_get(rows, end)))
            end++;
        batch->direction = row_text(row, "direction");
        batch->target = json_string_value(json_object_get(row, "target"));
        batch->facts = find_facts(gatherer, boot, batch->target, err);
        if (!batch->facts)
            status = -1;
        else if (conditions_hold(gatherer->conditions, OF_TRIALS, batch))
            add_batch(gatherer, rows, first, end);
    }
    json_decref(rows);
    return status;
}

static int gather_job(struct gatherer *gatherer, const json_t *boots, struct error *err)
{
    size_t before = gatherer->dataset->count;

    for (size_t i = 0; i < json_array_size(boots); i++) {
        gatherer->batch.machine = row_text(json_array_get(boots, i), "machine");
        if (conditions_hold(gatherer->conditions, 1u << KEY_MACHINE, &gatherer->batch) &&
            gather_trials(gatherer, row_integer(json_array_get(boots, i), "id"), err))
            return -1;
    }
    if (gatherer->dataset->count > before)
        json_array_append(gatherer->dataset->kept, gatherer->batch.job);
    return 0;
}

static int gather_run(struct gatherer *gatherer, struct error *err)
{
    struct arguments run = ARGS(SQL_INT(gatherer->batch.run_id));
    json_t *jobs = store_rows(gatherer->store, "list_dataset_jobs", run, err);
    json_t *boots = jobs ? store_rows(gatherer->store, "list_dataset_boots", run, err) : NULL;
    int status = boots ? 0 : -1;

    json_object_clear(gatherer->facts);
    for (size_t i = 0; !status && i < json_array_size(jobs); i++) {
        gatherer->batch.job = json_array_get(jobs, i);
        if (conditions_hold(gatherer->conditions, OF_JOB, &gatherer->batch))
            status = gather_job(gatherer, boots, err);
    }
    json_decref(jobs);
    json_decref(boots);
    return status;
}

int gather_dataset(struct store *store, const char *runs, struct conditions conditions,
                   struct dataset *dataset, struct error *err)
{
    struct gatherer gatherer = {store,         conditions,    dataset, false,
                                json_object(), json_object(), {0}};
    json_t *rows = store_rows(store, "list_dataset_runs", ARGS(SQL_TEXT(runs)), err);
    int status = rows ? 0 : -1;

    dataset->kept = json_pack("[o*]", rows);
    for (size_t m = 0; m < dataset->metric_count; m++)
        gatherer.wants_phases |= text_starts_with(dataset->metrics[m], "phase.");
    for (size_t i = 0; !status && i < json_array_size(rows); i++) {
        gatherer.batch.run = json_array_get(rows, i);
        gatherer.batch.run_id = row_integer(gatherer.batch.run, "id");
        if (conditions_hold(conditions, OF_RUN, &gatherer.batch))
            status = gather_run(&gatherer, err);
    }
    json_decref(gatherer.fact_sets);
    json_decref(gatherer.facts);
    return status;
}
