#include "agent/worker/check/preflight.h"

#include "agent/os/os.h"
#include "agent/worker/check/check.h"
#include "agent/worker/check/notes.h"
#include "agent/worker/check/space.h"
#include "agent/worker/facts.h"
#include "agent/worker/files/targets.h"
#include "agent/worker/program/granted.h"
#include "agent/worker/settings/precheck.h"
#include "proto/bounds.h"
#include "proto/job_rules.h"
#include "proto/wire.h"

struct preflight {
    struct arena *arena;
    struct policy policy;
    struct space space;
    struct notes notes;
    struct precheck settings;
    const Iolab__Case *workload; /* the current case */
    Iolab__Opened *opened;
};

static uint64_t left_by_chain(void *context, const struct file *file)
{
    const struct preflight *preflight = context;

    return space_left_by_chain(&preflight->space, file, preflight->workload->chain);
}

static uint64_t capped_sum(uint64_t total, double more)
{
    return (uint64_t)MIN((double)total + more, (double)MAX_SIZE);
}

/* At most: up by doubling, down by halving, and once more if that is what is measured. */
static uint64_t search_time(const Iolab__Job *job)
{
    uint64_t windows = 1 + !job->runtime;

    for (unsigned depth = 1; depth < job_depth(job); depth *= 2)
        windows += 2;
    return job->latency_target ? windows * job->latency_window : 0;
}

static void estimate(const struct layout *layout, Iolab__Assessment *cost)
{
    bool bounded = true;

    for (size_t i = 0; i < layout->thread_count; i++) {
        const Iolab__Job *job = layout->workload->jobs[layout->threads[i].job_index];
        uint64_t limit = job->runtime + job->ramp_time + search_time(job) +
                         (job->startdelay ? job->startdelay->high : 0);
        double bytes = job->time_based || job->latency_target || job->create_only
                           ? 0
                           : (double)layout_total_bytes(&layout->threads[i], job);
        double read_share = job_percent(job, DIR_READ) / 100.0,
               write_share = job_percent(job, DIR_WRITE) / 100.0;

        if (job->number_ios)
            bytes = MIN(bytes, (double)job->number_ios * (double)job->loops *
                                   (double)job_all_block_sizes(job).most);
        WIRE_SET(cost, read_bytes, capped_sum(cost->read_bytes, bytes * read_share));
        WIRE_SET(cost, write_bytes, capped_sum(cost->write_bytes, bytes * write_share));
        bounded &= job->runtime > 0 || job->latency_target;
        if (limit > cost->time_limit || (limit == cost->time_limit && job->time_based)) {
            cost->time_limit = limit;
            WIRE_SET(cost, time_based,
                     job->time_based && !job->steadystate && !job->latency_target);
        }
    }
    cost->has_time_limit = bounded;
    cost->time_based &= bounded;
    for (size_t i = 0; i < layout->file_count; i++) {
        const struct file *file = layout->files[i];
        const Iolab__Job *maker = layout->workload->jobs[file->first_job];

        if (file->kind == FILE_OWN && maker->unlink && job_prefills(maker))
            WIRE_SET(cost, create_bytes,
                     capped_sum(cost->create_bytes, (double)(file->size - file->inherited_size)));
    }
}

/*
 * A filesystem that is yet to be made cannot be asked anything, and a setting may give the kernel
 * what it now lacks. Both are left to the check that each trial makes.
 */
static int check_case(struct preflight *preflight, bool destroy_data, struct layout *layout,
                      struct error *err)
{
    struct precheck *settings = &preflight->settings;

    if (case_validate(preflight->workload, err) ||
        precheck_begin(settings, preflight->workload, destroy_data, err) ||
        layout_build(layout, &preflight->policy, preflight->workload, left_by_chain, preflight,
                     err) ||
        precheck_check(settings, layout, err))
        return -1;
    if (precheck_makes_filesystem(settings))
        return 0;
    if ((check_layout(layout, destroy_data, err) &&
         !(err->kind == ERROR_UNSUPPORTED && precheck_changes_kernel(settings))) ||
        space_claim(&preflight->space, layout, err))
        return -1;
    notes_of_case(&preflight->notes, layout);
    return 0;
}

