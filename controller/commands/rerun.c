#include "controller/commands/run.h"

static int rerun(struct invocation *call, struct error *err)
{
    return run_again(call, false, err);
}

const struct command rerun_command = {
    .name = "rerun",
    .switches = "dry-run destroy-data",
    .settings = "format db seed local",
    .lists = "on label dir device",
    .most_operands = 1,
    .run = rerun,
};
