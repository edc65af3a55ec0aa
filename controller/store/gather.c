#include "controller/store/gather.h"

#include <math.h>
#include <string.h>

#include "controller/model/periods.h"
#include "controller/store/internal.h"
#include "controller/store/runs.h"

static const char *const lookups[SOURCES] = {
    [SOURCE_PHASE] = "read_phase",           [SOURCE_COUNTER] = "read_counter",
    [SOURCE_TRIAL_OPS] = "read_trial_ops",   [SOURCE_TRIAL_BYTES] = "read_trial_bytes",
    [SOURCE_TRIAL_TIME] = "read_trial_time", [SOURCE_CAPTURE] = "read_capture",
};

struct machine_period {
    const char *machine, *digest;
    struct period period;
};

struct gatherer {
    struct store *store;
    struct ids runs;
    struct conditions conditions;
    bool with_gaps;
    struct dataset *dataset;
    struct arena *arena;
    struct error *err;

    struct map names, cases, jobs, facts; /* most runs repeat these, so each is read once */
    struct map facts_by_digest;
    struct {
        int id, round, attempt, direction, target, *of_metric;
    } columns; /* of list_trials, which can have a million rows */
    struct {
        struct machine_period *list;
        size_t count;
    } periods;          /* of the run in hand */
    struct batch batch; /* as far as it is known */
};

/* The dataset's one copy of a name, which may be NULL. */
static const char *keep(struct gatherer *gatherer, const char *name)
{
    const char **kept =
        name ? MAP_ITEM(&gatherer->names, const char *, TUPLE(name), gatherer->arena) : NULL;

    if (kept && !*kept)
        *kept = arena_strdup(gatherer->arena, name);
    return kept ? *kept : NULL;
}

static int find_facts(struct gatherer *gatherer, const struct machine_period *own,
                      struct batch *batch)
{
    const struct facts **known = MAP_ITEM(&gatherer->facts_by_digest, const struct facts *,
                                          TUPLE(own->digest, batch->target), gatherer->arena);
    struct rows rows =
        store_select(gatherer->store, "read_facts",
                     ARGS(INTEGER(own->period.id), TEXT(batch->target)), gatherer->err);

    if (!*known && rows_next(&rows)) {
        const char *of_machine = rows_peek(&rows, "of_machine"),
                   *of_target = rows_peek(&rows, "of_target");
        struct facts *facts =
            MAP_ITEM(&gatherer->facts, struct facts, TUPLE(of_machine, of_target), gatherer->arena);

        if (!facts->of_machine.count)
            *facts = (struct facts){decode_properties(of_machine, gatherer->arena),
                                    decode_properties(of_target, gatherer->arena)};
        *known = facts;
    }
    batch->facts = *known;
    return rows_end(&rows);
}

static void find_columns(struct gatherer *gatherer, const struct rows *rows)
{
    const struct dataset *dataset = gatherer->dataset;

    gatherer->columns.id = rows_column(rows, "trial_id");
    gatherer->columns.round = rows_column(rows, "round");
    gatherer->columns.attempt = rows_column(rows, "attempt");
    gatherer->columns.direction = rows_column(rows, "direction");
    gatherer->columns.target = rows_column(rows, "target");
    gatherer->columns.of_metric = arena_calloc(gatherer->arena, dataset->metric_count, sizeof(int));
    for (size_t m = 0; m < dataset->metric_count; m++)
        if (dataset->metrics[m].source == SOURCE_RESULT)
            gatherer->columns.of_metric[m] = rows_column(rows, dataset->metrics[m].name);
}

static double real_at(sqlite3_stmt *statement, int column)
{
    return sqlite3_column_type(statement, column) == SQLITE_NULL
               ? (double)NAN
               : sqlite3_column_double(statement, column);
}