static void assess(struct preflight *preflight, bool destroy_data, Iolab__Assessment *assessment)
{
    uint64_t claimed = preflight->space.lasting_bytes;
    struct arena case_arena = {0};
    struct layout layout;
    struct error err;
    int status;

    preflight->policy.arena = &case_arena;
    status = check_case(preflight, destroy_data, &layout, &err);
    if (status) {
        WIRE_SET(assessment, status, wire_status_of(&err));
        assessment->has_transient = assessment->transient = err.kind == ERROR_BUSY;
        assessment->error = arena_strdup(preflight->arena, err.text);
    } else {
        WIRE_SET(assessment, status, IOLAB__STATUS__STATUS_OK);
        WIRE_SET(assessment, create_once_bytes, preflight->space.lasting_bytes - claimed);
        estimate(&layout, assessment);
    }
    precheck_end(&preflight->settings, status ? NULL : &layout);
    preflight->policy.arena = NULL;
    arena_free(&case_arena);
}

static void describe_use(const struct preflight *preflight, size_t index)
{
    const struct target_state *state = &preflight->notes.targets[index];
    Iolab__TargetUse *use =
        WIRE_ADD(preflight->arena, preflight->opened, uses, &iolab__target_use__descriptor);

    use->target = preflight->policy.machine->targets[index]->name;
    use->device = state->disk;
    if (state->folder) {
        space_summary(&preflight->space, state->folder, &use->need_bytes, &use->free_bytes);
        use->has_need_bytes = use->has_free_bytes = true;
    }
}

static void inspect_target(Worker__Target *target, struct target_state *state, struct facts *facts,
                           struct arena *arena)
{
    target_pin(target, arena);
    if (!target->identity)
        return;
    state->mount = facts_mount(target, arena);
    state->disk = os_disk_name(state->mount.device, arena);
    facts_of_target(facts, target, arena);
}

/* Looking at a target that a worker is stuck on could hang this one too. */
static void gather_facts(Worker__Machine *machine, struct preflight *preflight)
{
    struct facts facts = {0};
    size_t fixed;

    facts_of_boot(&facts, preflight->arena);
    fixed = facts.count;
    facts_of_settings(&facts, preflight->arena);
    granted_add_facts(&facts, machine, preflight->arena);
    for (size_t i = 0; i < machine->n_targets; i++)
        if (!machine->targets[i]->stuck_worker)
            inspect_target(machine->targets[i], &preflight->notes.targets[i], &facts,
                           preflight->arena);
    preflight->opened->facts = facts.list;
    preflight->opened->n_facts = facts.count;
    machine->settings = facts.list + fixed;
    machine->n_settings = facts.count - fixed;
}

Iolab__Opened *preflight_run(Worker__Machine *machine, const Iolab__Open *open, struct arena *arena)
{
    Iolab__Opened *opened = wire_new(arena, &iolab__opened__descriptor);
    struct preflight preflight = {
        .arena = arena,
        .policy = {.lasting_arena = arena, .machine = machine},
        .space = {.arena = arena},
        .notes = {machine, arena_calloc(arena, machine->n_targets, sizeof(struct target_state)),
                  .opened = opened, .arena = arena},
        .opened = opened,
    };

    preflight.settings = (struct precheck){&preflight.policy, .notes = &preflight.notes};
    opened->run = open->run;
    opened->boot_id = os_boot_id(arena);
    granted_mark_used(machine, open);
    gather_facts(machine, &preflight);
    for (size_t i = 0; i < open->n_cases; i++) {
        preflight.workload = open->cases[i];
        assess(&preflight, open->destroy_data,
               WIRE_ADD(arena, opened, cases, &iolab__assessment__descriptor));
    }
    notes_of_idle_targets(&preflight.notes);
    for (size_t i = 0; i < machine->n_targets; i++)
        if (preflight.notes.targets[i].used)
            describe_use(&preflight, i);
    return opened;
}
