#include "controller/cli/explain.h"

#include "controller/analysis/causes.h"
#include "controller/analysis/stall_causes.h"
#include "controller/cli/command.h"
#include "controller/cli/effects.h"
#include "controller/output/text/comparison.h"
#include "controller/output/text/effects.h"
#include "controller/output/text/explanation.h"
#include "controller/output/text/warnings.h"
#include "controller/store/profile.h"

#define MOST_STALLED 64 /* jobs and variants */
#define MOST_STALLED_TOLD 3

int explain_effects(struct study *study, const struct effects *effects, size_t most,
                    struct causes *causes, struct error *err)
{
    struct dataset *dataset = &study->question.dataset;
    struct arena *arena = &dataset->arena;
    const char *question =
        dataset->runs.count ? dataset->runs.list[dataset->runs.count - 1].inquiry.question : NULL;
    struct profile *profile = ARENA_NEW(arena, struct profile);

    *causes = causes_choose(effects_rank(effects, question, SIZE_MAX, arena), effects->margin, most,
                            arena);
    if (profile_read(study->store, causes_trials(causes, arena), profile, arena, err))
        return -1;
    causes_find(causes, signals_derive(dataset, &study->pairs, arena), profile, arena);
    return 0;
}

int explain_stalls(struct study *study, struct stalls stalls, size_t most,
                   struct stall_causes *causes, struct error *err)
{
    struct dataset *dataset = &study->question.dataset;
    struct arena *arena = &dataset->arena;
    struct profile *profile = ARENA_NEW(arena, struct profile);

    if (profile_read_stalls(study->store, stall_causes_trials(stalls, arena), profile, arena, err))
        return -1;
    *causes = stall_causes_find(stalls, dataset, profile, most, arena);
    return 0;
}

/* Programs get counters and facts for each of compare's rows, whichever effects those make. */
static int list_evidence(struct study *study, struct explanation *explanation, struct error *err)
{
    struct dataset *dataset = &study->question.dataset;
    struct signals *signals;

    study->question.metric_count = 1;
    signals_request(dataset);
    if (study_compare(study, err))
        return -1;
    signals = signals_derive(dataset, &study->pairs, &dataset->arena);
    FOR_EACH (row, study->comparison)
        *ARENA_PUSH(&dataset->arena, explanation->evidence.list, explanation->evidence.count) =
            signals_compare(signals, row->pair, &dataset->arena);
    return 0;
}

static int explain_whole(struct study *study, struct explanation *explanation, struct error *err)
{
    const struct format *format = study->question.call->format;
    struct stalls stalls;

    study->is_unasked = true;
    signals_request(&study->question.dataset);
    if (study_compare(study, err))
        return -1;
    explanation->effects = effects_of_study(study, false);
    if (explain_effects(study, &explanation->effects, SIZE_MAX, &explanation->causes, err) ||
        study_stalls(study, &study->question.dataset, &stalls, err) ||
        explain_stalls(study, stalls,
                       explanation->with_all || !format->for_people ? MOST_STALLED
                                                                    : MOST_STALLED_TOLD,
                       &explanation->stalls, err))
        return -1;
    if (format->for_people && !explanation->stalls.count)
        study_say_if_no_pairs(study);
    if (study->pairs.count && !explanation->effects.count)
        comparison_say_no_metric(&study->comparison);
    explanation_print(format, explanation);
    warnings_print(format, study->warnings);
    return EXIT_DONE;
}

static int explain_runs(struct study *rows, struct error *err)
{
    struct question *question = &rows->question;
    struct invocation *call = question->call;
    struct explanation explanation = {.with_all = invocation_value(call, "all")};
    struct study whole;
    int code = -1;

    if (question->metric_count > 1 && question->has_given_metrics)
        return fail(err, "explain takes one --metric; run it again for another");
    if (!call->format->for_people && list_evidence(rows, &explanation, err))
        return -1;
    call->asks_for_effects = true;
    if (!study_begin(&whole, call, rows->store,
                     question->pool ? (struct ids){&question->judged, 1} : rows->runs, err))
        code = explain_whole(&whole, &explanation, err);
    study_end(&whole);
    return code;
}

const struct command explain_command = {
    .name = "explain",
    .switches = "totals all",
    .settings = "format db by baseline margin drift",
    .lists = "where metric against",
    .most_operands = SIZE_MAX,
    .with_study = explain_runs,
};
