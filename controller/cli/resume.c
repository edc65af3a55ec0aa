#include "controller/cli/run.h"

static int resume(struct invocation *call, struct error *err)
{
    return run_perform(call, RUN_RESUME, err);
}

const struct command resume_command = {
    .name = "resume",
    .switches = "destroy-data wait",
    .settings = "format db lease more budget boot-timeout launch listen",
    .lists = GRANT_FLAGS,
    .most_operands = 1,
    .run = resume,
};
