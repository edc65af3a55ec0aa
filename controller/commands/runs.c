#include "controller/commands/command.h"

#include "controller/answers/findings.h"
#include "controller/output/console.h"

static const struct column columns[] = {
    {.key = "run_id", .title = "run"},
    {.key = "started_at", .title = "started (UTC)", .unit = UNIT_DATE},
    {.key = "plan", .title = "plan"},
    {.key = "status", .title = "status"},
    {.key = "machines", .title = "machines"},
    {.key = "trials", .title = "trials"},
    {.key = "ok", .title = "ok"},
    {.key = "labels", .title = "labels"},
    {0},
};

static int print_runs(struct invocation *call, struct store *store, const struct selection *runs,
                      struct error *err)
{
    struct table table = {.format = call->format, .columns = columns};

    return findings_print_query(store, "describe_runs", runs->ids, &table, err);
}

static int list_runs(struct invocation *call, struct error *err)
{
    if (!call->operands.count)
        *ARENA_PUSH(&call->arena, call->operands.list, call->operands.count) = "all";
    if (!invocation_with_runs(call, print_runs, err))
        return EXIT_DONE;
    /* Having no runs yet is no mistake, unless a database was named that is not there. */
    if (err->kind != ERROR_ABSENT || invocation_value(call, "db"))
        return -1;
    table_end(&(struct table){.format = call->format, .columns = columns});
    console_say("There are no runs yet; start with `iolab run`.");
    return EXIT_DONE;
}

const struct command runs_command = {
    .name = "runs",
    .settings = "format db",
    .most_operands = SIZE_MAX,
    .run = list_runs,
};
