#include "controller/cli/command.h"

#include "controller/analysis/timing.h"
#include "controller/output/text/summary.h"
#include "controller/store/details.h"
#include "controller/store/runs.h"

static int print_stalls(struct invocation *call, struct store *store, struct ids runs,
                        struct error *err)
{
    struct provenance provenance;
    struct stalls stalls;
    bool has_imports = false;

    if (runs_describe(store, runs, call->format->is_markdown, &provenance, &call->arena, err) ||
        details_stalls(store, runs, &stalls, &call->arena, err))
        return -1;
    FOR_EACH (one, provenance.runs)
        has_imports |= one->run.tool != TOOL_IOLAB;
    timing_settle_stalls(&stalls);
    summary_begin_markdown(call->format, &provenance);
    summary_print_stalls(call->format, stalls, SIZE_MAX, has_imports);
    summary_end_markdown(call->format, &provenance, call->command_line);
    return EXIT_DONE;
}

const struct command stalls_command = {
    .name = "stalls",
    .settings = "format db",
    .most_operands = SIZE_MAX,
    .with_runs = print_stalls,
};
