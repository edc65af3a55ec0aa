#include "controller/cli/study.h"

#include <math.h>

#include "controller/analysis/doubts.h"
#include "controller/analysis/pool.h"
#include "controller/analysis/summary.h"
#include "controller/analysis/timing.h"
#include "controller/analysis/totals.h"
#include "controller/analysis/verdicts.h"
#include "controller/analysis/warnings.h"
#include "controller/output/text/comparison.h"
#include "controller/plan/design.h"
#include "controller/store/details.h"
#include "controller/store/gather.h"
#include "controller/store/runs.h"
#include "controller/store/selection.h"

#define RUNS_OF_HISTORY 30

/* Adds the runs of --against to the one that is judged. */
static int read_pool(struct study *study, struct error *err)
{
    struct question *question = &study->question;
    struct invocation *call = question->call;
    struct words given = invocation_values(call, "against");
    struct ids pool, *runs = &study->runs;

    if (runs->count != 1)
        return fail(err,
                    "--against judges one run, and %zu are named; name one, or compare groups of "
                    "runs with --by",
                    runs->count);
    if (invocation_value(call, "by") || invocation_value(call, "baseline"))
        return fail(err, "--against compares by run, and its runs are the baseline; leave out --by "
                         "and --baseline");
    if (selection_resolve(study->store, given, &pool, &call->arena, err))
        return fail_at(err, "%s", "--against");
    question->judged = runs->list[0];
    question->pool = spell_list(given, ",", &call->arena);
    *runs = (struct ids){0};
    *ARENA_PUSH(&call->arena, runs->list, runs->count) = question->judged;
    FOR_EACH (id, pool)
        *ARENA_PUSH(&call->arena, runs->list, runs->count) = *id;
    *runs = ids_sort(*runs);
    return runs->count > 1
               ? 0
               : fail(err, "--against %s: that is only the run being judged; name others",
                      question->pool);
}

int study_begin(struct study *study, struct invocation *call, struct store *store, struct ids runs,
                struct error *err)
{
    struct run latest = {0};

    *study = (struct study){{.call = call,
                             .has_given_metrics = invocation_value(call, "metric"),
                             .has_given_baseline = invocation_value(call, "baseline")},
                            store,
                            .runs = runs};
    if ((runs.count &&
         runs_read(store, runs.list[runs.count - 1], false, &latest, &call->arena, err)) ||
        (invocation_value(call, "against") && read_pool(study, err)) ||
        gather_job_kinds(store, study->runs, &study->question.dataset.kinds, &call->arena, err))
        return -1;
    question_take_defaults(call, &latest.inquiry, study->runs.count == 1);
    design_describe_options(&study->question.dataset);
    return question_read_metrics(&study->question, err);
}

void study_end(struct study *study)
{
    arena_free(&study->question.dataset.arena);
}

int study_perform(struct invocation *call, int (*work)(struct study *study, struct error *err),
                  struct error *err)
{
    struct store *store = invocation_open_store(call, STORE_READ, err);
    struct study study = {0};
    struct ids runs;
    int code = -1;

    if (store && !selection_resolve(store, call->operands, &runs, &call->arena, err) &&
        !study_begin(&study, call, store, runs, err))
        code = work(&study, err);
    study_end(&study);
    store_close(store);
    return code;
}

/* Gives one round of a fleet its percentiles of one kind, if the dataset has any. */
static int merge_round(struct store *store, const struct dataset *totals, struct batch *batch,
                       size_t round, bool of_service, struct error *err)
{
    struct histogram *merged = NULL;
    int found = 1;

    for (size_t column = 0; found > 0 && column < totals->metric_count; column++) {
        struct percentile wanted = totals_percentile(&totals->metrics[column]);

        if (wanted.percent == 0 || wanted.of_service != of_service)
            continue;
        if (!merged)
            found = details_add_histogram(store, batch, round, of_service,
                                          merged = xcalloc(1, sizeof *merged), err);
        if (found > 0)
            batch->values[round * totals->metric_count + column] =
                (double)histogram_percentile(merged, wanted.percent);
    }
    free(merged);
    return found < 0 ? -1 : 0;
}

