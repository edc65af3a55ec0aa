#include "controller/cli/command.h"

#include "controller/output/text/console.h"
#include "controller/output/text/summary.h"
#include "controller/store/runs.h"

static int print_runs(struct invocation *call, struct store *store, struct ids runs,
                      struct error *err)
{
    struct provenance provenance;
    size_t named = runs.count;

    if (study_narrow_runs(call, store, &runs, err) ||
        runs_describe(store, runs, false, &provenance, &call->arena, err))
        return -1;
    if (invocation_value(call, "where"))
        summary_say_selection(call->format, invocation_values(call, "where"), runs.count, named);
    summary_list_runs(call->format, &provenance);
    return EXIT_DONE;
}

static int list_runs(struct invocation *call, struct error *err)
{
    if (!invocation_with_runs(call, print_runs, err))
        return EXIT_DONE;
    /* Having no runs yet is no mistake, unless a database was named that is not there. */
    if (err->kind != ERROR_ABSENT || invocation_value(call, "db"))
        return -1;
    summary_list_runs(call->format, &(struct provenance){0});
    console_say("There are no runs yet; start with `iolab run`.");
    return EXIT_DONE;
}

const struct command runs_command = {
    .name = "runs",
    .settings = "format db",
    .lists = "where",
    .most_operands = SIZE_MAX,
    .defaults_to_all = true,
    .run = list_runs,
};
