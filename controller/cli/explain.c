#include "controller/cli/command.h"

#include "controller/analysis/signals.h"
#include "controller/output/text/explanation.h"
#include "controller/output/text/warnings.h"

static int explain_runs(struct study *study, struct error *err)
{
    const struct format *format = study->question.call->format;
    struct dataset *dataset = &study->question.dataset;

    if (study->question.metric_count > 1 && study->question.has_given_metrics)
        return fail(err, "explain takes one --metric; run it again for another");
    study->question.metric_count = 1;
    signals_request(dataset);
    if (study_compare(study, err))
        return -1;
    explanation_print(format, &study->comparison,
                      signals_explain(dataset, &study->comparison, &dataset->arena));
    warnings_print(format, study->warnings);
    return EXIT_DONE;
}

const struct command explain_command = {
    .name = "explain",
    .switches = "totals",
    .settings = "format db by baseline margin drift",
    .lists = "where metric against",
    .most_operands = SIZE_MAX,
    .with_study = explain_runs,
};
