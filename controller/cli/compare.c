#include "controller/cli/command.h"

#include "controller/analysis/checks.h"
#include "controller/analysis/verdicts.h"
#include "controller/cli/require.h"
#include "controller/output/text/comparison.h"
#include "controller/output/text/gate.h"
#include "controller/output/text/summary.h"
#include "controller/output/text/warnings.h"
#include "controller/store/runs.h"

static bool asks_for_pairs(const struct study *study)
{
    const struct invocation *call = study->question.call;

    return study->runs.count > 1 || invocation_value(call, "by") ||
           invocation_value(call, "baseline");
}

/* Requirements need nothing to compare, so with them that is missed only if it was asked for. */
static struct gate decide(const struct study *study, bool gates_pairs, const struct checks *checks)
{
    const struct dataset *dataset = &study->question.dataset;
    struct gate gate = {0};

    if (!checks ||
        (gates_pairs && (study->pairs.count || study->pairs.unmatched || asks_for_pairs(study))))
        gate = verdicts_gate(dataset, &study->pairs, &study->comparison);
    if (checks)
        verdicts_require(&gate, dataset, checks);
    return gate;
}

static void print_answer(const struct study *study, const struct checks *checks)
{
    const struct format *format = study->question.call->format;

    if (!format->for_people) {
        comparison_print_rows(format, &study->comparison, checks);
    } else {
        gate_print_checks(format, checks);
        comparison_print(format, &study->comparison, checks->count > 0);
    }
    if (study->pairs.count && !study->comparison.count && !study->is_unasked)
        comparison_say_no_metric(&study->comparison);
}

static int compare_runs(struct study *study, struct error *err)
{
    struct question *question = &study->question;
    struct invocation *call = question->call;
    bool gates_pairs = invocation_value(call, "gate") || invocation_value(call, "bisect");
    struct provenance provenance = {0};
    struct requirements requirements;
    struct checks checks;
    struct gate gate;

    if (invocation_value(call, "gate") && invocation_value(call, "bisect"))
        return fail(err, "--gate and --bisect have different exit codes; keep one");
    study->is_unasked = invocation_value(call, "require") && !asks_for_pairs(study);
    study->shows_only_pairs = !invocation_value(call, "require");
    if (require_read(question, &requirements, err) || study_compare(study, err) ||
        (call->format->is_markdown &&
         runs_describe(study->store, study->runs, true, &provenance, &call->arena, err)))
        return -1;
    checks = checks_make(&question->dataset, requirements, question->factor, &call->arena);
    gate = decide(study, gates_pairs, requirements.count ? &checks : NULL);
    if (gates_pairs || requirements.count)
        gate_say(gate, study->comparison.margin);
    summary_begin_markdown(call->format, &provenance);
    print_answer(study, &checks);
    warnings_print(call->format, study->warnings);
    if (!gates_pairs && !requirements.count && study->comparison.count)
        gate_say_missing(gate);
    summary_end_markdown(call->format, &provenance, call->command_line);
    if (!gates_pairs && !requirements.count)
        return EXIT_DONE;
    return gate.worse || gate.violated   ? EXIT_REGRESSION
           : gate.missing                ? EXIT_INCOMPLETE
           : gate.open || gate.undecided ? EXIT_UNDECIDED
                                         : EXIT_DONE;
}

const struct command compare_command = {
    .name = "compare",
    .switches = "gate bisect totals",
    .settings = "format db by baseline margin drift",
    .lists = "where metric against require",
    .most_operands = SIZE_MAX,
    .with_study = compare_runs,
};