static int add_trial(const struct gatherer *gatherer, sqlite3_stmt *row, struct batch *batch)
{
    const struct dataset *dataset = gatherer->dataset;
    int64_t id = sqlite3_column_int64(row, gatherer->columns.id);
    double *values;

    batch->values = arena_grow(gatherer->arena, batch->values, batch->count,
                               dataset->metric_count * sizeof(double));
    values = batch->values + batch->count * dataset->metric_count;
    *ARENA_PUSH(gatherer->arena, batch->trials, batch->count) =
        (struct trial){id, (uint32_t)sqlite3_column_int(row, gatherer->columns.round),
                       (uint32_t)sqlite3_column_int(row, gatherer->columns.attempt)};
    for (size_t m = 0; m < dataset->metric_count; m++) {
        const struct metric *metric = &dataset->metrics[m];
        struct rows other;

        if (metric->source == SOURCE_RESULT) {
            values[m] = batch_has_metric(batch, metric)
                            ? real_at(row, gatherer->columns.of_metric[m])
                            : (double)NAN;
            continue;
        }
        other = store_select(gatherer->store, lookups[metric->source],
                             ARGS(INTEGER(id), TEXT(metric->item), INTEGER(batch->job_position)),
                             gatherer->err);
        values[m] = rows_next(&other) ? real_at(other.statement, 0) : (double)NAN;
        if (rows_end(&other))
            return -1;
    }
    return 0;
}

static int gather_trials(struct gatherer *gatherer, const struct machine_period *own)
{
    struct dataset *dataset = gatherer->dataset;
    struct batch next = gatherer->batch, *open = NULL;
    struct rows rows = store_select(gatherer->store, "list_trials",
                                    ARGS(INTEGER(next.case_id), INTEGER(next.job_position),
                                         TEXT(own->machine), INTEGER(own->period.id)),
                                    gatherer->err);
    int status = 0;

    while (!status && rows_next(&rows)) {
        const char *direction, *target;

        if (!gatherer->columns.of_metric)
            find_columns(gatherer, &rows);
        direction = (const char *)sqlite3_column_text(rows.statement, gatherer->columns.direction);
        target = (const char *)sqlite3_column_text(rows.statement, gatherer->columns.target);
        if (!next.operation || !text_equal(direction, next.operation->name) ||
            !text_equal(target, next.target)) {
            next.operation = operation_find(direction);
            next.target = keep(gatherer, target);
            status = find_facts(gatherer, own, &next);
            open = NULL;
            if (!status && next.operation &&
                conditions_hold(gatherer->conditions, FACTOR_FACT, FACTOR_DIRECTION, &next))
                *(open = ARENA_PUSH(gatherer->arena, dataset->list, dataset->count)) = next;
        }
        status = open ? add_trial(gatherer, rows.statement, open) : status;
    }
    return rows_end(&rows) || status ? -1 : 0;
}

/* A gap has no target, and perhaps no facts. A condition that cannot be judged lets it pass. */
static bool is_wanted_gap(struct conditions conditions, const struct batch *batch)
{
    bool judged = true;

    FOR_EACH (one, conditions)
        if (one->factor.kind == FACTOR_FACT || one->factor.kind == FACTOR_LABEL_OR_FACT)
            judged &= factor_level(one->factor, batch) != NULL;
    return conditions_hold(conditions, FACTOR_MACHINE,
                           judged ? FACTOR_LABEL_OR_FACT : FACTOR_MACHINE, batch);
}

static int by_period(const void *id, const void *own)
{
    return COMPARE(*(const int64_t *)id, ((const struct machine_period *)own)->period.id);
}

static int begin_gap(struct gatherer *gatherer, const struct rows *rows, struct gap *gap)
{
    static const struct facts none;
    int64_t period = rows_integer(rows, "boot");
    const struct machine_period *own =
        gatherer->periods.count ? bsearch(&period, gatherer->periods.list, gatherer->periods.count,
                                          sizeof *own, by_period)
                                : NULL;

    *gap = (struct gap){gatherer->batch,
                        {rows_trial_status(rows), keep(gatherer, rows_peek(rows, "error"))},
                        .first_trial = rows_integer(rows, "id")};
    gap->batch.machine = keep(gatherer, rows_peek(rows, "machine"));
    gap->batch.period = (struct period){period, NULL};
    gap->batch.facts = &none;
    return own ? find_facts(gatherer, own, &gap->batch) : 0;
}

