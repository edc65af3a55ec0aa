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
    if (!profile.times.count)
        console_say(
            workloads.count
                ? "These trials have no kernel stacks; run it again with --stacks=1 for those."
                : "These results do not say where their time went; `iolab run --stacks=1` does.");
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
