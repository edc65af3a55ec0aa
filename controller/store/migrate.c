/* Version N of the database is what the first N files schema/NNN-*.sql make, then the views. */
#include "controller/store/internal.h"

#include <stdlib.h>
#include <string.h>

#include "common/embedded.h"
#include "common/text.h"

#define APPLICATION_ID 0x696f6c62 /* "iolb" */

/* The SQL that makes a version from the one before; NULL past the latest. */
static const char *migration_to(int64_t version)
{
    for (const struct embedded_file *file = embedded_files; file->path; file++)
        if (text_starts_with(file->path, "schema/") &&
            strtol(file->path + strlen("schema/"), NULL, 10) == version)
            return file->text;
    return NULL;
}

/* 0 is a database with nothing in it. */
static int64_t read_version(struct store *store, struct error *err)
{
    struct rows rows = store_select(store, "identify", NO_ARGS, err);
    bool found = rows_next(&rows);
    int64_t application = found ? rows_integer(&rows, "application_id") : 0;
    int64_t version = found ? rows_integer(&rows, "user_version") : 0;
    int64_t objects = found ? rows_integer(&rows, "objects") : 0;

    if (rows_end(&rows))
        return -1;
    if (!application && !version && !objects)
        return 0;
    if (application != APPLICATION_ID || version < 1)
        return fail(err, "%s is another program's database; name one of iolab's", store->path);
    if (!migration_to(version))
        return fail(err, "%s has format %lld, from a later iolab; upgrade this one to read it",
                    store->path, (long long)version);
    return version;
}

static int run_script(struct store *store, const char *sql, struct error *err)
{
    return sqlite3_exec(store->db, sql, NULL, NULL, NULL) ? store_failure(store, err) : 0;
}

/* It reads the version again, since another process may have got there first. */
static int upgrade(void *context, struct error *err)
{
    struct store *store = context;
    int64_t version = read_version(store, err);
    char *stamp;
    int status;

    if (version < 0)
        return -1;
    for (const char *sql; (sql = migration_to(version + 1)); version++)
        if (run_script(store, sql, err))
            return -1;
    /* A pragma takes no parameters. Both of these roll back with the transaction. */
    stamp = xprintf("PRAGMA application_id = %d; PRAGMA user_version = %lld", APPLICATION_ID,
                    (long long)version);
    status = run_script(store, embedded_text("schema/", "views", ".sql"), err) ||
             run_script(store, stamp, err);
    free(stamp);
    return status ? -1 : 0;
}

int store_shrink(struct store *store, struct error *err)
{
    int64_t shrinks = store_integer(store, "shrinks_always", NO_ARGS, err);

    if (shrinks)
        return shrinks < 0 ? -1 : 0;
    return store_execute(store, "shrink_always", NO_ARGS, err)
               ? -1
               : store_execute(store, "vacuum", NO_ARGS, err);
}

int store_migrate(struct store *store, bool may_create, struct error *err)
{
    int64_t version = read_version(store, err);
    struct error unused; /* it is whole without shrinking, and `delete` tries that again */

    if (version < 0)
        return -1;
    if (!version && !may_create)
        return absent(err, "there are no results yet: %s is empty; start with `iolab run`",
                      store->path);
    if (!migration_to(version + 1))
        return 0;
    if ((!version && store_execute(store, "shrink_always", NO_ARGS, err)) ||
        store_transaction(store, upgrade, store, err))
        return -1;
    (void)store_shrink(store, &unused);
    return 0;
}
