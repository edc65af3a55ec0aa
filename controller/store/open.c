/* Opens and closes a store: the file itself, a temporary copy, or the draft of an export. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/files.h"
#include "controller/store/claim.h"
#include "controller/store/internal.h"

static void forget_statements(struct store *store)
{
    for (size_t i = 0; i < store->prepared_count; i++)
        sqlite3_finalize(store->prepared[i].statement);
    store->prepared = NULL;
    store->prepared_count = 0;
}

static int connect_to(struct store *store, const char *name, int flags, struct error *err)
{
    if (sqlite3_open_v2(name, &store->db, flags | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK ||
        store_add_functions(store->db) != SQLITE_OK)
        return store_failure(store, err);
    store_set_patience(store, STORE_PATIENCE_MS);
    return 0;
}

static int failure_to_copy(const struct store *store, int code, struct error *err)
{
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        return fail(err, "%s is cut short or damaged (%s); copy or export it again", store->path,
                    sqlite3_errstr(code));
    store_failure(store, err);
    return fail_at(err, "%s", "cannot make a temporary copy in $TMPDIR or /var/tmp");
}

/* A database with no name is a temporary file of SQLite's. */
static int switch_to_copy(struct store *store, struct error *err)
{
    sqlite3 *original = store->db;
    sqlite3_backup *backup = NULL;
    int code = SQLITE_ERROR;

    forget_statements(store);
    if (!connect_to(store, "", SQLITE_OPEN_READWRITE, err) &&
        (backup = sqlite3_backup_init(store->db, "main", original, "main")))
        code = sqlite3_backup_step(backup, -1);
    sqlite3_backup_finish(backup);
    sqlite3_close(original);
    return code == SQLITE_DONE ? 0 : failure_to_copy(store, code, err);
}

/* An older database that cannot be upgraded where it lies is read from an upgraded copy. */
static int read_from_copy(struct store *store, struct error *err)
{
    store->why_copied = arena_copy(&store->arena, err, sizeof *err);
    if (switch_to_copy(store, err) || store_migrate(store, false, err))
        return -1;
    claim_notice_the_dead(store);
    return store_execute(store, "forbid_writing", NO_ARGS, err);
}

/* SQLite would go on to try it read-only, and blame its absence. */
static int create_if_absent(const char *path, struct error *err)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);

    if (fd < 0 && errno != EEXIST)
        return fail_code(err, errno, "cannot make the database %s", path);
    if (fd >= 0)
        close(fd);
    return 0;
}

static int set_up(struct store *store, enum store_mode mode, struct error *err)
{
    /* A reader may have to roll back what a killed writer left, so it too asks to write. */
    int flags = mode == STORE_COPY
                    ? SQLITE_OPEN_READONLY
                    : SQLITE_OPEN_READWRITE | (mode == STORE_WRITE ? SQLITE_OPEN_CREATE : 0);

    if (mode == STORE_READ && access(store->path, F_OK) && errno == ENOENT)
        return absent(err, "there are no results yet: %s does not exist; start with `iolab run`",
                      store->path);
    if ((mode == STORE_WRITE && create_if_absent(store->path, err)) ||
        connect_to(store, store->path, flags, err) ||
        (mode == STORE_COPY && switch_to_copy(store, err)) ||
        store_execute(store, "enforce_foreign_keys", NO_ARGS, err) ||
        store_execute(store, "sync_fully", NO_ARGS, err))
        return -1;
    if (store_migrate(store, mode == STORE_WRITE, err))
        return mode == STORE_READ && err->kind == ERROR_REFUSED ? read_from_copy(store, err) : -1;
    if (mode == STORE_WRITE && store_check_writable(store, err))
        return -1;
    if (mode != STORE_COPY)
        claim_notice_the_dead(store);
    return 0;
}

static struct store *new_store(const char *path)
{
    struct store *store = xcalloc(1, sizeof *store);

    /* From the root, so that ":memory:" and "file:" are names like any other. */
    store->path = file_absolute(path);
    store->claim_fd = -1;
    return store;
}

struct store *store_open(const char *path, enum store_mode mode, struct error *err)
{
    struct store *store = new_store(path);

    if (!set_up(store, mode, err))
        return store;
    store_close(store);
    return NULL;
}

bool store_is_export(const char *path)
{
    struct store *store = new_store(path);
    struct error ignored;
    bool is_export = !connect_to(store, store->path, SQLITE_OPEN_READONLY, &ignored) &&
                     store_integer(store, "is_export", NO_ARGS, &ignored) > 0;

    store_close(store);
    return is_export;
}

/* SQLite opens files only by name, so this one has a name for that instant. */
static int connect_nameless(struct store *store, int *fd, struct error *err)
{
    char *name = file_draft_name(store->path);
    int status;

    *fd = open(name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    status = *fd < 0 ? fail_code(err, errno, "cannot write %s", store->path)
                     : connect_to(store, name, SQLITE_OPEN_READWRITE, err);
    if (*fd >= 0)
        unlink(name);
    free(name);
    return status;
}

struct store *store_open_nameless(const char *path, int *fd, struct error *err)
{
    struct store *store = new_store(path);

    if (!connect_nameless(store, fd, err) && !store_execute(store, "never_sync", NO_ARGS, err) &&
        !store_execute(store, "journal_in_memory", NO_ARGS, err) &&
        !store_migrate(store, true, err))
        return store;
    store_close(store);
    return NULL;
}

void store_close(struct store *store)
{
    if (!store)
        return;
    forget_statements(store);
    sqlite3_close(store->db);
    if (store->claim_fd >= 0)
        close(store->claim_fd);
    arena_free(&store->arena);
    free(store->path);
    free(store);
}
