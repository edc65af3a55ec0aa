#include "controller/cli/effects.h"

#include <math.h>

#include "controller/analysis/effects.h"
#include "controller/cli/command.h"
#include "controller/output/text/answer.h"
#include "controller/output/text/comparison.h"
#include "controller/output/text/effects.h"
#include "controller/output/text/summary.h"
#include "controller/output/text/warnings.h"
#include "controller/store/runs.h"

#define MOST_LINES 200

struct effects effects_of_study(struct study *study, bool is_gate)
{
    struct question *question = &study->question;
    struct effects_request request = {question->metric_count, question->margin, NAN,
                                      &study->comparison, is_gate};
    struct effects effects;

    invocation_percent(question->call, "drift", &request.drift, &(struct error){0});
    effects = effects_make(&question->dataset, &study->pairs, request, &question->dataset.arena);
    if (!effects.count && !is_gate)
        effects.open = !effects_know_figures(&question->dataset, request);
    return effects;
}

static int print_effects(struct study *study, struct error *err)
{
    struct invocation *call = study->question.call;
    const struct dataset *dataset = &study->question.dataset;
    struct provenance provenance = {0};
    struct effects effects;

    if (study_compare(study, err) ||
        (call->format->is_markdown &&
         runs_describe(study->store, study->runs, true, &provenance, &call->arena, err)))
        return -1;
    effects = effects_of_study(study, false);
    summary_begin_markdown(call->format, &provenance);
    if (effects.count)
        answer_print_question(call->format, dataset, &effects);
    effects_print(call->format, dataset, &effects, MOST_LINES);
    effects_print_dependences(call->format, &effects);
    if (study->pairs.count && !effects.count)
        comparison_say_no_metric(&study->comparison);
    answer_print_open(call->format, dataset, &effects);
    warnings_print(call->format, study->warnings);
    summary_end_markdown(call->format, &provenance, call->command_line);
    return EXIT_DONE;
}

static int find_effects(struct invocation *call, struct error *err)
{
    call->asks_for_effects = true;
    return study_perform(call, print_effects, err);
}

const struct command effects_command = {
    .name = "effects",
    .switches = "totals",
    .settings = "format db by baseline margin drift",
    .lists = "where metric against",
    .most_operands = SIZE_MAX,
    .run = find_effects,
};
