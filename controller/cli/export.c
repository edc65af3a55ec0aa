#include "common/units.h"
#include "controller/cli/command.h"
#include "controller/output/text/console.h"
#include "controller/store/copy.h"

static int write_export(struct invocation *call, struct store *store, struct ids runs,
                        struct error *err)
{
    const char *path = invocation_output(call, "runs.iolab", err);

    if (!path || copy_export(store, runs, path, err))
        return -1;
    console_say("Wrote %zu run%s to %s.", runs.count, plural(runs.count), path);
    return EXIT_DONE;
}

const struct command export_command = {
    .name = "export",
    .settings = "db o output",
    .most_operands = SIZE_MAX,
    .with_runs = write_export,
};
