#include "agent/worker/survey.h"

#include "agent/os/os.h"
#include "agent/worker/admit.h"
#include "agent/worker/check.h"
#include "agent/worker/facts.h"
#include "agent/worker/notes.h"
#include "agent/worker/space.h"
#include "agent/worker/targets.h"
#include "proto/bounds.h"
#include "proto/wire.h"

struct surveyor {
    struct arena *arena;
    struct places places;
    struct space space;
    struct notes notes;
    const Iolab__Case *workload; /* the case in hand */
    Iolab__Opened *opened;
};

static uint64_t left_by_chain(void *context, const struct file *file)
{
    const struct surveyor *surveyor = context;

    return space_left_by_chain(&surveyor->space, file, surveyor->workload->chain);
}

static uint64_t capped_sum(uint64_t total, double more)
{
    return (uint64_t)MIN((double)total + more, (double)MAX_SIZE);
}

static void estimate(const struct layout *layout, Iolab__Assessment *cost)
{
    bool bounded = true;

    for (size_t i = 0; i < layout->thread_count; i++) {
        const Iolab__Job *job = layout->workload->jobs[layout->threads[i].job_index];
        uint64_t limit =
            job->runtime + job->ramp_time + (job->startdelay ? job->startdelay->high : 0);
        double bytes = job->time_based ? 0 : (double)layout_total_bytes(&layout->threads[i], job);
        double read_share = job_read_percent(job) / 100.0;

        if (job->number_ios)
            bytes = MIN(bytes, (double)job->number_ios * (double)job->loops *
                                   (double)job_all_block_sizes(job).most);
        WIRE_SET(cost, read_bytes, capped_sum(cost->read_bytes, bytes * read_share));
        WIRE_SET(cost, write_bytes, capped_sum(cost->write_bytes, bytes * (1 - read_share)));
        bounded &= job->runtime > 0;
        if (limit > cost->time_limit || (limit == cost->time_limit && job->time_based)) {
            cost->time_limit = limit;
            WIRE_SET(cost, time_based, job->time_based);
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

static void assess(struct surveyor *surveyor, bool destroy_data, Iolab__Assessment *assessment)
{
    uint64_t claimed = surveyor->space.lasting_bytes;
    struct arena case_arena = {0};
    struct layout layout;
    struct error err;

    surveyor->places.arena = &case_arena;
    if (admit_case(surveyor->workload, &err) ||
        layout_build(&layout, &surveyor->places, surveyor->workload, left_by_chain, surveyor,
                     &err) ||
        check_layout(&layout, destroy_data, &err) || space_claim(&surveyor->space, &layout, &err)) {
        WIRE_SET(assessment, status, wire_status_of(&err));
        assessment->has_transient = assessment->transient = err.kind == ERROR_BUSY;
        assessment->error = arena_strdup(surveyor->arena, err.text);
    } else {
        WIRE_SET(assessment, status, IOLAB__STATUS__STATUS_OK);
        WIRE_SET(assessment, create_once_bytes, surveyor->space.lasting_bytes - claimed);
        estimate(&layout, assessment);
        notes_of_case(&surveyor->notes, &layout);
    }
    surveyor->places.arena = NULL;
    arena_free(&case_arena);
}

static void describe_use(const struct surveyor *surveyor, size_t index)
{
    const struct target_state *state = &surveyor->notes.targets[index];
    Iolab__TargetUse *use =
        WIRE_ADD(surveyor->arena, surveyor->opened, uses, &iolab__target_use__descriptor);

    use->target = surveyor->places.site->targets[index]->name;
    use->device = state->disk;
    if (state->folder) {
        space_summary(&surveyor->space, state->folder, &use->need_bytes, &use->free_bytes);
        use->has_need_bytes = use->has_free_bytes = true;
    }
}

static void look_at_target(Worker__Target *target, struct target_state *state, struct facts *facts,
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
static void look_around(Worker__Site *site, struct surveyor *surveyor)
{
    struct facts facts = {0};
    size_t fixed;

    facts_of_boot(&facts, surveyor->arena);
    fixed = facts.count;
    facts_of_settings(&facts, surveyor->arena);
    for (size_t i = 0; i < site->n_targets; i++)
        if (!site->targets[i]->stuck_worker)
            look_at_target(site->targets[i], &surveyor->notes.targets[i], &facts, surveyor->arena);
    surveyor->opened->facts = facts.list;
    surveyor->opened->n_facts = facts.count;
    site->settings = facts.list + fixed;
    site->n_settings = facts.count - fixed;
}

Iolab__Opened *survey(Worker__Site *site, const Iolab__Open *open, struct arena *arena)
{
    Iolab__Opened *opened = wire_new(arena, &iolab__opened__descriptor);
    struct surveyor surveyor = {
        .arena = arena,
        .places = {.lasting_arena = arena, .site = site},
        .space = {.arena = arena},
        .notes = {site, arena_calloc(arena, site->n_targets, sizeof(struct target_state)),
                  .opened = opened, .arena = arena},
        .opened = opened,
    };

    opened->run = open->run;
    opened->boot_id = os_boot_id(arena);
    look_around(site, &surveyor);
    for (size_t i = 0; i < open->n_cases; i++) {
        surveyor.workload = open->cases[i];
        assess(&surveyor, open->destroy_data,
               WIRE_ADD(arena, opened, cases, &iolab__assessment__descriptor));
    }
    notes_of_idle_targets(&surveyor.notes);
    for (size_t i = 0; i < site->n_targets; i++)
        if (surveyor.notes.targets[i].used)
            describe_use(&surveyor, i);
    return opened;
}
