/* The machines of a run: those that --on names, or agents of its own on what the plan names. */
#include "controller/cli/run.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/files.h"
#include "controller/cli/run_programs.h"
#include "controller/output/text/console.h"
#include "controller/output/text/sentences.h"
#include "controller/plan/job_name.h"
#include "controller/run/boots.h"
#include "proto/job.h"

static int check_size(const struct running *own, size_t machines, struct error *err)
{
    uint64_t trials =
        ((uint64_t)own->run.rounds + own->more_rounds) * own->plan.case_count * machines;

    /* A run that is only resumed has passed this, and may have had fewer cases in some rounds. */
    if (trials <= MAX_TRIALS || (own->run.id && !own->more_rounds))
        return 0;
    return fail(err, "the run would have %llu trials, and the limit is %d; lower %s, or sweep less",
                (unsigned long long)trials, MAX_TRIALS, own->more_rounds ? "--more" : "repeat");
}

static int choose_from_lab(struct running *own, struct words given, struct error *err)
{
    static const char *const local_flags[] = {"local", "dir", "device"};
    struct invocation *call = own->call;
    struct placement *placement = &own->run.placement;
    struct machines all;

    for (size_t i = 0; i < COUNT_OF(local_flags); i++)
        if (invocation_value(call, local_flags[i]))
            return fail(err,
                        "--%s is for a run's own agents, and --on uses the lab's; drop one, and "
                        "choose among an agent's targets with --target",
                        local_flags[i]);
    for (size_t i = 0; i < call->flag_count; i++)
        if (words_contain(GRANT_FLAGS, call->flags[i].name))
            return fail(err,
                        "--%s is for a run's own agents, and only its owner can grant that to one "
                        "of the lab's; give it to iolab-agent there, or to `iolab agents deploy`",
                        call->flags[i].name);
    if (inventory_load(&all, &call->arena, err))
        return -1;
    /* Stored names are the machines' own, although one may since have become a tag too. */
    for (size_t i = 0; !invocation_value(call, "on") && i < all.count; i++)
        all.list[i].tag_count = 0;
    if (inventory_select(&all, spell_list(given, ",", &call->arena), &own->machines, &call->arena,
                         err))
        return -1;
    *placement = (struct placement){.is_known = true};
    FOR_EACH (machine, own->machines)
        *ARENA_PUSH(&call->arena, placement->on.list, placement->on.count) = machine->name;
    return check_size(own, own->machines.count, err);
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
    const char *format = job->filename_format;
    bool uses_directory = !job->filename && !(format && *format == '/');

    if (format && *format == '/' &&
        grant(targets,
              arena_strndup(arena, format, MAX((size_t)(strrchr(format, '/') - format), 1)), arena,
              err))
        return -1;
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

static int grant_what_plan_names(const struct plan *plan, struct local_targets *targets,
                                 const char *here, struct arena *arena, struct error *err)
{
    for (size_t i = 0; i < plan->case_count; i++) {
        Iolab__Case *which = plan_case_message(&plan->cases[i], NULL, arena, err);

        plan_anchor_directories(which, here, arena);
        for (size_t job = 0; job < which->n_jobs; job++)
            if (job_uses_target(which->jobs[job]) &&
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

static struct words given_or(struct invocation *call, const char *flag, struct words stored)
{
    return invocation_value(call, flag) ? invocation_values(call, flag) : stored;
}

/* None is taken from a stored run, which can come from anyone, but for programs that are sealed. */
static struct words grants_given(struct invocation *call, struct words programs)
{
    struct words grants = {0};

    for (size_t i = 0; i < call->flag_count; i++)
        if (words_contain(GRANT_FLAGS, call->flags[i].name) &&
            strcmp(call->flags[i].name, "allow-program") != 0)
            *ARENA_PUSH(&call->arena, grants.list, grants.count) =
                arena_printf(&call->arena, "--%s=%s", call->flags[i].name, call->flags[i].value);
    FOR_EACH (program, programs)
        *ARENA_PUSH(&call->arena, grants.list, grants.count) =
            arena_printf(&call->arena, "--allow-program=%s", *program);
    return grants;
}

static int start_own(struct running *own, struct error *err)
{
    struct invocation *call = own->call;
    struct placement *placement = &own->run.placement;
    struct words directories = given_or(call, "dir", placement->directories);
    struct words devices = given_or(call, "device", placement->devices);
    struct local_targets targets = {directories.list, devices.list, directories.count,
                                    .device_count = devices.count};
    const struct placement before = *placement;
    const char *then = placement->here;
    uint64_t count = MIN(MAX(placement->local_count, 1), MAX_LOCAL_AGENTS);
    char here[PATH_MAX];

    if (invocation_number(call, "local", 1, MAX_LOCAL_AGENTS, &count, err) ||
        check_size(own, (size_t)count, err))
        return -1;
    *placement = (struct placement){true, .local_count = (unsigned)count,
                                    .directories = from_the_root(directories, &call->arena),
                                    .devices = from_the_root(devices, &call->arena)};
    if (!directories.count) {
        if (!realpath(then ? then : ".", here))
            return fail(err, "cannot use %s: %s; give --dir", then ? then : "the current directory",
                        strerror(errno));
        placement->here = arena_strdup(&call->arena, here);
        if (grant_what_plan_names(&own->plan, &targets, placement->here, &call->arena, err))
            return -1;
    }
    if (run_grant_programs(own, &before, err))
        return -1;
    targets.grants = grants_given(call, placement->programs);
    note_idle_devices(&own->plan, devices);
    return local_start(&own->local, (size_t)count, &targets, &own->keys.public_key, &own->machines,
                       &call->arena, err);
}

/* A repeated run goes where it went before, except as the command line says. */
int run_find_machines(struct running *own, struct error *err)
{
    struct invocation *call = own->call;
    bool is_local = invocation_value(call, "local") || invocation_value(call, "dir") ||
                    invocation_value(call, "device");
    struct words on = given_or(call, "on", is_local ? (struct words){0} : own->run.placement.on);

    if (invocation_value(call, "guest") ||
        (own->run.placement.guest.count && !on.count && !invocation_value(call, "local")))
        return check_size(own, 1, err) ? -1 : run_open_guest(own, err);
    if (run_refuse_guest_flags(call, err))
        return -1;
    if (own->mode != RUN_NEW && !own->run.placement.is_known && !is_local && !on.count)
        return fail(err, "run %s was imported; repeat it here with `iolab rerun` and --on or --dir",
                    own->run.number);
    if (on.count ? choose_from_lab(own, on, err) : start_own(own, err))
        return -1;
    return boots_check(&own->plan, &own->machines, err);
}
