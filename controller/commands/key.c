#include "controller/commands/command.h"

#include <stdio.h>

#include "controller/fleet/home.h"

static int print_key(struct invocation *call, struct error *err)
{
    struct keypair keys;
    json_t *rows;

    if (home_keys(&keys, err))
        return -1;
    if (call->format == FORMAT_TABLE) { /* bare, for --allow "$(iolab key)" */
        puts(key_format(&keys.public_key).text);
        return EXIT_DONE;
    }
    rows = json_pack("[{ss}]", "key", key_format(&keys.public_key).text);
    table_print(call->format, NULL, rows);
    json_decref(rows);
    return EXIT_DONE;
}

const struct command key_command = {.name = "key", .settings = "format", .run = print_key};
