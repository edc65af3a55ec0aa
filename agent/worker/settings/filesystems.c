#include "agent/worker/settings/filesystems.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "agent/os/settings.h"
#include "agent/worker/files/targets.h"
#include "agent/worker/settings/tool.h"
#include "common/clock.h"
#include "common/files.h"

#define FILESYSTEM WORKER__UNDO__KIND__FILESYSTEM
#define EXIT_PATIENCE (10 * SECOND) /* for the last trial's worker */
#define PROBE_PATIENCE (2 * SECOND) /* udev opens a device whenever it has been written */

/* NULL on failure. */
static const char **command_for(const struct assignment *assignment, struct arena *arena,
                                struct error *err)
{
    const char *const *command = os_mkfs_command(assignment->value, err);
    struct words argv = {0};

    if (!command)
        return NULL;
    if (!(*ARENA_PUSH(arena, argv.list, argv.count) = tool_find(*command, arena))) {
        error_set(err, ERROR_UNSUPPORTED, "this machine has no %s; install it", *command);
        return NULL;
    }
    while (*++command)
        *ARENA_PUSH(arena, argv.list, argv.count) = *command;
    *ARENA_PUSH(arena, argv.list, argv.count) = assignment->path;
    *ARENA_PUSH(arena, argv.list, argv.count) = NULL;
    return argv.list;
}

int filesystem_check_type(const struct assignment *assignment, struct arena *arena,
                          struct error *err)
{
    return command_for(assignment, arena, err) ? 0 : -1;
}

int filesystem_check_device(const struct assignment *assignment, struct error *err)
{
    uint64_t deadline = monotonic_ns() + PROBE_PATIENCE;

    if (target_confirm(assignment->target, err))
        return -1;
    while (os_check_disk_idle(assignment->path, err)) {
        if (err->kind != ERROR_BUSY || monotonic_ns() > deadline)
            return -1;
        sleep_until(monotonic_ns() + 50 * MILLISECOND);
    }
    return 0;
}

static const char *point_of(const struct journal *journal, const struct assignment *assignment)
{
    return arena_printf(journal->arena, "%s/mounts%s", journal->state,
                        strrchr(assignment->path, '/'));
}

static char *recipe_of(const struct assignment *assignment, struct arena *arena)
{
    return arena_printf(arena, "%s %s %s", assignment->path, assignment->value,
                        assignment->options);
}

int filesystem_undo(const Worker__Undo *undo, struct error *err)
{
    uint64_t deadline = monotonic_ns() + (undo->given_up ? 0 : EXIT_PATIENCE);

    while (os_unmount(undo->path) || (rmdir(undo->path) && errno != ENOENT)) {
        if (errno != EBUSY || monotonic_ns() > deadline)
            return fail(err, "%s is still mounted: %s; end what is using it, and unmount it",
                        undo->path, strerror(errno));
        sleep_until(monotonic_ns() + 5 * MILLISECOND);
    }
    return 0;
}

static bool is_in_place(const Worker__Undo *undo, const struct assignment *assignment,
                        struct arena *arena)
{
    struct os_mount mount = os_find_mount(undo->path, arena);

    return !undo->rebooted && !undo->given_up &&
           text_equal(undo->recipe, recipe_of(assignment, arena)) &&
           !strcmp(mount.point, undo->path) && !strcmp(mount.source, assignment->path);
}

int filesystems_drop_others(struct journal *journal, struct assignments assignments,
                            struct error *err)
{
    Worker__Undo **undos = journal->contents->undos;
    size_t count = journal->contents->n_undos;

    for (size_t i = 0; i < count; i++) {
        const struct assignment *rival = NULL;

        FOR_EACH (assignment, assignments)
            if (assignment->kind == SETTING_MKFS &&
                !strcmp(point_of(journal, assignment), undos[i]->path))
                rival = assignment;
        if (undos[i]->kind != FILESYSTEM ||
            (rival ? is_in_place(undos[i], rival, journal->arena) : undos[i]->given_up))
            continue;
        if (filesystem_undo(undos[i], err))
            return busy(err, "%s", err->text);
        journal_remove(journal, undos[i]);
    }
    return journal_save(journal, err);
}

/* It gets its recipe last, so one that is half made, or lacks an option, is never kept. */
static int make(struct journal *journal, const struct assignment *assignment, struct error *err)
{
    const char **command = command_for(assignment, journal->arena, err),
               *point = point_of(journal, assignment);
    Worker__Undo *undo;

    if (!command || journal_lock(journal, assignment->group, err) ||
        filesystem_check_device(assignment, err))
        return -1;
    undo = journal_add(journal, FILESYSTEM, assignment->setting->name, point, assignment->group);
    if (journal_save(journal, err) || file_make_directories(point, err) ||
        !tool_run(journal->state, command, journal->arena, err) ||
        os_mount(assignment->path, point, assignment->value, assignment->options, err))
        return -1;
    undo->recipe = recipe_of(assignment, journal->arena);
    journal->is_saved = false;
    return journal_save(journal, err);
}

void filesystem_take_over(Worker__Target *target, const char *directory, struct arena *arena)
{
    target->path = arena_strdup(arena, directory);
    target->mount_point = os_find_mount(directory, arena).point;
    target->device = false;
    target->made = true;
    target_pin(target, arena);
}

int filesystems_apply(struct journal *journal, struct assignments assignments, struct error *err)
{
    FOR_EACH (assignment, assignments) {
        if (assignment->kind != SETTING_MKFS)
            continue;
        if (!journal_find(journal, FILESYSTEM, point_of(journal, assignment)) &&
            make(journal, assignment, err))
            return assignment_failed(assignment, err);
        filesystem_take_over(assignment->target, point_of(journal, assignment), journal->arena);
    }
    return 0;
}
