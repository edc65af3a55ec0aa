#include "controller/cli/show.h"

#include "controller/analysis/summary.h"
#include "controller/analysis/warnings.h"
#include "controller/cli/command.h"
#include "controller/output/text/summary.h"
#include "controller/output/text/warnings.h"
#include "controller/store/query.h"
#include "controller/store/runs.h"

int show_results(struct study *study, struct summary *summary, struct error *err)
{
    struct table table = {.format = study->question.call->format};
    struct dataset *whole = &study->question.dataset, part;

    if (!table.format->for_people) {
        int status = query_results(study->store, study->runs,
                                   (struct row_visitor){table_add_query_row, &table}, err);

        (status ? table_abandon : table_end)(&table);
        return status;
    }
    for (size_t i = 0; i < whole->runs.count; i++) {
        part = dataset_next_run(whole, i ? &part : NULL);
        if (study_summarise(study, &part, summary, err) ||
            study_merge_latencies(study, summary, err))
            return -1;
        summary_print(table.format, part.runs.list, summary, i > 0);
    }
    return 0;
}

static int show_runs(struct study *study, struct error *err)
{
    const struct format *format = study->question.call->format;
    struct dataset *dataset = &study->question.dataset;

    warnings_request(dataset);
    if (format->for_people)
        summary_request(dataset);
    if (study_gather(study, format->for_people, err) ||
        show_results(study, &(struct summary){0}, err) ||
        runs_warnings(study->store, study->runs, &study->warnings, &dataset->arena, err))
        return -1;
    warnings_of_results(&study->warnings, dataset, &dataset->arena);
    warnings_print(format, study->warnings);
    return EXIT_DONE;
}

const struct command show_command = {
    .name = "show",
    .settings = "format db",
    .most_operands = SIZE_MAX,
    .with_study = show_runs,
};
