#include "agent/worker/settings/cgroup.h"

#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <unistd.h>

#include "agent/os/settings.h"
#include "agent/worker/settings/values.h"
#include "common/clock.h"

#define EXIT_PATIENCE (10 * SECOND) /* for the last trial's worker */

static char *directory_of(const char *path, struct arena *arena)
{
    return dirname(arena_strdup(arena, path));
}

int cgroup_inspect(const struct assignment *assignment, struct arena *arena, struct error *err)
{
    const char *parent = directory_of(directory_of(assignment->path, arena), arena);

    if (access(parent, W_OK))
        return refuse(err, "cannot make a cgroup in %s: %s; run the agent as root", parent,
                      strerror(errno));
    return 0;
}

static int remove_cgroup(const char *path, struct error *err)
{
    uint64_t deadline = monotonic_ns() + EXIT_PATIENCE;

    while (rmdir(path) && errno != ENOENT) {
        if (errno != EBUSY || monotonic_ns() > deadline)
            return fail(err, "the cgroup %s remains: %s; end what is in it, and remove it", path,
                        strerror(errno));
        sleep_until(monotonic_ns() + MILLISECOND);
    }
    return 0;
}

int cgroup_undo(const Worker__Undo *undo, struct arena *arena, struct error *err)
{
    const char *file;

    if (undo->kind == WORKER__UNDO__KIND__CGROUP)
        return remove_cgroup(undo->path, err);
    file = directory_of(undo->path, arena);
    if (os_setting_write(file, arena_printf(arena, "-%s", undo->old)) && errno != ENOENT)
        return fail(err, "%s is still on in %s: %s; write -%s there", undo->old, file,
                    strerror(errno), undo->old);
    return 0;
}

/* It stays on for the rest of the run, so that every trial after it has the same overhead. */
static int enable_controller(struct journal *journal, const struct assignment *assignment,
                             struct error *err)
{
    struct arena *arena = journal->arena;
    const char *name = strrchr(assignment->path, '/') + 1;
    char *controller = arena_strndup(arena, name, strcspn(name, "."));
    const char *file = arena_printf(arena, "%s/cgroup.subtree_control",
                                    directory_of(directory_of(assignment->path, arena), arena));
    const char *key = arena_printf(arena, "%s/%s", file, controller);
    const char *group = arena_printf(arena, "cgroup.%s", controller);

    if (words_contain(os_setting_read(file, arena), controller))
        return 0;
    if (journal_lock(journal, group, err))
        return -1;
    if (!journal_find(journal, WORKER__UNDO__KIND__CONTROLLER, key))
        journal_add(journal, WORKER__UNDO__KIND__CONTROLLER, assignment->setting->name, key, group)
            ->old = controller;
    if (journal_save(journal, err))
        return -1;
    if (os_setting_write(file, arena_printf(arena, "+%s", controller)))
        return unsupported(err, "cannot turn %s on in %s: %s; do so, or run the agent elsewhere",
                           controller, file, strerror(errno));
    return 0;
}

int cgroup_enter(struct journal *journal, struct assignments assignments, struct error *err)
{
    struct arena *arena = journal->arena;
    const char *path = NULL;

    FOR_EACH (assignment, assignments) {
        if (assignment->kind != SETTING_CGROUP)
            continue;
        if (cgroup_inspect(assignment, arena, err) || enable_controller(journal, assignment, err))
            return assignment_failed(assignment, err);
        path = directory_of(assignment->path, arena);
    }
    if (!path)
        return 0;
    if (!journal_find(journal, WORKER__UNDO__KIND__CGROUP, path))
        journal_add(journal, WORKER__UNDO__KIND__CGROUP, "cgroup", path, NULL);
    if (journal_save(journal, err) || remove_cgroup(path, err))
        return -1;
    if (mkdir(path, 0755) || os_setting_write(arena_printf(arena, "%s/cgroup.procs", path), "0"))
        return fail_code(err, errno, "cannot move the worker to a new cgroup, %s", path);
    return 0;
}

/* The kernel fills in what was left out, and lists no line for a disk that has no limit. */
static bool lists(char *text, const char *value, struct arena *arena)
{
    char *words = arena_strdup(arena, value), *line = text;
    size_t key = strcspn(value, " ");

    if (memchr(value, ':', key)) {
        while ((line = strsep(&text, "\n")) && strncmp(line, value, key + 1) != 0)
            continue;
        strsep(&words, " ");
    }
    for (const char *word; (word = strsep(&words, " "));)
        if (line ? !words_contain(line, word) : !text_ends_with(word, "=max"))
            return false;
    return true;
}

static int check_limit(const struct assignment *assignment, struct arena *arena, struct error *err)
{
    const char *now = os_setting_read(assignment->path, arena);

    if (now && (value_equal(now, assignment->value) ||
                lists(arena_strdup(arena, now), assignment->value, arena)))
        return 0;
    return refuse(err, "once set, it reads %s; ask for a value that it keeps",
                  now && *now ? now : "nothing");
}

static int set_limit(const struct assignment *assignment, struct arena *arena, struct error *err)
{
    if (os_setting_check(assignment->path, err))
        return -1;
    if (os_setting_write(assignment->path, assignment->value))
        return refuse(err, "the kernel does not take %s in %s: %s; try another value",
                      assignment->value, strrchr(assignment->path, '/') + 1, strerror(errno));
    return check_limit(assignment, arena, err);
}

int cgroup_limit(struct assignments assignments, struct arena *arena, struct error *err)
{
    FOR_EACH (assignment, assignments)
        if (assignment->kind == SETTING_CGROUP && set_limit(assignment, arena, err))
            return assignment_failed(assignment, err);
    return 0;
}

int cgroup_confirm(struct assignments assignments, struct arena *arena, struct error *err)
{
    FOR_EACH (assignment, assignments)
        if (assignment->kind == SETTING_CGROUP && check_limit(assignment, arena, err))
            return busy(err, "%s was changed from %s while it ran; leave it alone during a run",
                        assignment->setting->name, assignment->setting->value);
    return 0;
}
