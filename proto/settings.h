/* The names of the machine's settings, which a job carries in `settings`. */
#pragma once

#include <stdbool.h>

#include "proto/iolab.pb-c.h"

enum setting_kind {
    SETTING_SYSCTL,
    SETTING_MM,
    SETTING_QUEUE,
    SETTING_GOVERNOR,
    SETTING_CGROUP,
    SETTING_MKFS,
    SETTING_MOUNT,
    SETTING_KNOB,
    SETTING_UNKNOWN,
};

enum setting_kind setting_kind_of(const char *name);

/* For --allow-setting, which does not grant knobs. */
bool setting_glob_can_match(const char *glob);

/* NULL if there is none of that name. */
Iolab__Entry *entry_find(Iolab__Entry *const *list, size_t count, const char *name);
