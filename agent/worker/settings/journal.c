#include "agent/worker/settings/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "agent/os/os.h"
#include "agent/os/settings.h"
#include "common/clock.h"
#include "common/files.h"
#include "proto/wire.h"

#define FILE_NAME "%s/settings-journal"
#define MAX_JOURNAL_BYTES (4u << 20)
#define LOCK_PATIENCE SECOND /* an idle agent gives a group up well within this */

struct path {
    char text[PATH_MAX];
};

static struct path lock_of(const char *group)
{
    struct path path;

    snprintf(path.text, sizeof path.text, "%s/iolab.%s", os_lock_directory, group);
    return path;
}

/* The journal that has a group; empty if none has. */
static struct path holder_of(const char *group)
{
    struct path holder = {""};

    return readlink(lock_of(group).text, holder.text, sizeof holder.text - 1) < 0
               ? (struct path){""}
               : holder;
}

/* A waiting agent sets the link's time to 0. */
static void mark(const char *group, bool is_wanted)
{
    (void)utimensat(AT_FDCWD, lock_of(group).text, is_wanted ? (struct timespec[2]){{0}} : NULL,
                    AT_SYMLINK_NOFOLLOW); /* if it may not, the other keeps the group for its run */
}

bool journal_is_wanted(const char *group)
{
    struct stat about;

    return !lstat(lock_of(group).text, &about) && !about.st_mtime;
}

static void unlock(const struct journal *journal, const char *group)
{
    if (!strcmp(holder_of(group).text, journal->path))
        unlink(lock_of(group).text);
}

bool journal_exists(const char *state)
{
    struct path path;

    snprintf(path.text, sizeof path.text, FILE_NAME, state);
    return !access(path.text, F_OK);
}

static void note_reboot(struct journal *journal, char *boot_id)
{
    Worker__Journal *contents = journal->contents;

    for (size_t i = 0; i < contents->n_groups; i++)
        unlock(journal, contents->groups[i]);
    for (size_t i = 0; i < contents->n_undos; i++) {
        WIRE_SET(contents->undos[i], rebooted, true);
        contents->undos[i]->group = NULL;
    }
    contents->n_groups = 0;
    contents->groups = NULL;
    contents->boot_id = boot_id;
}

/* The lists are made anew, since only one that ARENA_PUSH has filled can grow. */
static void take_contents(struct journal *journal, const Worker__Journal *read)
{
    Worker__Journal *own = journal->contents;

    own->boot_id = read->boot_id;
    for (size_t i = 0; i < read->n_undos; i++)
        *ARENA_PUSH(journal->arena, own->undos, own->n_undos) = read->undos[i];
    for (size_t i = 0; i < read->n_groups; i++)
        *ARENA_PUSH(journal->arena, own->groups, own->n_groups) = read->groups[i];
}

int journal_load(struct journal *journal, const char *state, struct arena *arena, struct error *err)
{
    char *boot_id = os_boot_id(arena), real[PATH_MAX];
    const Worker__Journal *read = NULL;
    struct text bytes = {0};
    int code;

    state = realpath(state, real) ? arena_strdup(arena, real) : state;
    *journal = (struct journal){state, arena_printf(arena, FILE_NAME, state),
                                wire_new(arena, &worker__journal__descriptor), true, arena};
    journal->contents->boot_id = boot_id;
    code = file_read(journal->path, MAX_JOURNAL_BYTES, &bytes) ? errno : 0;
    if (!code)
        read = wire_unpack(arena, &worker__journal__descriptor, bytes.data, bytes.length);
    text_free(&bytes);
    if (code)
        return code == ENOENT ? 0 : fail_code(err, code, "cannot read %s", journal->path);
    if (!read || wire_check_known(&read->base, err))
        return fail(err,
                    "%s is damaged, or from a later iolab, so settings may still be changed; "
                    "check them or reboot, and then remove it",
                    journal->path);
    take_contents(journal, read);
    journal->is_saved = !strcmp(read->boot_id, boot_id);
    if (!journal->is_saved)
        note_reboot(journal, boot_id);
    return 0;
}

int journal_save(struct journal *journal, struct error *err)
{
    struct packed packed;
    int status;

    if (journal->is_saved)
        return 0;
    if (!journal->contents->n_undos && !journal->contents->n_groups) {
        if (unlink(journal->path) && errno != ENOENT)
            return fail_code(err, errno, "cannot remove %s", journal->path);
        return 0;
    }
    packed = wire_pack(&journal->contents->base);
    status = file_replace(journal->path, packed.data, packed.size, err);
    free(packed.data);
    journal->is_saved = !status;
    return status ? busy(err, "the agent's state: %s", err->text) : 0;
}

