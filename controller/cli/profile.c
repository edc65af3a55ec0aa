#include "controller/cli/command.h"

#include "controller/analysis/workloads.h"
#include "controller/output/text/console.h"
#include "controller/output/text/profile.h"
#include "controller/output/text/warnings.h"
#include "controller/store/profile.h"
#include "controller/store/runs.h"

static int print_profile(struct study *study, struct error *err)
{
    const struct invocation *call = study->question.call;
    struct dataset *dataset = &study->question.dataset;
    struct arena *arena = &dataset->arena;
    struct workloads workloads;
    struct profile profile;

    dataset_column(dataset, metrics[METRIC_OPS]);
    if (study_gather(study, false, err) ||
        profile_read(study->store, dataset_trial_ids(dataset, arena), &profile, arena, err) ||
        runs_warnings(study->store, study->runs, &study->warnings, arena, err))
        return -1;
    workloads = workloads_make(dataset, &profile, arena);
    if (call->has_own_format)
        profile_print_folded(&workloads);
    else
        profile_print(call->format, &workloads);
    if (!dataset->count)
        console_say("No trial gave a result; `iolab show` says why.");
    else if (!workloads.count)
        console_say("These results have no time budgets: they are imported, or an old agent's.");
    else if (!profile.times.count)
        console_say("These trials have only time budgets, which are in the view `budgets`. "
                    "Functions need --stacks=1, and an agent that may profile, as root's can.");
    warnings_print(call->format, study->warnings);
    return EXIT_DONE;
}

const struct command profile_command = {
    .name = "profile",
    .settings = "format db",
    .lists = "where",
    .own_format = "folded",
    .most_operands = SIZE_MAX,
    .with_study = print_profile,
};
