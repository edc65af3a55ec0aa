/* What a run's own agents are granted: the targets and settings of its flags, or of its plan. */
#include "controller/cli/run.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/files.h"
#include "controller/cli/run_programs.h"
#include "controller/output/text/console.h"
#include "controller/plan/job_name.h"
#include "proto/job.h"

static int grant(struct words *directories, const char *path, struct arena *arena,
                 struct error *err)
{
    struct stat about;

    if (stat(path, &about) || !S_ISDIR(about.st_mode))
        return fail(err,
                    "the plan uses %s, which is not a directory here; make it, or override "
                    "it with --directory or --filename",
                    path);
    if (names_find(directories->list, directories->count, path) < 0)
        *ARENA_PUSH(arena, directories->list, directories->count) = path;
    return 0;
}

/* A plan grants no device. */
static int grant_for_job(struct words *directories, const Iolab__Job *job, struct arena *arena,
                         struct error *err)
{
    const char *format = job->filename_format;
    bool uses_directory = !job->filename && !(format && *format == '/');

    if (format && *format == '/' &&
        grant(directories,
              arena_strndup(arena, format, MAX((size_t)(strrchr(format, '/') - format), 1)), arena,
              err))
        return -1;
    for (size_t i = 0; job->filename && i < job->filename->n_names; i++) {
        const char *name = job->filename->names[i], *slash = strrchr(name, '/');

        uses_directory |= name[0] != '/';
        if (name[0] == '/' && !path_is_device(name) &&
            grant(directories, arena_strndup(arena, name, MAX((size_t)(slash - name), 1)), arena,
                  err))
            return -1;
    }
    for (size_t i = 0; job->target && i < job->target->n_names; i++)
        if (job->target->names[i][0] == '/' && !path_is_device(job->target->names[i]) &&
            grant(directories, job->target->names[i], arena, err))
            return -1;
    for (size_t i = 0; uses_directory && !job->target && i < job->directory->n_names; i++)
        if (grant(directories, arena_strdup(arena, job->directory->names[i]), arena, err))
            return -1;
    return 0;
}

static int grant_what_plan_names(const struct plan *plan, struct words *directories,
                                 const char *here, struct arena *arena, struct error *err)
{
    for (size_t i = 0; i < plan->case_count; i++) {
        Iolab__Case *which = plan_case_message(&plan->cases[i], NULL, arena, err);

        plan_anchor_directories(which, here, arena);
        for (size_t job = 0; job < which->n_jobs; job++)
            if (job_uses_target(which->jobs[job]) &&
                grant_for_job(directories, which->jobs[job], arena, err))
                return -1;
    }
    return directories->count ? 0 : grant(directories, here, arena, err);
}

static void note_idle_devices(const struct plan *plan, struct words devices)
{
    for (size_t i = 0; i < plan->case_count; i++)
        for (size_t job = 0; job < plan->cases[i].job_count; job++)
            if (plan_job_value(&plan->cases[i].jobs[job], "target") ||
                plan_job_value(&plan->cases[i].jobs[job], "filename"))
                return;
    if (devices.count)
        console_say("note: no job names a device, so --device has no effect; add --target=%.*s",
                    (int)strcspn(devices.list[0], "="), devices.list[0]);
}

/* Each is [NAME=]PATH. */
static struct words from_the_root(struct words targets, struct arena *arena)
{
    struct words absolute = {0};

    FOR_EACH (target, targets) {
        size_t name = strcspn(*target, "=/");
        int prefix = (*target)[name] == '=' ? (int)name + 1 : 0;
        char *path = file_absolute(*target + prefix);

        *ARENA_PUSH(arena, absolute.list, absolute.count) =
            arena_printf(arena, "%.*s%s", prefix, *target, path);
        free(path);
    }
    return absolute;
}

static void add_flags(struct words *flags, const char *name, struct words values,
                      struct arena *arena)
{
    FOR_EACH (value, values)
        *ARENA_PUSH(arena, flags->list, flags->count) =
            arena_printf(arena, "--%s=%s", name, *value);
}

static int use_plans_directories(struct running *own, const char *then, struct words *directories,
                                 struct error *err)
{
    struct arena *arena = &own->call->arena;
    char here[PATH_MAX];

    if (!realpath(then ? then : ".", here))
        return fail(err, "cannot use %s: %s; give --dir", then ? then : "the current directory",
                    strerror(errno));
    own->run.placement.here = arena_strdup(arena, here);
    return grant_what_plan_names(&own->plan, directories, own->run.placement.here, arena, err);
}

/* No setting is granted by a stored run, which can come from anyone. */
int run_grant_targets(struct running *own, const struct placement *before, struct words *flags,
                      struct error *err)
{
    struct invocation *call = own->call;
    struct arena *arena = &call->arena;
    struct placement *placement = &own->run.placement;
    struct words directories = invocation_values_or(call, "dir", before->directories);
    struct words devices = invocation_values_or(call, "device", before->devices);

    placement->directories = from_the_root(directories, arena);
    placement->devices = from_the_root(devices, arena);
    if ((!directories.count && use_plans_directories(own, before->here, &directories, err)) ||
        run_grant_programs(own, before, err))
        return -1;
    note_idle_devices(&own->plan, devices);
    /* A launched agent need not start in this directory. */
    add_flags(flags, "dir", placement->launched ? from_the_root(directories, arena) : directories,
              arena);
    add_flags(flags, "device", placement->launched ? placement->devices : devices, arena);
    add_flags(flags, "allow-setting", invocation_values(call, "allow-setting"), arena);
    add_flags(flags, "knob",
              placement->launched ? from_the_root(invocation_values(call, "knob"), arena)
                                  : invocation_values(call, "knob"),
              arena);
    add_flags(flags, "allow-program", placement->programs, arena);
    return 0;
}
