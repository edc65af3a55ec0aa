#include "controller/cli/command.h"

#include "controller/analysis/history.h"
#include "controller/analysis/warnings.h"
#include "controller/output/text/history.h"
#include "controller/output/text/warnings.h"

static int print_history(struct study *study, struct error *err)
{
    struct question *question = &study->question;
    struct dataset *dataset = &question->dataset;
    bool is_gating = invocation_value(question->call, "gate");
    struct history_list histories;
    struct history_gate gate;

    if (study_gather(study, is_gating, err))
        return -1;
    histories = history_follow(dataset, question->metric_count, question->margin, &dataset->arena);
    gate = history_gate(dataset, histories);
    if (is_gating)
        history_say_gate(gate, histories.count);
    history_print(question->call->format, histories, gate, question->margin);
    warnings_of_emulation(&study->warnings, dataset->parts ? dataset->parts : dataset,
                          &dataset->arena);
    warnings_print(question->call->format, study->warnings);
    if (!is_gating)
        return EXIT_DONE;
    return gate.worse                                            ? EXIT_REGRESSION
           : gate.gap || gate.without_totals || !histories.count ? EXIT_INCOMPLETE
           : gate.in_doubt || !gate.judges_latest                ? EXIT_UNDECIDED
                                                                 : EXIT_DONE;
}

const struct command history_command = {
    .name = "history",
    .switches = "gate totals",
    .settings = "format db margin",
    .lists = "where metric",
    .most_operands = SIZE_MAX,
    .defaults_to_all = true,
    .with_study = print_history,
};
