#include "agent/worker/settings/precheck.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "agent/worker/files/targets.h"
#include "agent/worker/settings/cgroup.h"
#include "agent/worker/settings/filesystems.h"
#include "agent/worker/settings/values.h"
#include "common/files.h"
#include "common/units.h"
#include "proto/wire.h"

static bool has(const struct precheck *precheck, enum setting_kind kind)
{
    FOR_EACH (assignment, precheck->assignments)
        if (assignment->kind == kind)
            return true;
    return false;
}

bool precheck_makes_filesystem(const struct precheck *precheck)
{
    return has(precheck, SETTING_MKFS);
}

bool precheck_changes_kernel(const struct precheck *precheck)
{
    return has(precheck, SETTING_SYSCTL) || has(precheck, SETTING_MM) ||
           has(precheck, SETTING_KNOB);
}

static const char *inspect_device(const struct assignment *assignment, struct arena *arena,
                                  struct error *err)
{
    return filesystem_check_device(assignment, err) ? NULL
                                                    : assignment_disk_contents(assignment, arena);
}

static const struct finding *inspect(struct precheck *precheck, const struct assignment *assignment)
{
    struct arena *arena = precheck->notes->arena;
    struct finding *finding;
    struct error err = {0};

    FOR_EACH (known, precheck->findings)
        if (!strcmp(known->path, assignment->path))
            return known;
    finding = ARENA_PUSH(arena, precheck->findings.list, precheck->findings.count);
    finding->path = arena_strdup(arena, assignment->path);
    if (assignment->kind == SETTING_MKFS)
        finding->now = inspect_device(assignment, arena, &err);
    else if (assignment->kind == SETTING_CGROUP)
        (void)cgroup_inspect(assignment, arena, &err);
    else if (!assignment->comes_later || !access(assignment->path, F_OK))
        finding->now = values_inspect(assignment, precheck->policy->machine->state, arena, &err);
    finding->error = !finding->now && *err.text ? arena_copy(arena, &err, sizeof err) : NULL;
    return finding;
}

static int check_assignment(struct precheck *precheck, const struct assignment *assignment,
                            struct error *err)
{
    if (assignment->kind == SETTING_MKFS &&
        filesystem_check_type(assignment, precheck->policy->arena, err))
        return assignment_failed(assignment, err);
    if (!assignment->value || !inspect(precheck, assignment)->error)
        return 0;
    *err = *inspect(precheck, assignment)->error;
    /* As for a job that writes to it, a device in use is refused. */
    if (assignment->kind == SETTING_MKFS && !target_confirm(assignment->target, &(struct error){0}))
        err->kind = ERROR_REFUSED;
    return fail_at(err, "%s", assignment->setting->name);
}

int precheck_begin(struct precheck *precheck, const Iolab__Case *workload, bool destroy_data,
                   struct error *err)
{
    struct arena *arena = precheck->policy->arena;
    char real[PATH_MAX], *empty;

    if (assignments_begin(&precheck->assignments, precheck->policy, workload, destroy_data, err))
        return -1;
    FOR_EACH (assignment, precheck->assignments)
        if (check_assignment(precheck, assignment, err))
            return -1;
    if (!precheck_makes_filesystem(precheck))
        return 0;
    empty = arena_printf(arena, "%s/mounts", precheck->policy->machine->state);
    if (file_make_directories(empty, err))
        return -1;
    precheck->devices = arena_calloc(arena, precheck->assignments.count, sizeof *precheck->devices);
    FOR_EACH (assignment, precheck->assignments) {
        if (assignment->kind == SETTING_MKFS) {
            precheck->devices[assignment - precheck->assignments.list] = *assignment->target;
            filesystem_take_over(assignment->target, realpath(empty, real) ? real : empty, arena);
        }
    }
    return 0;
}

static int check_room(const struct assignment *assignment, const struct layout *layout,
                      struct error *err)
{
    int fd = open(assignment->path, O_RDONLY | O_CLOEXEC), status;
    uint64_t size = 0;
    double need = 0;

    status = fd < 0 || os_disk_size(fd, &size);
    if (fd >= 0)
        close(fd);
    for (size_t i = 0; i < layout->file_count; i++)
        if (layout->files[i]->place.target == assignment->target)
            need += (double)layout->files[i]->size;
    if (status || need < (double)size)
        return 0;
    return refuse(err, "the files need %s, and %s has %s; lower size or filesize",
                  format_bytes(need).text, assignment->path, format_bytes((double)size).text);
}

int precheck_check(struct precheck *precheck, const struct layout *layout, struct error *err)
{
    if (assignments_complete(&precheck->assignments, precheck->policy, layout, err))
        return -1;
    FOR_EACH (assignment, precheck->assignments)
        if (assignment->kind == SETTING_MKFS ? check_room(assignment, layout, err)
                                             : check_assignment(precheck, assignment, err))
            return -1;
    return 0;
}

static void add_change(const struct precheck *precheck, const char *name, const char *place,
                       const char *old, const char *value)
{
    Iolab__Opened *opened = precheck->notes->opened;
    struct arena *arena = precheck->notes->arena;
    Iolab__Change *change = NULL;

    for (size_t i = 0; i < opened->n_changes; i++)
        if (!strcmp(opened->changes[i]->name, name) && !strcmp(opened->changes[i]->place, place))
            change = opened->changes[i];
    if (!change) {
        change = WIRE_ADD(arena, opened, changes, &iolab__change__descriptor);
        change->name = arena_strdup(arena, name);
        change->place = arena_strdup(arena, place);
        change->old = old ? arena_strdup(arena, old) : NULL;
    }
    if (names_find((const char *const *)change->values, change->n_values, value) < 0)
        *ARENA_PUSH(arena, change->values, change->n_values) = arena_strdup(arena, value);
}

/* The kernel goes on charging a file's pages and writeback to whichever cgroup had them first. */
static void note_traps(const struct precheck *precheck, const struct assignment *assignment,
                       const Iolab__Job *job)
{
    const char *name = assignment->setting->name;

    if (!job_has_files(job) || job->direct || job->unlink)
        return;
    if (text_starts_with(name, "cgroup.io.") && job_modifies(job))
        notes_add(precheck->notes,
                  "%s may not hold back buffered writes to a file that an earlier trial has "
                  "written; set unlink=1 or direct=1",
                  name);
    if (text_starts_with(name, "cgroup.memory.") && !job->invalidate)
        notes_add(precheck->notes,
                  "%s does not count the pages that are cached before a trial; set invalidate=1 or "
                  "unlink=1",
                  name);
}

static void list_changes(struct precheck *precheck, const struct assignment *assignment,
                         const Iolab__Case *workload)
{
    const char *now = inspect(precheck, assignment)->now;

    add_change(precheck, assignment->setting->name, assignment->path, now, assignment->value);
    if (assignment->kind == SETTING_MKFS)
        notes_add(precheck->notes, "the run overwrites %s, which holds %s", assignment->path, now);
    for (size_t i = 0; i < workload->n_jobs; i++)
        note_traps(precheck, assignment, workload->jobs[i]);
}

void precheck_end(struct precheck *precheck, const struct layout *passed)
{
    FOR_EACH (assignment, precheck->assignments) {
        if (precheck->devices && assignment->kind == SETTING_MKFS)
            *assignment->target = precheck->devices[assignment - precheck->assignments.list];
        if (passed && assignment->value)
            list_changes(precheck, assignment, passed->workload);
    }
    precheck->assignments = (struct assignments){0};
    precheck->devices = NULL;
}
