/* What the agent's owner allows trials to use. No controller or plan can add to it. */
#pragma once

#include <stdbool.h>

#include "agent/worker/worker.pb-c.h"
#include "common/alloc.h"

struct target_grant {
    const char *flag, *argument; /* such as "dir" and "ssd=/mnt/ssd" */
    const char *base;            /* as for config_file_path */
    bool device, read_only;
};

/* Fails unless the directory or device exists. */
int grants_add_target(Worker__Machine *machine, struct target_grant grant, struct arena *arena,
                      struct error *err);

/* After the last of those: names each target that was given no name, and refuses duplicates. */
int grants_name_targets(Worker__Machine *machine, struct arena *arena, struct error *err);

/* Fails if the glob could match no setting. */
int grants_add_settings(Worker__Machine *machine, const char *glob, struct arena *arena,
                        struct error *err);

/* `argument` is NAME=PROGRAM, and `base` is as for config_file_path. */
int grants_add_knob(Worker__Machine *machine, const char *argument, const char *base,
                    struct arena *arena, struct error *err);

/* `argument` is [NAME=]PATH. It replaces an earlier grant of that name. */
int grants_add_program(Worker__Machine *machine, const char *argument, const char *base,
                       struct arena *arena, struct error *err);
