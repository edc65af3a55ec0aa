#include "controller/cli/command.h"

#include "controller/analysis/history.h"
#include "controller/output/text/history.h"

static int print_history(struct study *study, struct error *err)
{
    struct question *question = &study->question;

    if (study_gather(study, false, err))
        return -1;
    history_print(question->call->format,
                  history_trends(&question->dataset, question->metric_count, question->margin,
                                 &question->dataset.arena));
    return EXIT_DONE;
}

const struct command history_command = {
    .name = "history",
    .switches = "totals",
    .settings = "format db margin",
    .lists = "where metric",
    .most_operands = SIZE_MAX,
    .defaults_to_all = true,
    .with_study = print_history,
};
