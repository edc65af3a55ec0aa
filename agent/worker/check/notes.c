#include "agent/worker/check/notes.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "agent/os/sampler.h"
#include "agent/worker/check/check.h"

#define MAX_NOTES 16

void notes_add(struct notes *notes, const char *format, ...)
{
    Iolab__Opened *opened = notes->opened;
    va_list arguments;
    char text[1024];

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (size_t i = 0; i < opened->n_notes; i++)
        if (!strcmp(opened->notes[i], text))
            return;
    if (opened->n_notes < MAX_NOTES)
        *ARENA_PUSH(notes->arena, opened->notes, opened->n_notes) =
            arena_strdup(notes->arena, text);
}

static struct target_state *state_of(const struct notes *notes, const struct file *file)
{
    size_t index = 0;

    while (notes->machine->targets[index] != file->place.target)
        index++;
    return &notes->targets[index];
}

static bool is_in_memory(struct os_mount mount)
{
    return !strcmp(mount.type, "tmpfs") || !strcmp(mount.type, "ramfs");
}

/* ZFS does by default, and its mount options do not tell. */
static bool may_compress(struct os_mount mount)
{
    return !strcmp(mount.type, "zfs") || (mount.options && strstr(mount.options, "compress") &&
                                          !strstr(mount.options, "compress=no"));
}

/* Several files are often meant to stand for several disks. */
static void note_shared_disk(struct notes *notes, const Iolab__Job *job,
                             const struct thread_layout *thread)
{
    const char *first = state_of(notes, thread->files[0])->disk;

    for (size_t i = 1; first && i < thread->file_count; i++) {
        const char *disk = state_of(notes, thread->files[i])->disk;

        if (disk && !strcmp(disk, first)) {
            notes_add(notes, "files of job %s share one device, %s", job->name, first);
            return;
        }
    }
}

static void note_filesystem(struct notes *notes, const Iolab__Job *job, const struct file *file)
{
    struct os_mount mount = state_of(notes, file)->mount;
    const char *path = file->place.target->path;
    bool writes_anew = job->refill_buffers || job_verifies(job) || job_shapes_data(job);

    if (file->kind == FILE_DISK || file->kind == FILE_WORKDIR || job_names_files(job))
        return;
    if (job->direct && is_in_memory(mount))
        notes_add(notes, "%s is in memory, so direct I/O reaches no device", path);
    if (!os_can_drop_cache(mount) && job_verifies(job) && job->do_verify)
        notes_add(notes, "the cache of %s (%s) cannot be dropped, so verify may check only memory",
                  path, mount.type);
    else if (!os_can_drop_cache(mount) && job->invalidate && job_does(job, DIR_READ))
        notes_add(
            notes,
            "the cache of %s (%s) cannot be dropped, so reads may come from memory; use a size "
            "well above the machine's memory",
            path, mount.type);
    if (may_compress(mount) && job_does(job, DIR_WRITE) && !writes_anew &&
        job->buffer_data == IOLAB__BUFFER_DATA__BUFFER_DATA_RANDOM)
        notes_add(notes,
                  "%s compresses data, and writes repeat most of their buffers, so they shrink; "
                  "refill_buffers=1 makes them incompressible",
                  path);
    if (may_compress(mount) && job->buffer_data != IOLAB__BUFFER_DATA__BUFFER_DATA_RANDOM)
        notes_add(notes, "%s compresses data, so the zeros of job %s hardly reach its disk", path,
                  job->name);
}

static void note_file(struct notes *notes, const Iolab__Job *maker, const struct file *file)
{
    if (file->kind == FILE_DISK && file->written) {
        struct arena arena = {0};

        notes_add(notes, "the run overwrites %s, which holds %s", file->path,
                  check_disk_contents(file, &arena));
        arena_free(&arena);
    }
    if (file->kind == FILE_FOREIGN && file->written)
        notes_add(notes, "the run overwrites %s", file->path);
    if (file->kind == FILE_FOREIGN && (uint64_t)file->about.st_blocks * 512 < file->size / 2)
        notes_add(notes, "%s is sparse or compressed; reading a hole reaches no disk", file->path);
    if (file->label.keep && !file->inherited && !maker->keep_files)
        notes_add(notes, "%s was kept, and goes when this run ends, unless it too has keep_files=1",
                  file->path);
    if (file->kind != FILE_OWN && file->kind != FILE_SET && maker->unlink)
        notes_add(notes, "%s stays despite unlink=1: it is not iolab's", file->path);
}

static void note_stacks(struct notes *notes, const Iolab__Case *workload)
{
    struct error why;

    for (size_t i = 0; i < workload->n_jobs && !notes->has_checked_stacks; i++) {
        notes->has_checked_stacks = workload->jobs[i]->stacks == IOLAB__STACKS__STACKS_AUTO;
        if (notes->has_checked_stacks && os_check_stacks(&why))
            notes_add(notes, "stacks=auto takes none here: %s", why.text);
    }
}

void notes_of_case(struct notes *notes, const struct layout *layout)
{
    Iolab__Job *const *jobs = layout->workload->jobs;

    note_stacks(notes, layout->workload);
    for (size_t i = 0; i < layout->file_count; i++) {
        const struct file *file = layout->files[i];

        state_of(notes, file)->used = true;
        state_of(notes, file)->folder = file->place.folder;
        note_file(notes, jobs[file->first_job], file);
    }
    for (size_t t = 0; t < layout->thread_count; t++) {
        const struct thread_layout *thread = &layout->threads[t];
        const Iolab__Job *job = jobs[thread->job_index];

        if (!thread->files)
            continue;
        notes->some_job_names_a_path |= job->target ||
                                        (job->directory && job->directory->names[0][0] == '/') ||
                                        (job->filename && job->filename->names[0][0] == '/');
        for (size_t i = 0; i < (job_has_file_set(job) ? 1 : thread->file_count); i++)
            note_filesystem(notes, job, thread->files[i]);
        if (!thread->clone && !job_has_file_set(job) && !job_opens_as_it_goes(job))
            note_shared_disk(notes, job, thread);
    }
}

/* Files go to the directories in rotation, so a job with one file uses only the first. */
void notes_of_idle_targets(struct notes *notes)
{
    struct text idle = {0}, all = {0}, sweep = {0};

    for (size_t i = 0; i < notes->machine->n_targets; i++) {
        const Worker__Target *target = notes->machine->targets[i];

        if (target->device || target->read_only)
            continue;
        text_join(&all, ",", target->name);
        if (!notes->targets[i].used)
            text_join(&idle, " or ", target->name);
    }
    text_shell_word(&sweep, text_string(&all));
    if (idle.length && notes->targets[0].used && !notes->some_job_names_a_path)
        notes_add(notes, "no job uses target %s; to measure each target, add --vary target=%s",
                  idle.data, sweep.data);
    text_free(&idle);
    text_free(&all);
    text_free(&sweep);
}
