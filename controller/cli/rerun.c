#include "controller/cli/guest_flags.h"
#include "controller/cli/run.h"

static int rerun(struct invocation *call, struct error *err)
{
    return run_perform(call, RUN_AGAIN, err);
}

const struct command rerun_command = {
    .name = "rerun",
    .switches = "dry-run destroy-data wait guest",
    .settings = "format db seed local lease boot-timeout launch count listen " GUEST_SETTINGS,
    .lists = "on label dir device " GRANT_FLAGS " " GUEST_LISTS,
    .most_operands = 1,
    .run = rerun,
};
