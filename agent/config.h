/* The agent's command line, and the configuration files that it names. */
#pragma once

#include <stdbool.h>

#include "agent/worker/worker.pb-c.h"
#include "common/alloc.h"
#include "proto/address.h"
#include "proto/keys.h"

enum action {
    ACTION_SERVE,
    ACTION_PRINT_KEY,
    ACTION_STOP,
    ACTION_RESTORE,
    ACTION_HELP,
    ACTION_VERSION,
};

struct config {
    enum action action;
    struct key *allowed;
    size_t allowed_count;
    /* Its grants. Of the targets, writable directories come first, and devices last. */
    Worker__Machine *machine;
    struct address address; /* to listen on, or to dial */
    bool listens, dials;    /* as it was told to */
    const char *token_file;
    struct keypair *token; /* which admits it to one run; or NULL */
    char *state;
    uint64_t lease;
    bool exit_with_stdin, daemon;
};

extern const char config_help[];

/* Call it once: it uses getopt_long, and may replace the pointers in argv. */
int config_parse(struct config *config, int argc, char **argv, struct arena *arena,
                 struct error *err);
