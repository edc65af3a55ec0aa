#include "agent/grants.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "agent/config_file.h"
#include "agent/os/os.h"
#include "proto/bounds.h"
#include "proto/wire.h"

/* Writable directories come first, then read-only ones, then devices. */
static int rank_of(const Worker__Target *target)
{
    return target->device ? 2 : target->read_only;
}

int grants_add_target(Worker__Machine *machine, struct target_grant grant, struct arena *arena,
                      struct error *err)
{
    const char *flag = grant.flag, *argument = grant.argument, *path = argument;
    bool device = grant.device;
    size_t name_length = strcspn(argument, "=/"), at = machine->n_targets;
    Worker__Target *target = WIRE_ADD(arena, machine, targets, &worker__target__descriptor);
    char real[PATH_MAX];
    struct stat about;

    if (argument[name_length] == '=') {
        target->name = arena_strndup(arena, argument, name_length);
        path += name_length + 1;
        if (!name_length || name_length > MAX_NAME_BYTES || strchr(target->name, ':') ||
            !text_is_plain(target->name))
            return fail(err, "--%s %s: a target's name is short plain text with no ':'", flag,
                        argument);
    }
    target->given = config_file_path(grant.base, path, arena);
    if (!*path || !realpath(target->given, real) || stat(real, &about))
        return fail(err, "--%s %s: %s; name a %s that exists", flag, path,
                    strerror(*path ? errno : ENOENT), device ? "device" : "directory");
    if (device ? !os_is_disk(&about) : !S_ISDIR(about.st_mode))
        return fail(err, "--%s %s: it is not a %s; --dir takes directories, and --device disks",
                    flag, path, device ? "block device" : "directory");
    target->path = arena_strdup(arena, real);
    WIRE_SET(target, device, device);
    WIRE_SET(target, read_only, grant.read_only);
    for (; at && rank_of(machine->targets[at - 1]) > rank_of(target); at--)
        machine->targets[at] = machine->targets[at - 1];
    machine->targets[at] = target;
    return 0;
}

static bool name_is_taken(const Worker__Machine *machine, const Worker__Target *asker,
                          const char *name)
{
    for (size_t i = 0; i < machine->n_targets; i++)
        if (machine->targets[i] != asker && machine->targets[i]->name &&
            !strcmp(machine->targets[i]->name, name))
            return true;
    return false;
}

/*
 * A directory is named after its mount point, so that results from any directory of one filesystem
 * share a history.
 */
int grants_name_targets(Worker__Machine *machine, struct arena *arena, struct error *err)
{
    for (size_t i = 0; i < machine->n_targets; i++) {
        Worker__Target *target = machine->targets[i];

        if (!target->device)
            target->mount_point = os_find_mount(target->path, arena).point;
        if (!target->name) {
            char *point = target->device ? target->given : target->mount_point;

            target->name = name_is_taken(machine, target, point) ? target->path : point;
        }
        if (name_is_taken(machine, target, target->name))
            return fail(err, "two targets are called %s; tell them apart with NAME=", target->name);
    }
    return 0;
}
