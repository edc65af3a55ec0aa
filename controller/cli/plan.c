#include "controller/cli/command.h"

#include "controller/output/text/summary.h"
#include "controller/plan/builtin.h"
#include "controller/plan/design.h"

static void list_builtins(struct invocation *call)
{
    struct table table = {.format = call->format};
    struct builtin builtin;

    for (size_t i = 0; builtin_at(i, &builtin, &call->arena); i++)
        table_add(&table, CELLS(cell_text("plan", "plan", builtin.name),
                                cell_text("summary", "what it asks", builtin.summary)));
    table_end(&table);
}

static int check_plan(struct invocation *call, struct error *err)
{
    struct run run = {0};
    struct plan plan;
    int status;

    if (!call->plan.source && !call->plan.flag_count && !call->plan.program.count) {
        list_builtins(call);
        return EXIT_DONE;
    }
    status = invocation_load_plan(call, &plan, err);
    if (!status && invocation_value(call, "text")) {
        prose_verbatim(plan.text);
    } else if (!status) {
        design_describe(&plan, &run, &call->arena);
        summary_list_cases(call->format, &run);
    }
    plan_free(&plan);
    return status;
}

const struct command plan_command = {
    .name = "plan",
    .switches = "text",
    .settings = "format",
    .takes_plan = true,
    .most_operands = 1,
    .run = check_plan,
};
