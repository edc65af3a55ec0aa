#include "agent/grants.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent/config_file.h"
#include "agent/os/os.h"
#include "proto/bounds.h"
#include "proto/job_bounds.h"
#include "proto/program.h"
#include "proto/settings.h"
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

int grants_add_settings(Worker__Machine *machine, const char *glob, struct arena *arena,
                        struct error *err)
{
    if (!text_is_plain(glob) || strpbrk(glob, ", ") || !setting_glob_can_match(glob))
        return fail(err,
                    "--allow-setting %s matches no setting; give one glob for sysctl.*, mm.*, "
                    "queue.*, cpufreq.governor, cgroup.* or mkfs (which covers mount). A knob "
                    "needs --knob",
                    glob);
    *ARENA_PUSH(arena, machine->allowed_settings, machine->n_allowed_settings) =
        arena_strdup(arena, glob);
    return 0;
}

int grants_add_knob(Worker__Machine *machine, const char *argument, const char *base,
                    struct arena *arena, struct error *err)
{
    size_t length = strcspn(argument, "=/");
    char *name = arena_printf(arena, "knob.%.*s", (int)length, argument), *program;
    Iolab__Entry *knob = entry_find(machine->knobs, machine->n_knobs, name);
    struct stat about;

    if (argument[length] != '=' || !entry_name_is_valid(name))
        return fail(err, "--knob %s: write it as NAME=PROGRAM, with one word for a name", argument);
    program = config_file_path(base, argument + length + 1, arena);
    if (stat(program, &about) || !S_ISREG(about.st_mode) || access(program, X_OK))
        return fail(err, "--knob %s: there is no program at that path; give an executable file",
                    argument);
    if (!knob)
        knob = WIRE_ADD(arena, machine, knobs, &iolab__entry__descriptor);
    knob->name = name;
    knob->value = program;
    return 0;
}

/* Links are not resolved: some programs go by the name that they were called by. */
int grants_add_program(Worker__Machine *machine, const char *argument, const char *base,
                       struct arena *arena, struct error *err)
{
    Worker__Program *program = NULL;
    struct program_grant grant;

    if (program_read_grant(argument, &grant, arena, err) ||
        program_check_file(grant.path = config_file_path(base, grant.path, arena), err))
        return fail_at(err, "--allow-program %s", argument);
    for (size_t i = 0; i < machine->n_programs; i++)
        program = strcmp(machine->programs[i]->name, grant.name) ? program : machine->programs[i];
    if (!program)
        program = WIRE_ADD(arena, machine, programs, &worker__program__descriptor);
    program->name = grant.name;
    program->path = grant.path;
    return 0;
}
