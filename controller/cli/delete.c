#include "common/units.h"
#include "controller/cli/command.h"
#include "controller/output/text/console.h"
#include "controller/store/record.h"

static int delete_chosen(struct invocation *call, struct store *store, struct ids runs,
                         struct error *err)
{
    (void)call;
    if (record_delete(store, runs, err))
        return -1;
    console_say("Deleted %zu run%s.", runs.count, plural(runs.count));
    if (store_shrink(store, err))
        console_say("note: the space will be used again, but the file has not shrunk: %s",
                    err->text);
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
