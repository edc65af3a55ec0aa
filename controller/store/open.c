#include "controller/store/open.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "controller/store/claim.h"
#include "controller/store/internal.h"
#include "proto/files.h"

/* A database with no name is a temporary file of SQLite's. */
static int switch_to_copy(struct store *store, struct error *err)
{
    sqlite3 *original = store->db;
    sqlite3_backup *backup = NULL;
    int code = sqlite3_open("", &store->db);

    if (code == SQLITE_OK && (backup = sqlite3_backup_init(store->db, "main", original, "main")))
        code = sqlite3_backup_step(backup, -1);
    sqlite3_backup_finish(backup);
    sqlite3_close(original);
    if (code != SQLITE_DONE)
        return fail(err, "%s is cut short or damaged (%s); copy or export it again", store->path,
                    sqlite3_errstr(code));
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
    if (sqlite3_open_v2(store->path, &store->db, flags | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK)
        return store_failure(store, err);
    store_set_patience(store, STORE_PATIENCE_MS);
    if (mode == STORE_COPY && switch_to_copy(store, err))
        return -1;
    if (store_add_functions(store->db) != SQLITE_OK)
        return store_failure(store, err);
    if (store_execute(store, "enforce_foreign_keys", NO_ARGS, err) ||
        store_execute(store, "sync_fully", NO_ARGS, err) ||
        store_migrate(store, mode == STORE_WRITE, err))
        return -1;
    if (mode == STORE_WRITE && sqlite3_db_readonly(store->db, "main"))
        return fail(err, "%s is read-only; name another with --db", store->path);
    if (mode != STORE_COPY)
        claim_notice_the_dead(store);
    return 0;
}

struct store *store_open(const char *path, enum store_mode mode, struct error *err)
{
    struct store *store = xcalloc(1, sizeof *store);

    /* From the root, so that ":memory:" and "file:" are names like any other. */
    store->path = file_absolute(path);
    store->claim_fd = -1;
    if (!set_up(store, mode, err))
        return store;
    store_close(store);
    return NULL;
}

void store_close(struct store *store)
{
    if (!store)
        return;
    for (size_t i = 0; i < store->prepared_count; i++)
        sqlite3_finalize(store->prepared[i].statement);
    sqlite3_close(store->db);
    if (store->claim_fd >= 0)
        close(store->claim_fd);
    arena_free(&store->arena);
    free(store->path);
    free(store);
}
