#include "proto/settings.h"

#include <fnmatch.h>
#include <string.h>

static const char *const patterns[SETTING_UNKNOWN] = {
    [SETTING_SYSCTL] = "sysctl.*", [SETTING_MM] = "mm.*",
    [SETTING_QUEUE] = "queue.*",   [SETTING_GOVERNOR] = "cpufreq.governor",
    [SETTING_CGROUP] = "cgroup.*", [SETTING_MKFS] = "mkfs",
    [SETTING_MOUNT] = "mount",     [SETTING_KNOB] = "knob.*",
};

enum setting_kind setting_kind_of(const char *name)
{
    enum setting_kind kind = 0;

    while (kind < SETTING_UNKNOWN && fnmatch(patterns[kind], name, 0))
        kind++;
    return kind;
}

bool setting_glob_can_match(const char *glob)
{
    size_t fixed = strcspn(glob, "*?[");

    for (enum setting_kind kind = 0; kind < SETTING_KNOB; kind++)
        if (!fnmatch(patterns[kind], glob, 0) ||
            (glob[fixed] && !strncmp(patterns[kind], glob, fixed)))
            return true;
    return false;
}

Iolab__Entry *entry_find(Iolab__Entry *const *list, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (!strcmp(list[i]->name, name))
            return list[i];
    return NULL;
}
