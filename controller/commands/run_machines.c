/* The machines of a run: those that --on names, or agents of its own on what the plan names. */
#include "controller/commands/run.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "controller/output/console.h"
#include "controller/plan/job_name.h"
#include "proto/files.h"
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

static int choose_from_lab(struct run *run, bool is_recalled, struct error *err)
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
    if (inventory_load(&all, &call->arena, err))
        return -1;
    /* Stored names are the machines' own, although one may since have become a tag too. */
    for (size_t i = 0; is_recalled && i < all.count; i++)
        all.list[i].tag_count = 0;
    if (inventory_select(&all, given.list[0], &run->machines, &call->arena, err))
        return -1;
    run->setting = json_pack("{s[]}", "on");
    for (size_t i = 0; i < run->machines.count; i++)
        json_array_append_new(json_object_get(run->setting, "on"),
                              json_string(run->machines.list[i].name));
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
static int grant_for_job(struct local_targets *targets, const Iolab__Job *job, struct arena *arena,
                         struct error *err)
{
    bool uses_directory = !job->filename;

    for (size_t i = 0; job->filename && i < job->filename->n_names; i++) {
        const char *name = job->filename->names[i], *slash = strrchr(name, '/');

        uses_directory |= name[0] != '/';
        if (name[0] == '/' && !path_is_device(name) &&
            grant(targets, arena_strndup(arena, name, MAX((size_t)(slash - name), 1)), arena, err))
            return -1;
    }
    for (size_t i = 0; job->target && i < job->target->n_names; i++)
        if (job->target->names[i][0] == '/' && !path_is_device(job->target->names[i]) &&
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

/* Each is [NAME=]PATH. */
static json_t *from_the_root(struct words targets, struct arena *arena)
{
    json_t *list = json_array();

    for (size_t i = 0; i < targets.count; i++) {
        size_t name = strcspn(targets.list[i], "=/");
        int prefix = targets.list[i][name] == '=' ? (int)name + 1 : 0;
        char *path = file_absolute(targets.list[i] + prefix);

        json_array_append_new(
            list, row_string(arena_printf(arena, "%.*s%s", prefix, targets.list[i], path)));
        free(path);
    }
    return list;
}

static int start_own(struct run *run, struct dispatch_setup *setup, struct error *err)
{
    struct invocation *call = run->call;
    struct words directories = invocation_values(call, "dir");
    struct words devices = invocation_values(call, "device");
    struct local_targets targets = {directories.list, devices.list, directories.count,
                                    devices.count};
    const char *then = row_text(json_object_get(run->precedent, "setting"), "here");
    char here[PATH_MAX];
    uint64_t count = 1;

    if (invocation_number(call, "local", 1, MAX_LOCAL_AGENTS, &count, err) ||
        check_size(&run->plan, (size_t)count, err))
        return -1;
    if (!directories.count) {
        if (!realpath(*then ? then : ".", here))
            return fail(err, "cannot use %s: %s; give --dir",
                        *then ? then : "the current directory", strerror(errno));
        setup->working_directory = arena_strdup(&call->arena, here);
        if (grant_what_plan_names(run, &targets, setup->working_directory, err))
            return -1;
    }
    run->setting = json_pack("{s[o] so so so*}", "local", json_sprintf("%u", (unsigned)count),
                             "dir", from_the_root(directories, &call->arena), "device",
                             from_the_root(devices, &call->arena), "here",
                             directories.count ? NULL : row_string(here));
    note_idle_devices(&run->plan, devices);
    return local_start(&run->local, (size_t)count, &targets, &run->keys.public_key, &run->machines,
                       &call->arena, err);
}

static void take_flags_from(struct invocation *call, const json_t *setting, const char *flag)
{
    const json_t *values = invocation_value(call, flag) ? NULL : json_object_get(setting, flag);

    for (size_t i = 0; i < json_array_size(values); i++)
        if (json_is_string(json_array_get(values, i)))
            *ARENA_PUSH(&call->arena, call->flags, call->flag_count) =
                (struct plan_flag){flag, json_string_value(json_array_get(values, i)), false};
}

/* A repeated run goes where it went before, except as the command line says. */
static int recall_place(struct run *run, struct error *err)
{
    const json_t *setting = json_object_get(run->precedent, "setting");
    struct invocation *call = run->call;
    bool is_local = invocation_value(call, "local") || invocation_value(call, "dir") ||
                    invocation_value(call, "device");

    if (invocation_value(call, "on"))
        return 0;
    if (!is_local && !json_is_object(setting))
        return fail(err,
                    "run %lld was imported; repeat it here with `iolab rerun` and --on or --dir",
                    (long long)row_integer(run->precedent, "id"));
    if (!is_local)
        take_flags_from(call, setting, "on");
    take_flags_from(call, setting, "local");
    take_flags_from(call, setting, "dir");
    take_flags_from(call, setting, "device");
    return 0;
}

int run_find_machines(struct run *run, struct dispatch_setup *setup, struct error *err)
{
    bool is_recalled = !invocation_value(run->call, "on");

    if (run->precedent && recall_place(run, err))
        return -1;
    return invocation_value(run->call, "on") ? choose_from_lab(run, is_recalled, err)
                                             : start_own(run, setup, err);
}
