/* Version N of the database is what the first N files schema/NNN-*.sql make, then the views. */
#include "controller/store/internal.h"

#include <stdlib.h>
#include <string.h>

#include "controller/embedded.h"
#include "proto/text.h"

#define APPLICATION_ID 0x696f6c62 /* "iolb" */

/* The SQL that makes a version from the one before; NULL past the latest. */
static const char *migration_to(json_int_t version)
{
    for (const struct embedded_file *file = embedded_files; file->path; file++)
        if (text_starts_with(file->path, "schema/") &&
            strtol(file->path + strlen("schema/"), NULL, 10) == version)
            return file->text;
    return NULL;
}

/* 0 is a database with nothing in it. */
static json_int_t read_version(struct store *store, struct error *err)
{
    json_t *rows = store_rows(store, "identify", NO_ARGS, err);
    json_int_t application = 0, version = 0, objects = 0;

    if (!rows)
        return -1;
    json_unpack(rows, "[{sIsIsI}]", "application_id", &application, "user_version", &version,
                "objects", &objects);
    json_decref(rows);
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
    json_int_t version = read_version(store, err);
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

int store_migrate(struct store *store, bool may_create, struct error *err)
{
    json_int_t version = read_version(store, err);

    if (version < 0)
        return -1;
    if (!version && !may_create)
        return absent(err, "there are no results yet: %s is empty; start with `iolab run`",
                      store->path);
    return migration_to(version + 1) ? store_transaction(store, upgrade, store, err) : 0;
}
