#include "controller/commands/command.h"

#include "controller/plan/builtin.h"
#include "controller/plan/params.h"
#include "proto/units.h"

static const struct column builtin_columns[] = {
    {.key = "plan", .title = "plan"},
    {.key = "summary", .title = "what it asks"},
    {0},
};

static const struct column case_columns[] = {
    {.key = "case_number", .title = "case"},
    {.key = "levels", .unit = UNIT_LEVELS},
    {.key = "job", .title = "job"},
    {.key = "options", .title = "options"},
    {0},
};

static void list_builtins(struct invocation *call)
{
    struct table table = {.format = call->format, .columns = builtin_columns};
    struct builtin builtin;

    for (size_t i = 0; builtin_at(i, &builtin, &call->arena); i++)
        table_add_new(&table,
                      json_pack("{ssss}", "plan", builtin.name, "summary", builtin.summary));
    table_end(&table);
}

static json_t *describe(const struct plan *plan, size_t index, const struct plan_job *job,
                        bool for_people)
{
    const struct plan_case *which = &plan->cases[index];
    json_t *levels = params_levels(plan, which, job), *row;
    struct arena arena = {0};

    row = json_pack("{sIsssssssososs sI}", "case_number", (json_int_t)index + 1, "job", job->name,
                    "variant", job->variant, "case_key", which->key, "levels", levels, "params",
                    params_effective(job), "options",
                    params_summary(job, for_people ? levels : NULL, &arena), "rounds",
                    (json_int_t)plan->rounds);
    arena_free(&arena);
    return row;
}

static void list_cases(enum format format, const struct plan *plan)
{
    struct table table = {.format = format, .columns = case_columns};

    for (size_t i = 0; i < plan->case_count; i++)
        for (size_t job = 0; job < plan->cases[i].job_count; job++)
            table_add_new(
                &table, describe(plan, i, &plan->cases[i].jobs[job], format_is_for_people(format)));
    table_end(&table);
    table_say(format, "\n%s: %zu case%s, %u round%s, schedule=%s.", plan->name, plan->case_count,
              plural(plan->case_count), plan->rounds, plural(plan->rounds),
              schedule_name(plan->schedule));
}

static int check_plan(struct invocation *call, struct error *err)
{
    struct plan plan;
    int status;

    if (!call->plan.source && !call->plan.flag_count) {
        list_builtins(call);
        return EXIT_DONE;
    }
    status = invocation_load_plan(call, &plan, err);
    if (!status && invocation_value(call, "text"))
        table_say_lines(plan.text);
    else if (!status)
        list_cases(call->format, &plan);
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
