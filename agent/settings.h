/* The agent's command line, and the configuration files that it names. */
#pragma once

#include <stdbool.h>

#include "agent/worker/worker.pb-c.h"
#include "proto/address.h"
#include "proto/alloc.h"
#include "proto/keys.h"

enum errand {
    ERRAND_SERVE,
    ERRAND_PRINT_KEY,
    ERRAND_STOP,
    ERRAND_HELP,
    ERRAND_VERSION,
};

struct settings {
    enum errand errand;
    struct key *allowed;
    size_t allowed_count;
    Worker__Site *site; /* only its targets: writable directories first, and devices last */
    struct address listen;
    char *state;
    uint64_t lease;
    bool exit_with_stdin, daemon;
};

extern const char settings_help[];

int settings_parse(struct settings *settings, int argc, char **argv, struct arena *arena,
                   struct error *err);