static int merge_percentiles(struct store *store, struct dataset *totals, struct error *err)
{
    FOR_EACH (batch, *totals)
        for (size_t round = 0; round < batch->count; round++)
            if (merge_round(store, totals, batch, round, false, err) ||
                merge_round(store, totals, batch, round, true, err))
                return -1;
    return 0;
}

/* The dataset becomes its own totals, and keeps its arena. */
static int add_up(struct store *store, struct dataset *dataset, struct error *err)
{
    struct dataset *parts = arena_copy(&dataset->arena, dataset, sizeof *dataset), totals;

    parts->arena = (struct arena){0};
    totals = totals_make(parts, &dataset->arena);
    totals.arena = dataset->arena;
    *dataset = totals;
    return merge_percentiles(store, dataset, err);
}

static int gather(struct study *study, bool with_gaps, struct error *err)
{
    struct question *question = &study->question;
    struct dataset *dataset = &question->dataset;

    if (gather_factor_names(study->store, study->runs, &question->names, &dataset->arena, err) ||
        question_read_conditions(question, err))
        return -1;
    return gather_dataset(study->store, study->runs, question->conditions, with_gaps, dataset, err);
}

int study_gather(struct study *study, bool with_gaps, struct error *err)
{
    struct question *question = &study->question;
    struct dataset *dataset = &question->dataset;
    bool of_totals = invocation_value(question->call, "totals");

    if (of_totals)
        totals_request(dataset);
    if (gather(study, with_gaps, err) || (of_totals && add_up(study->store, dataset, err)))
        return -1;
    if (of_totals && dataset->parts->count && !dataset->count && !dataset->gaps.count)
        return fail(err, "--totals: none of these trials ran on several machines with "
                         "schedule=together; leave it out");
    if (question->pool)
        pool_form(dataset, question->judged, question->pool);
    if (!dataset->count && !dataset->gaps.count && question->conditions.count)
        return fail(err, "no result meets every --where; `iolab show` has what there is");
    if (of_totals)
        doubts_of_totals(&study->warnings, dataset, &dataset->arena);
    return 0;
}

int study_gather_past(struct study *study, size_t most_runs, const char *until,
                      struct dataset *past, struct error *err)
{
    const struct dataset *like = &study->question.dataset;

    if (gather_past(study->store, like,
                    like->parts ? like->metric_count : study->question.metric_count, most_runs,
                    until, past, err))
        return -1;
    return like->parts ? add_up(study->store, past, err) : 0;
}

int study_narrow_runs(struct invocation *call, struct store *store, struct ids *runs,
                      struct error *err)
{
    struct study study = {{.call = call}, store, .runs = *runs};
    struct dataset *dataset = &study.question.dataset;
    int status;

    if (!invocation_value(call, "where") || !runs->count)
        return 0;
    design_describe_options(dataset);
    dataset_column(dataset, metrics[METRIC_OPS]);
    status = gather(&study, true, err);
    *runs = conditions_runs(study.question.conditions, dataset, &call->arena);
    study_end(&study);
    return status;
}

/* Gathers it only if a pair has nothing else to tell its drift by. */
static int gather_history(struct study *study, const struct pairs *pairs, double deviation,
                          struct dataset *past, struct error *err)
{
    FOR_EACH (pair, *pairs)
        if (isnan(deviation) && contrast_needs_drift(pair))
            return study_gather_past(study, RUNS_OF_HISTORY, NULL, past, err);
    return 0;
}

static int judge(struct study *study, double deviation, struct error *err)
{
    struct question *question = &study->question;
    struct dataset *dataset = &question->dataset, past = {0};
    int status = gather_history(study, &study->pairs, deviation, &past, err);
    struct histories histories = histories_make(&past, &past.arena);

    study->comparison =
        verdicts_make(dataset, question->metric_count, &study->pairs, question->margin,
                      (struct drift){deviation, &histories}, &dataset->arena);
    if (!question->call->asks_for_effects)
        verdicts_complete(&study->comparison, &dataset->arena);
    arena_free(&past.arena);
    return status;
}

void study_say_if_no_pairs(const struct study *study)
{
    if (!study->pairs.count)
        comparison_say_no_pairs(&study->question.dataset, study->question.pool, study->levels);
}

static struct ids runs_of_pairs(const struct pairs *pairs, struct arena *arena)
{
    struct ids runs = {0};