static bool continues(const struct gap *gap, const struct rows *rows)
{
    return gap->ending.status != TRIAL_FAILED &&
           gap->batch.period.id == rows_integer(rows, "boot") &&
           text_equal(gap->batch.machine, rows_peek(rows, "machine")) &&
           text_equal(trial_status_names[gap->ending.status], rows_peek(rows, "status")) &&
           text_equal(gap->ending.error, rows_peek(rows, "error"));
}

static int gather_gaps(struct gatherer *gatherer)
{
    struct dataset *dataset = gatherer->dataset;
    struct rows rows = store_select(gatherer->store, "list_gaps",
                                    ARGS(INTEGER(gatherer->batch.case_id)), gatherer->err);
    bool is_repeat =
        dataset->gaps.count &&
        dataset->gaps.list[dataset->gaps.count - 1].batch.case_id == gatherer->batch.case_id;
    struct gap next, *open = NULL;
    int status = 0;

    while (!status && rows_next(&rows)) {
        if (!open || !continues(open, &rows)) {
            status = begin_gap(gatherer, &rows, open = &next);
            next.is_repeat = is_repeat;
            if (!status && is_wanted_gap(gatherer->conditions, &next.batch))
                *(open = ARENA_PUSH(gatherer->arena, dataset->gaps.list, dataset->gaps.count)) =
                    next;
        }
        open->batch.count++;
    }
    return rows_end(&rows) || status ? -1 : 0;
}

static int read_periods(struct gatherer *gatherer, struct arena *arena)
{
    struct rows rows = store_select(gatherer->store, "list_periods",
                                    ARGS(INTEGER(gatherer->batch.run->id)), gatherer->err);

    while (rows_next(&rows))
        *ARENA_PUSH(arena, gatherer->periods.list, gatherer->periods.count) =
            (struct machine_period){
                keep(gatherer, rows_peek(&rows, "machine")),
                rows_text(&rows, "digest", arena),
                {rows_integer(&rows, "id"), keep(gatherer, rows_peek(&rows, "boot_id"))}};
    return rows_end(&rows);
}

static void read_job(struct gatherer *gatherer, const struct rows *rows)
{
    struct run_case *which = MAP_ITEM(
        &gatherer->cases, struct run_case,
        TUPLE(rows_peek(rows, "case_key"), rows_peek(rows, "variant"), rows_peek(rows, "levels")),
        gatherer->arena);
    struct job *job = MAP_ITEM(&gatherer->jobs, struct job,
                               TUPLE(rows_peek(rows, "job"), rows_peek(rows, "job_variant"),
                                     rows_peek(rows, "job_levels"), rows_peek(rows, "options")),
                               gatherer->arena);

    if (!which->key)
        *which = rows_case(rows, gatherer->arena);
    if (!job->name)
        *job = rows_job(rows, gatherer->arena);
    gatherer->batch = (struct batch){gatherer->batch.run,
                                     which,
                                     job,
                                     rows_integer(rows, "case_id"),
                                     .case_position = (unsigned)rows_integer(rows, "case_position"),
                                     .job_position = (unsigned)rows_integer(rows, "position")};
}

static int gather_job(struct gatherer *gatherer)
{
    FOR_EACH (own, gatherer->periods) {
        gatherer->batch.machine = own->machine;
        gatherer->batch.period = own->period;
        if (conditions_hold(gatherer->conditions, FACTOR_MACHINE, FACTOR_MACHINE,
                            &gatherer->batch) &&
            gather_trials(gatherer, own))
            return -1;
    }
    return gatherer->with_gaps ? gather_gaps(gatherer) : 0;
}

