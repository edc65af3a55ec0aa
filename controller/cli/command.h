/* The subcommands. Each has a page in help/. */
#pragma once

#include "controller/cli/study.h"

enum exit_code {
    EXIT_DONE = 0,
    EXIT_REGRESSION = 1,
    EXIT_USAGE = 2, /* nothing ran */
    EXIT_INCOMPLETE = 3,
    EXIT_UNDECIDED = 4,
    EXIT_BISECT_SKIP = 125,
    EXIT_INTERRUPTED = 130,
};

struct command {
    const char *name;

    /* Its flags, parted by spaces: with no value, with one, and with one each time it is given. */
    const char *switches, *settings, *lists;
    bool takes_plan;      /* and so any plan option as a flag */
    size_t most_operands; /* words that are not flags */

    const char *own_format; /* a value of --format that only it has */
    bool defaults_to_all;   /* with no operand it means every run, and not the last */

    /*
     * It has one of these, by what it needs: its flags alone, the runs that the operands name, or a
     * study of those. Each returns an exit code; or -1, for bad input.
     */
    int (*run)(struct invocation *call, struct error *err);
    int (*with_runs)(struct invocation *call, struct store *store, struct ids runs,
                     struct error *err);
    int (*with_study)(struct study *study, struct error *err);
};

extern const struct command run_command, plan_command, options_command, key_command, agents_command,
    guest_command, bisect_command, runs_command, show_command, stalls_command, effects_command,
    compare_command, explain_command, history_command, sql_command, import_command, export_command,
    rerun_command, resume_command, stop_command, delete_command, label_command, report_command,
    profile_command;

/* argv[command_at] is the command's name. */
int invocation_parse(struct invocation *call, const struct command *command, int argc, char **argv,
                     int command_at, struct error *err);
