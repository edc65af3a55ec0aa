#include "controller/store/internal.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/embedded.h"

/* The errno value behind the latest error, or 0. At a commit, only the file itself keeps it. */
static int system_cause(sqlite3 *db)
{
    int code = sqlite3_errcode(db), cause = 0;

    if (code == SQLITE_FULL)
        return ENOSPC;
    if (code == SQLITE_IOERR)
        sqlite3_file_control(db, "main", SQLITE_FCNTL_LAST_ERRNO, &cause);
    return cause || (code != SQLITE_IOERR && code != SQLITE_CANTOPEN) ? cause
                                                                      : sqlite3_system_errno(db);
}

int store_check_writable(const struct store *store, struct error *err)
{
    if (store->why_copied) {
        *err = *store->why_copied;
        return -1;
    }
    if (sqlite3_db_readonly(store->db, "main") == 1)
        return refuse(err, "%s is read-only; make it writable, or name a copy with --db",
                      store->path);
    return 0;
}

int store_failure(const struct store *store, struct error *err)
{
    int code = sqlite3_errcode(store->db), cause = system_cause(store->db);

    if (code == SQLITE_BUSY) {
        error_set(err, ERROR_BUSY, "%s is locked by another process; let that finish", store->path);
    } else if (code == SQLITE_NOTADB) {
        error_set(err, ERROR_FAILED, "%s is not an SQLite database; name another with --db",
                  store->path);
    } else if (sqlite3_extended_errcode(store->db) == SQLITE_READONLY_DIRECTORY) {
        error_set(err, ERROR_REFUSED,
                  "the directory of %s is read-only, and a journal goes there; make it writable, "
                  "or name a copy with --db",
                  store->path);
    } else if (cause) {
        error_set_code(err, cause, "%s", store->path);
        err->kind = ERROR_REFUSED;
    } else if (code != SQLITE_READONLY || !store_check_writable(store, err)) {
        error_set(err, ERROR_FAILED, "%s: %s", store->path, sqlite3_errmsg(store->db));
    }
    return -1;
}

static const char *find_sql(const char *name)
{
    char *heading = xprintf("-- name: %s\n", name);
    const char *sql = NULL;

    for (const struct embedded_file *file = embedded_files; file->path && !sql; file++)
        if (text_starts_with(file->path, "controller/store/sql/"))
            sql = strstr(file->text, heading);
    free(heading);
    return sql;
}

static sqlite3_stmt *prepare(struct store *store, const char *name, struct error *err)
{
    sqlite3_stmt *statement = NULL;
    const char *sql;

    for (size_t i = 0; i < store->prepared_count; i++)
        if (!strcmp(store->prepared[i].name, name))
            return store->prepared[i].statement;
    sql = find_sql(name);
    if (!sql)
        error_set(err, ERROR_FAILED, "this build has no statement called %s", name);
    else if (sqlite3_prepare_v2(store->db, sql, -1, &statement, NULL) != SQLITE_OK)
        store_failure(store, err);
    else
        *ARENA_PUSH(&store->arena, store->prepared, store->prepared_count) =
            (struct prepared){arena_strdup(&store->arena, name), statement};
    return statement;
}

static int bind_argument(sqlite3_stmt *statement, int place, const struct datum *argument)
{
    switch (argument->kind) {
    case DATUM_INTEGER:
        return sqlite3_bind_int64(statement, place, argument->integer);
    case DATUM_REAL:
        return sqlite3_bind_double(statement, place, argument->real);
    case DATUM_TEXT:
        return sqlite3_bind_text(statement, place, argument->text, -1, SQLITE_STATIC);
    default:
        return sqlite3_bind_null(statement, place);
    }
}

struct rows store_select(struct store *store, const char *name, struct arguments arguments,
                         struct error *err)
{
    struct rows rows = {store, prepare(store, name, err), SQLITE_OK, err};

    if (rows.statement && arguments.count < (size_t)sqlite3_bind_parameter_count(rows.statement))
        sqlite3_clear_bindings(rows.statement);
    arguments.count = MIN(arguments.count, (size_t)sqlite3_bind_parameter_count(rows.statement));
    for (size_t i = 0; rows.code == SQLITE_OK && arguments.list && i < arguments.count; i++)
        rows.code = bind_argument(rows.statement, (int)i + 1, &arguments.list[i]);
    return rows;
}

bool rows_next(struct rows *rows)
{
    if (rows->statement && (rows->code == SQLITE_OK || rows->code == SQLITE_ROW))
        rows->code = sqlite3_step(rows->statement);
    return rows->code == SQLITE_ROW;
}

int rows_end(struct rows *rows)
{
    bool is_well = rows->code == SQLITE_OK || rows->code == SQLITE_ROW || rows->code == SQLITE_DONE;
    int status = !rows->statement ? -1 : is_well ? 0 : store_failure(rows->store, rows->err);

    sqlite3_reset(rows->statement);
    return status;
}

int rows_column(const struct rows *rows, const char *name)
{
    for (int i = 0; i < sqlite3_column_count(rows->statement); i++)
        if (!strcmp(sqlite3_column_name(rows->statement, i), name))
            return i;
    abort();
}

int64_t rows_integer(const struct rows *rows, const char *name)
{
    return sqlite3_column_int64(rows->statement, rows_column(rows, name));
}

const char *rows_peek(const struct rows *rows, const char *name)
{
    return (const char *)sqlite3_column_text(rows->statement, rows_column(rows, name));
}

const char *rows_text(const struct rows *rows, const char *name, struct arena *arena)
{
    const char *text = rows_peek(rows, name);

    return text ? arena_strdup(arena, text) : NULL;
}

int64_t store_integer(struct store *store, const char *name, struct arguments arguments,
                      struct error *err)
{
    struct rows rows = store_select(store, name, arguments, err);
    int64_t value = rows_next(&rows) ? sqlite3_column_int64(rows.statement, 0) : 0;

    /* One that writes commits, and so can fail, only at its end. */
    while (rows_next(&rows))
        continue;
    return rows_end(&rows) ? -1 : value;
}

int store_execute(struct store *store, const char *name, struct arguments arguments,
                  struct error *err)
{
    return store_integer(store, name, arguments, err) < 0 ? -1 : 0;
}

int64_t store_insert(struct store *store, const char *name, struct arguments arguments,
                     struct error *err)
{
    return store_execute(store, name, arguments, err) ? -1 : sqlite3_last_insert_rowid(store->db);
}

static int transact(struct store *store, const char *begin,
                    int (*work)(void *context, struct error *err), void *context, struct error *err)
{
    struct error ignored;

    if (store_execute(store, begin, NO_ARGS, err))
        return -1;
    if (!work(context, err) && !store_execute(store, "commit", NO_ARGS, err))
        return 0;
    if (!sqlite3_get_autocommit(store->db)) /* some errors have rolled it back already */
        (void)store_execute(store, "rollback", NO_ARGS, &ignored);
    return -1;
}

int store_transaction(struct store *store, int (*work)(void *context, struct error *err),
                      void *context, struct error *err)
{
    return transact(store, "begin", work, context, err);
}

int store_snapshot(struct store *store, int (*work)(void *context, struct error *err),
                   void *context, struct error *err)
{
    return transact(store, "begin_reading", work, context, err);
}

void store_set_patience(struct store *store, int milliseconds)
{
    sqlite3_busy_timeout(store->db, milliseconds);
}
