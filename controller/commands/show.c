#include "controller/commands/command.h"

#include "controller/answers/findings.h"

static int print_runs(struct invocation *call, struct store *store, const struct selection *runs,
                      struct error *err)
{
    return findings_print(store, runs->ids, call->format, false, err);
}

static int show(struct invocation *call, struct error *err)
{
    return invocation_with_runs(call, print_runs, err);
}

const struct command show_command = {
    .name = "show",
    .settings = "format db",
    .most_operands = SIZE_MAX,
    .run = show,
};
