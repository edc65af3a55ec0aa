/* The machines of a run: those that --on names, or agents of its own on what the plan names. */
#include "controller/commands/run.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "controller/output/console.h"
#include "proto/job.h"

static int check_size(const struct plan *plan, size_t machines, struct error *err)
{
    uint64_t trials = (uint64_t)plan->rounds * plan->case_count * machines;

    if (trials <= MAX_TRIALS)
        return 0;
    return fail(err,
                "the run would have %llu trials, and the limit is %d; lower repeat, or sweep less",
                (unsigned long long)trials, MAX_TRIALS);
}

static int choose_from_lab(struct run *run, struct error *err)
{
    static const char *const local_flags[] = {"local", "dir", "device"};
    struct invocation *call = run->call;
    struct words given = invocation_values(call, "on");
    struct text names = {0};
    struct machines all;

    for (size_t i = 0; i < COUNT_OF(local_flags); i++)
        if (invocation_value(call, local_flags[i]))
            return fail(err,
                        "--%s is for a run's own agents, and --on uses the lab's; drop one, and "
                        "choose among an agent's targets with --target",
                        local_flags[i]);
    for (size_t i = 0; i < given.count; i++)
        text_join(&names, ",", given.list[i]);
    given.list[0] = text_finish(&names, &call->arena);
    if (inventory_load(&all, &call->arena, err) ||
        inventory_select(&all, given.list[0], &run->machines, &call->arena, err))
        return -1;
    return check_size(&run->plan, run->machines.count, err);
}

static int grant(struct local_targets *targets, const char *path, struct arena *arena,
                 struct error *err)
{
    struct stat about;

    if (stat(path, &about) || !S_ISDIR(about.st_mode))
        return fail(err,
                    "the plan uses %s, which is not a directory here; make it, or override "
                    "it with --directory or --filename",
                    path);
    for (size_t i = 0; i < targets->directory_count; i++)
        if (!strcmp(targets->directories[i], path))
            return 0;
    *ARENA_PUSH(arena, targets->directories, targets->directory_count) = path;
    return 0;
}

/* A plan grants no device. */
static bool could_be_device(const char *path)
{
    struct stat about;

    return text_starts_with(path, "/dev/") && !text_starts_with(path, "/dev/shm/") &&
           (stat(path, &about) || !(S_ISDIR(about.st_mode) || S_ISREG(about.st_mode)));
}

static int grant_for_job(struct local_targets *targets, const Iolab__Job *job, struct arena *arena,
                         struct error *err)
{
    bool uses_directory = !job->filename;

    for (size_t i = 0; job->filename && i < job->filename->n_names; i++) {
        const char *name = job->filename->names[i], *slash = strrchr(name, '/');

        uses_directory |= name[0] != '/';
        if (name[0] == '/' && !could_be_device(name) &&
            grant(targets, arena_strndup(arena, name, MAX((size_t)(slash - name), 1)), arena, err))
            return -1;
    }
    for (size_t i = 0; job->target && i < job->target->n_names; i++)
        if (job->target->names[i][0] == '/' && !could_be_device(job->target->names[i]) &&
            grant(targets, job->target->names[i], arena, err))
            return -1;
    for (size_t i = 0; uses_directory && !job->target && i < job->directory->n_names; i++)
        if (grant(targets, arena_strdup(arena, job->directory->names[i]), arena, err))
            return -1;
    return 0;
}

static int grant_what_plan_names(struct run *run, struct local_targets *targets, const char *here,
                                 struct error *err)
{
    struct arena *arena = &run->call->arena;

    for (size_t i = 0; i < run->plan.case_count; i++) {
        Iolab__Case *which = plan_case_message(&run->plan.cases[i], NULL, arena, err);

        plan_anchor_directories(which, here, arena);
        for (size_t job = 0; job < which->n_jobs; job++)
            if (job_has_files(which->jobs[job]) &&
                grant_for_job(targets, which->jobs[job], arena, err))
                return -1;
    }
    return targets->directory_count ? 0 : grant(targets, here, arena, err);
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

static int start_own(struct run *run, struct dispatch_setup *setup, struct error *err)
{
    struct invocation *call = run->call;
    struct words directories = invocation_values(call, "dir");
    struct words devices = invocation_values(call, "device");
    struct local_targets targets = {directories.list, devices.list, directories.count,
                                    devices.count};
    char here[PATH_MAX];
    uint64_t count = 1;

    if (invocation_number(call, "local", 1, MAX_LOCAL_AGENTS, &count, err) ||
        check_size(&run->plan, (size_t)count, err))
        return -1;
    if (!directories.count) {
        if (!realpath(".", here))
            return fail(err, "cannot use the current directory: %s; give --dir", strerror(errno));
        setup->working_directory = arena_strdup(&call->arena, here);
        if (grant_what_plan_names(run, &targets, setup->working_directory, err))
            return -1;
    }
    note_idle_devices(&run->plan, devices);
    return local_start(&run->local, (size_t)count, &targets, &run->keys.public_key, &run->machines,
                       &call->arena, err);
}

int run_find_machines(struct run *run, struct dispatch_setup *setup, struct error *err)
{
    return invocation_value(run->call, "on") ? choose_from_lab(run, err)
                                             : start_own(run, setup, err);
}
