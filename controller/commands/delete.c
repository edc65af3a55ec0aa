#include "controller/commands/command.h"
#include "controller/output/console.h"
#include "controller/store/record.h"
#include "proto/units.h"

static int delete_chosen(struct invocation *call, struct store *store, const struct selection *runs,
                         struct error *err)
{
    (void)call;
    if (record_delete(store, runs->ids, err))
        return -1;
    console_say("Deleted %zu run%s.", runs->count, plural(runs->count));
    return EXIT_DONE;
}

static int delete_runs(struct invocation *call, struct error *err)
{
    if (!call->operands.count)
        return fail(err, "name the run to delete; `iolab runs` lists them");
    return invocation_with_runs(call, delete_chosen, err);
}

const struct command delete_command = {
    .name = "delete",
    .settings = "db",
    .most_operands = SIZE_MAX,
    .run = delete_runs,
};
