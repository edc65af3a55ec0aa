#include "controller/commands/command.h"
#include "controller/output/console.h"
#include "controller/store/copy.h"
#include "proto/units.h"

static int write_export(struct invocation *call, struct store *store, const struct selection *runs,
                        struct error *err)
{
    const char *path = invocation_output(call, "runs.iolab", err);

    if (!path || copy_export(store, runs->ids, path, err))
        return -1;
    console_say("Wrote %zu run%s to %s.", runs->count, plural(runs->count), path);
    return EXIT_DONE;
}

static int export_runs(struct invocation *call, struct error *err)
{
    return invocation_with_runs(call, write_export, err);
}

const struct command export_command = {
    .name = "export",
    .settings = "db o output",
    .most_operands = SIZE_MAX,
    .run = export_runs,
};
