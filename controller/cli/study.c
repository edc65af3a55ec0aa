#include "controller/cli/study.h"

#include <math.h>

#include "controller/analysis/summary.h"
#include "controller/analysis/timing.h"
#include "controller/analysis/verdicts.h"
#include "controller/analysis/warnings.h"
#include "controller/output/text/comparison.h"
#include "controller/plan/design.h"
#include "controller/store/details.h"
#include "controller/store/gather.h"
#include "controller/store/runs.h"
#include "controller/store/selection.h"

#define RUNS_OF_HISTORY 30

int study_begin(struct study *study, struct invocation *call, struct store *store, struct ids runs,
                struct error *err)
{
    struct run latest;

    *study = (struct study){
        {.call = call, .has_given_metrics = invocation_value(call, "metric")}, store, .runs = runs};
    if (runs_read(store, runs.list[runs.count - 1], false, &latest, &call->arena, err))
        return -1;
    question_take_defaults(call, &latest.inquiry, runs.count == 1);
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

int study_gather(struct study *study, bool with_gaps, struct error *err)
{
    struct question *question = &study->question;
    struct dataset *dataset = &question->dataset;

    if (gather_factor_names(study->store, study->runs, &question->names, &dataset->arena, err) ||
        question_read_conditions(question, err) ||
        gather_dataset(study->store, study->runs, question->conditions, with_gaps, dataset, err))
        return -1;
    if (!dataset->count && !dataset->gaps.count && question->conditions.count)
        return fail(err, "no result meets every --where; `iolab show` has what there is");
    return 0;
}

static int judge(struct study *study, double deviation, struct error *err)
{
    struct question *question = &study->question;
    struct dataset *dataset = &question->dataset, past = {0};
    struct histories histories;
    bool needs_history = false;
    int status = 0;

    FOR_EACH (pair, study->pairs)
        needs_history |= isnan(deviation) && contrast_needs_drift(pair);
    if (needs_history)
        status = gather_past(study->store, dataset, question->metric_count, RUNS_OF_HISTORY, NULL,
                             &past, err);
    histories = histories_make(&past, &past.arena);
    study->comparison =
        verdicts_make(dataset, question->metric_count, &study->pairs, question->margin,
                      (struct drift){deviation, &histories}, &dataset->arena);
    verdicts_complete(&study->comparison, &dataset->arena);
    arena_free(&past.arena);
    return status;
}

int study_compare(struct study *study, struct error *err)
{
    struct dataset *dataset = &study->question.dataset;
    double deviation = NAN;
    const char *levels;

    warnings_request(dataset);
    if (invocation_percent(study->question.call, "drift", &deviation, err) ||
        study_gather(study, true, err) ||
        question_pair(&study->question, &study->pairs, &levels, err) ||
        judge(study, deviation, err))
        return -1;
    if (!study->pairs.count && !study->is_unasked)
        comparison_say_no_pairs(dataset->count ? levels : NULL);
    warnings_of_pairs(&study->warnings, dataset, &study->pairs, &dataset->arena);
    if (!isnan(deviation))
        warnings_of_drift(&study->warnings, &study->comparison, &dataset->arena);
    warnings_of_results(&study->warnings, dataset, &dataset->arena);
    return runs_warnings(study->store, study->runs, &study->warnings, &dataset->arena, err);
}

int study_summarise(struct study *study, struct dataset *part, struct summary *summary,
                    struct error *err)
{
    struct arena *arena = &study->question.dataset.arena;
    struct ids runs = {0}, trials = dataset_trial_ids(part, arena);

    FOR_EACH (run, part->runs)
        *ARENA_PUSH(arena, runs.list, runs.count) = run->id;
    *summary = summary_make(part, arena);
    if (details_stalls(study->store, runs, &summary->stalls, arena, err))
        return -1;
    timing_settle_stalls(&summary->stalls, study->question.conditions.count ? &trials : NULL);
    return 0;
}

int study_merge_latencies(struct study *study, struct summary *summary, struct error *err)
{
    struct histogram *merged = xcalloc(1, sizeof *merged);
    struct figures_list lists[] = {summary->results, summary->totals};
    int64_t trials = 0;

    for (size_t i = 0; i < COUNT_OF(lists); i++)
        FOR_EACH (figures, lists[i])
            if (trials >= 0 &&
                (trials = details_latencies(study->store, figures->batches, merged, err)) > 0)
                summary_use_histogram(figures, merged, (size_t)trials);
    free(merged);
    return trials < 0 ? -1 : 0;
}