Worker__Undo *journal_find(const struct journal *journal, Worker__Undo__Kind kind, const char *path)
{
    for (size_t i = 0; i < journal->contents->n_undos; i++) {
        Worker__Undo *undo = journal->contents->undos[i];

        if (undo->kind == kind && !strcmp(undo->path, path))
            return undo;
    }
    return NULL;
}

Worker__Undo *journal_add(struct journal *journal, Worker__Undo__Kind kind, const char *name,
                          const char *path, const char *group)
{
    Worker__Undo *undo =
        WIRE_ADD(journal->arena, journal->contents, undos, &worker__undo__descriptor);

    undo->kind = kind;
    undo->name = arena_strdup(journal->arena, name);
    undo->path = arena_strdup(journal->arena, path);
    undo->group = group ? arena_strdup(journal->arena, group) : NULL;
    journal->is_saved = false;
    return undo;
}

void journal_remove(struct journal *journal, const Worker__Undo *undo)
{
    Worker__Journal *contents = journal->contents;
    Worker__Undo **before = contents->undos;
    size_t count = contents->n_undos;

    contents->undos = NULL;
    contents->n_undos = 0;
    for (size_t i = 0; i < count; i++)
        if (before[i] != undo)
            *ARENA_PUSH(journal->arena, contents->undos, contents->n_undos) = before[i];
    journal->is_saved = false;
}

/* Returns an errno value. A link whose journal its owner has removed counts for nothing. */
static int try_lock(const struct journal *journal, const char *group)
{
    int directory = open(os_lock_directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC), code;
    struct path lock = lock_of(group);

    if (directory < 0)
        return errno;
    if (flock(directory, LOCK_EX | LOCK_NB)) {
        code = errno == EWOULDBLOCK ? EEXIST : errno;
    } else {
        if (access(holder_of(group).text, F_OK) && errno == ENOENT)
            unlink(lock.text);
        code = symlink(journal->path, lock.text) ? errno : 0;
    }
    close(directory);
    return code;
}

static int held_by_another(const char *group, struct error *err)
{
    struct path holder = holder_of(group);
    const char *state = dirname(holder.text);

    return busy(err,
                "another agent of this host has changed it, or a setting like it; have them take "
                "turns with schedule=serial, or if that one was killed, run `iolab-agent --state "
                "%s --restore`",
                state);
}

int journal_lock(struct journal *journal, const char *group, struct error *err)
{
    uint64_t deadline = monotonic_ns() + LOCK_PATIENCE;
    Worker__Journal *contents = journal->contents;
    int code;

    if (names_find((const char *const *)contents->groups, contents->n_groups, group) < 0) {
        *ARENA_PUSH(journal->arena, contents->groups, contents->n_groups) =
            arena_strdup(journal->arena, group);
        journal->is_saved = false;
    }
    if (journal_save(journal, err) || file_make_directories(os_lock_directory, err))
        return -1;
    if (!strcmp(holder_of(group).text, journal->path))
        return 0;
    while ((code = try_lock(journal, group)) == EEXIST && monotonic_ns() < deadline) {
        mark(group, true);
        sleep_until(monotonic_ns() + 10 * MILLISECOND);
    }
    if (code == EEXIST)
        return held_by_another(group, err);
    return code ? fail_code(err, code, "cannot make %s", lock_of(group).text) : 0;
}

int journal_release(struct journal *journal, struct error *err)
{
    Worker__Journal *contents = journal->contents;
    size_t kept = 0;

    /* The entries go first, or after a crash they would be put back under the next holder. */
    if (journal_save(journal, err) && contents->n_undos)
        return -1;
    for (size_t i = 0; i < contents->n_groups; i++) {
        const char *group = contents->groups[i];
        bool is_needed = false;

        for (size_t k = 0; k < contents->n_undos; k++)
            is_needed |= text_equal(contents->undos[k]->group, group);
        if (is_needed) {
            mark(group, false);
            contents->groups[kept++] = contents->groups[i];
        } else {
            unlock(journal, group);
        }
    }
    journal->is_saved &= kept == contents->n_groups && contents->n_undos;
    contents->n_groups = kept;
    return journal_save(journal, err);
}