    FOR_EACH (pair, *pairs) {
        const struct side *sides[] = {&pair->baseline, &pair->other};

        for (size_t i = 0; i < COUNT_OF(sides); i++)
            FOR_EACH (batch, sides[i]->batches)
                *ARENA_PUSH(arena, runs.list, runs.count) = (*batch)->run->id;
    }
    return ids_sort(runs);
}

static int warn_of_runs(struct study *study, struct error *err)
{
    struct dataset *dataset = &study->question.dataset;
    const struct dataset *whole = dataset->parts ? dataset->parts : dataset;
    struct dataset shown = *whole;
    struct ids runs = study->runs;

    /* The runs of --against are pooled, and no longer known by their ids. */
    if (study->shows_only_pairs && study->pairs.count && !study->question.pool) {
        runs = runs_of_pairs(&study->pairs, &dataset->arena);
        shown.list = NULL;
        shown.count = 0;
        FOR_EACH (batch, *whole)
            if (ids_have(runs, batch->run->id))
                *ARENA_PUSH(&dataset->arena, shown.list, shown.count) = *batch;
    }
    warnings_of_results(&study->warnings, &shown, &dataset->arena);
    return runs_warnings(study->store, runs, &study->warnings, &dataset->arena, err);
}

int study_compare(struct study *study, struct error *err)
{
    struct dataset *dataset = &study->question.dataset;
    double deviation = NAN;

    warnings_request(dataset);
    if (invocation_percent(study->question.call, "drift", &deviation, err) ||
        study_gather(study, true, err) ||
        question_pair(&study->question, &study->pairs, &study->levels, err) ||
        judge(study, deviation, err))
        return -1;
    if (!study->is_unasked)
        study_say_if_no_pairs(study);
    warnings_of_pairs(&study->warnings, dataset, &study->pairs, &dataset->arena);
    if (!isnan(deviation))
        warnings_of_drift(&study->warnings, &study->comparison, &dataset->arena);
    return warn_of_runs(study, err);
}

/* The question is widened meanwhile, since its metrics decide its pairs and what its past has. */
int study_compare_each(struct study *study, size_t metric_count, struct comparisons *each,
                       struct error *err)
{
    struct question *question = &study->question;
    struct dataset *dataset = &question->dataset, past = {0};
    struct arena *arena = &dataset->arena;
    struct pairs *pairs = ARENA_NEW(arena, struct pairs);
    size_t asked = question->metric_count;
    struct histories histories;
    double deviation = NAN;
    bool has_failed;

    question->metric_count = metric_count;
    has_failed = invocation_percent(question->call, "drift", &deviation, err) ||
                 question_pair(question, pairs, &(const char *){NULL}, err) ||
                 gather_history(study, pairs, deviation, &past, err);
    question->metric_count = asked;
    histories = histories_make(&past, &past.arena);
    *ARENA_PUSH(arena, each->list, each->count) = study->comparison;
    for (size_t column = asked; !has_failed && column < metric_count; column++)
        *ARENA_PUSH(arena, each->list, each->count) = verdicts_of_column(
            dataset, column, pairs, question->margin, (struct drift){deviation, &histories}, arena);
    FOR_EACH (comparison, *each)
        verdicts_complete(comparison, arena);
    arena_free(&past.arena);
    return has_failed ? -1 : 0;
}

int study_stalls(struct study *study, const struct dataset *part, struct stalls *stalls,
                 struct error *err)
{
    struct arena *arena = &study->question.dataset.arena;
    struct ids runs = {0};

    FOR_EACH (run, part->runs)
        *ARENA_PUSH(arena, runs.list, runs.count) = run->id;
    if (details_stalls(study->store, runs, stalls, arena, err))
        return -1;
    if (study->question.conditions.count || study->question.pool)
        summary_narrow_stalls(stalls, part);
    timing_settle_stalls(stalls);
    return 0;
}

int study_summarise(struct study *study, struct dataset *part, struct summary *summary,
                    struct error *err)
{
    *summary = summary_make(part, &study->question.dataset.arena);
    return study_stalls(study, part, &summary->stalls, err);
}

int study_merge_latencies(struct study *study, struct summary *summary, struct error *err)
{
    if (merge_percentiles(study->store, summary->fleet, err))
        return -1;
    summary->totals = summary_results(summary->fleet, &study->question.dataset.arena);
    return 0;
}
