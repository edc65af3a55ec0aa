#include "controller/cli/command.h"

#include <stdio.h>

#include "controller/fleet/home.h"

static int print_key(struct invocation *call, struct error *err)
{
    struct table table = {.format = call->format};
    struct keypair keys;

    if (home_keys(&keys, err))
        return -1;
    if (call->format == default_format) /* bare, for --allow "$(iolab key)" */
        puts(key_format(&keys.public_key).text);
    else
        table_add(&table, CELLS(cell_text("key", "key", key_format(&keys.public_key).text)));
    table_end(&table);
    return EXIT_DONE;
}

const struct command key_command = {.name = "key", .settings = "format", .run = print_key};
