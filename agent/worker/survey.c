#include "agent/worker/survey.h"

#include <string.h>

#include "agent/os/os.h"
#include "agent/worker/admit.h"
#include "agent/worker/check.h"
#include "agent/worker/facts.h"
#include "agent/worker/space.h"
#include "proto/bounds.h"
#include "proto/wire.h"

#define MAX_NOTES 16

struct target_state {
    char *disk; /* the whole disk beneath it, or NULL */
    bool in_memory, used;
    const struct folder *folder;
};

struct surveyor {
    struct arena *arena;
    struct places places;
    struct space space;
    struct target_state *targets;
    const Iolab__Case *workload; /* the case in hand */
    Iolab__Opened *opened;
};

static uint64_t left_by_chain(void *context, const struct file *file)
{
    const struct surveyor *surveyor = context;

    return space_left_by_chain(&surveyor->space, file, surveyor->workload->chain);
}

static struct target_state *state_of(const struct surveyor *surveyor, const struct file *file)
{
    size_t index = 0;

    while (surveyor->places.site->targets[index] != file->place.target)
        index++;
    return &surveyor->targets[index];
}

static void add_note(struct surveyor *surveyor, const char *note)
{
    Iolab__Opened *opened = surveyor->opened;

    for (size_t i = 0; i < opened->n_notes; i++)
        if (!strcmp(opened->notes[i], note))
            return;
    if (opened->n_notes < MAX_NOTES)
        *ARENA_PUSH(surveyor->arena, opened->notes, opened->n_notes) =
            arena_strdup(surveyor->arena, note);
}

/* Several files are often meant to stand for several disks. */
static void note_shared_disk(struct surveyor *surveyor, const struct thread_layout *thread)
{
    const Iolab__Job *job = surveyor->workload->jobs[thread->job_index];
    const char *first;

    if (!thread->files || thread->file_count < 2 || thread->clone)
        return;
    first = state_of(surveyor, thread->files[0])->disk;
    for (size_t i = 1; first && i < thread->file_count; i++) {
        const char *disk = state_of(surveyor, thread->files[i])->disk;

        if (disk && !strcmp(disk, first)) {
            add_note(surveyor,
                     arena_printf(surveyor->places.arena, "files of job %s share one device, %s",
                                  job->name, first));
            return;
        }
    }
}

static void note_files(struct surveyor *surveyor, const struct layout *layout)
{
    struct arena *arena = surveyor->places.arena;

    for (size_t i = 0; i < layout->file_count; i++) {
        const struct file *file = layout->files[i];
        struct target_state *state = state_of(surveyor, file);

        state->used = true;
        state->folder = file->place.folder;
        if (file->direct && state->in_memory)
            add_note(surveyor,
                     arena_printf(arena, "%s is in memory, so direct I/O reaches no device",
                                  file->place.target->path));
        if (file->kind == FILE_DISK && file->written)
            add_note(surveyor, arena_printf(arena, "the run overwrites %s, which holds %s",
                                            file->path, check_disk_contents(file, arena)));
        if (file->kind == FILE_FOREIGN && file->written)
            add_note(surveyor, arena_printf(arena, "the run overwrites %s", file->path));
        if (file->kind == FILE_FOREIGN && (uint64_t)file->about.st_blocks * 512 < file->size / 2)
            add_note(surveyor,
                     arena_printf(arena,
                                  "%s is sparse or compressed; reading a hole reaches no disk",
                                  file->path));
        if (file->label.keep && !file->inherited &&
            !layout->workload->jobs[file->first_job]->keep_files)
            add_note(surveyor, arena_printf(arena,
                                            "%s was kept, and goes when this run ends, "
                                            "unless it too has keep_files=1",
                                            file->path));
        if (file->kind != FILE_OWN && layout->workload->jobs[file->first_job]->unlink)
            add_note(surveyor, arena_printf(arena, "%s stays despite unlink=1: it is not iolab's",
                                            file->path));
    }
    for (size_t i = 0; i < layout->thread_count; i++)
        note_shared_disk(surveyor, &layout->threads[i]);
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
        assessment->error = arena_strdup(surveyor->arena, err.text);
    } else {
        WIRE_SET(assessment, status, IOLAB__STATUS__STATUS_OK);
        WIRE_SET(assessment, create_once_bytes, surveyor->space.lasting_bytes - claimed);
        estimate(&layout, assessment);
        note_files(surveyor, &layout);
    }
    surveyor->places.arena = NULL;
    arena_free(&case_arena);
}

static void describe_use(const struct surveyor *surveyor, size_t index)
{
    const struct target_state *state = &surveyor->targets[index];
    Iolab__TargetUse *use =
        WIRE_ADD(surveyor->arena, surveyor->opened, uses, &iolab__target_use__descriptor);

    use->target = surveyor->places.site->targets[index]->name;
    use->device = state->disk;
    if (state->folder) {
        space_summary(&surveyor->space, state->folder, &use->need_bytes, &use->free_bytes);
        use->has_need_bytes = use->has_free_bytes = true;
    }
}

Iolab__Opened *survey(const Worker__Site *site, const Iolab__Open *open, struct arena *arena)
{
    struct surveyor surveyor = {
        .arena = arena,
        .places = {.lasting_arena = arena, .site = site},
        .space = {.arena = arena},
        .targets = arena_calloc(arena, site->n_targets, sizeof(struct target_state)),
        .opened = wire_new(arena, &iolab__opened__descriptor),
    };

    surveyor.opened->run = open->run;
    surveyor.opened->boot_id = os_boot_id(arena);
    facts_of_machine(surveyor.opened, arena);
    for (size_t i = 0; i < site->n_targets; i++) {
        struct os_mount mount;

        if (site->targets[i]->stuck_worker)
            continue;
        mount = facts_mount(site->targets[i], arena);
        facts_of_target(surveyor.opened, site->targets[i], arena);
        surveyor.targets[i].disk = os_disk_name(mount.device, arena);
        surveyor.targets[i].in_memory =
            !strcmp(mount.type, "tmpfs") || !strcmp(mount.type, "ramfs");
    }
    for (size_t i = 0; i < open->n_cases; i++) {
        surveyor.workload = open->cases[i];
        assess(&surveyor, open->destroy_data,
               WIRE_ADD(arena, surveyor.opened, cases, &iolab__assessment__descriptor));
    }
    for (size_t i = 0; i < site->n_targets; i++)
        if (surveyor.targets[i].used)
            describe_use(&surveyor, i);
    return surveyor.opened;
}
