#include "controller/cli/command.h"

#include "controller/analysis/verdicts.h"
#include "controller/output/text/comparison.h"
#include "controller/output/text/summary.h"
#include "controller/output/text/warnings.h"
#include "controller/store/runs.h"

static int compare_runs(struct study *study, struct error *err)
{
    struct invocation *call = study->question.call;
    bool is_gating = invocation_value(call, "gate") || invocation_value(call, "bisect");
    struct provenance provenance = {0};
    struct gate gate;

    if (invocation_value(call, "gate") && invocation_value(call, "bisect"))
        return fail(err, "--gate and --bisect have different exit codes; keep one");
    if (study_compare(study, err) ||
        (call->format->is_markdown &&
         runs_describe(study->store, study->runs, true, &provenance, &call->arena, err)))
        return -1;
    gate = verdicts_gate(&study->question.dataset, &study->pairs, &study->comparison);
    summary_begin_markdown(call->format, &provenance);
    comparison_print(call->format, &study->comparison, study->pairs.count);
    warnings_print(call->format, study->warnings);
    comparison_say_gate(&study->comparison, gate, is_gating);
    summary_end_markdown(call->format, &provenance, call->command_line);
    if (!is_gating)
        return EXIT_DONE;
    return gate.worse     ? EXIT_REGRESSION
           : gate.missing ? EXIT_INCOMPLETE
           : gate.open    ? EXIT_UNDECIDED
                          : EXIT_DONE;
}

const struct command compare_command = {
    .name = "compare",
    .switches = "gate bisect",
    .settings = "format db by baseline margin drift",
    .lists = "where metric",
    .most_operands = SIZE_MAX,
    .with_study = compare_runs,
};