static int gather_run(struct gatherer *gatherer)
{
    struct rows rows = store_select(gatherer->store, "list_jobs",
                                    ARGS(INTEGER(gatherer->batch.run->id)), gatherer->err);
    struct arena arena = {0};
    int status = 0;

    gatherer->periods.count = 0;
    while (!status && rows_next(&rows)) {
        read_job(gatherer, &rows);
        if (conditions_hold(gatherer->conditions, FACTOR_JOB, FACTOR_OPTION, &gatherer->batch))
            status = (!gatherer->periods.count && read_periods(gatherer, &arena)) ||
                     gather_job(gatherer);
    }
    arena_free(&arena);
    return rows_end(&rows) || status ? -1 : 0;
}

static int oldest_first(const void *a, const void *b)
{
    const struct run *first = a, *second = b;
    int order = strcmp(first->started_at, second->started_at);

    return order ? order : COMPARE(first->id, second->id);
}

static int gather_runs(void *context, struct error *err)
{
    struct gatherer *gatherer = context;
    struct dataset *dataset = gatherer->dataset;

    dataset->runs.list = arena_calloc(gatherer->arena, gatherer->runs.count, sizeof(struct run));
    FOR_EACH (id, gatherer->runs)
        if (runs_read(gatherer->store, *id, false, &dataset->runs.list[dataset->runs.count++],
                      gatherer->arena, err))
            return -1;
    SORT(dataset->runs, oldest_first);
    FOR_EACH (run, dataset->runs) {
        gatherer->batch.run = run;
        if (conditions_hold(gatherer->conditions, FACTOR_RUN, FACTOR_LABEL, &gatherer->batch) &&
            gather_run(gatherer))
            return -1;
    }
    periods_join(dataset);
    return 0;
}

int gather_dataset(struct store *store, struct ids runs, struct conditions conditions,
                   bool with_gaps, struct dataset *dataset, struct error *err)
{
    struct gatherer gatherer = {store,           runs,      conditions, with_gaps, dataset,
                                &dataset->arena, .err = err};

    return store_snapshot(store, gather_runs, &gatherer, err);
}

/* Adds a condition that allows the levels which the dataset has, and returns those. */
static struct datum allow_levels(struct conditions *conditions, const struct dataset *dataset,
                                 enum factor_kind kind, struct arena *arena)
{
    struct words levels = factor_levels(factor_of_kind(kind), dataset, arena);

    FOR_EACH (level, levels)
        conditions_allow(conditions, factor_of_kind(kind), *level, arena);
    return encode_words(levels, arena);
}

int gather_past(struct store *store, const struct dataset *like, size_t metric_count,
                size_t most_runs, const char *until, struct dataset *past, struct error *err)
{
    struct conditions conditions = {0};
    struct datum keys, machines;
    struct ids runs = {0};
    struct rows rows;

    *past = (struct dataset){.metrics = like->metrics,
                             .metric_count = metric_count,
                             .kinds = like->kinds,
                             .option_defaults = like->option_defaults,
                             .incidental_options = like->incidental_options};
    keys = allow_levels(&conditions, like, FACTOR_CASE_KEY, &past->arena);
    /* A fleet is read whole, or part of a larger one would be taken for it. */
    machines = allow_levels(like->parts ? &(struct conditions){0} : &conditions,
                            like->parts ? like->parts : like, FACTOR_MACHINE, &past->arena);
    rows = store_select(store, "list_runs_like",
                        ARGS(keys, machines, INTEGER(most_runs), TEXT(until)), err);
    while (rows_next(&rows))
        *ARENA_PUSH(&past->arena, runs.list, runs.count) = rows_integer(&rows, "id");
    return rows_end(&rows) ? -1 : gather_dataset(store, runs, conditions, false, past, err);
}
