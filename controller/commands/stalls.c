#include "controller/commands/command.h"

#include "controller/answers/findings.h"
#include "controller/answers/provenance.h"

static int print_stalls(struct invocation *call, struct store *store, const struct selection *runs,
                        struct error *err)
{
    if (provenance_begin(call, store, runs->ids, err) ||
        findings_print_stalls(store, runs->ids, call->format, SIZE_MAX, err))
        return -1;
    return provenance_end(call, store, runs->ids, err);
}

static int stalls(struct invocation *call, struct error *err)
{
    return invocation_with_runs(call, print_stalls, err);
}

const struct command stalls_command = {
    .name = "stalls",
    .settings = "format db",
    .most_operands = SIZE_MAX,
    .run = stalls,
};
