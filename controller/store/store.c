#include "controller/store/internal.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "controller/embedded.h"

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

static int bind_argument(sqlite3_stmt *statement, int place, const struct argument *argument)
{
    switch (argument->kind) {
    case ARGUMENT_INTEGER:
        return sqlite3_bind_int64(statement, place, argument->integer);
    case ARGUMENT_REAL:
        return sqlite3_bind_double(statement, place, argument->real);
    case ARGUMENT_TEXT:
        return sqlite3_bind_text(statement, place, argument->text, -1, SQLITE_STATIC);
    default:
        return sqlite3_bind_null(statement, place);
    }
}

sqlite3_stmt *store_statement(struct store *store, const char *name, struct arguments arguments,
                              struct error *err)
{
    sqlite3_stmt *statement = prepare(store, name, err);

    if (statement && arguments.count < (size_t)sqlite3_bind_parameter_count(statement))
        sqlite3_clear_bindings(statement);
    for (size_t i = 0; statement && i < arguments.count; i++) {
        if (bind_argument(statement, (int)i + 1, &arguments.list[i]) != SQLITE_OK) {
            store_failure(store, err);
            return NULL;
        }
    }
    return statement;
}

int store_finish(const struct store *store, sqlite3_stmt *statement, int code, struct error *err)
{
    int status = code == SQLITE_DONE ? 0 : store_failure(store, err);

    sqlite3_reset(statement);
    return status;
}

int store_query(struct store *store, const char *name, struct arguments arguments,
                const struct row_visitor *visitor, struct error *err)
{
    sqlite3_stmt *statement = store_statement(store, name, arguments, err);

    return statement ? store_visit(store, statement, visitor, err) : -1;
}

int store_execute(struct store *store, const char *name, struct arguments arguments,
                  struct error *err)
{
    return store_query(store, name, arguments, NULL, err);
}

int64_t store_insert(struct store *store, const char *name, struct arguments arguments,
                     struct error *err)
{
    return store_execute(store, name, arguments, err) ? -1 : sqlite3_last_insert_rowid(store->db);
}

int64_t store_integer(struct store *store, const char *name, struct arguments arguments,
                      struct error *err)
{
    sqlite3_stmt *statement = store_statement(store, name, arguments, err);
    int code = statement ? sqlite3_step(statement) : SQLITE_ERROR;
    int64_t value = code == SQLITE_ROW ? sqlite3_column_int64(statement, 0) : 0;

    if (!statement || store_finish(store, statement, code == SQLITE_ROW ? SQLITE_DONE : code, err))
        return -1;
    return value;
}

static void append_row(void *rows, json_t *row)
{
    json_array_append(rows, row);
}

json_t *store_rows(struct store *store, const char *name, struct arguments arguments,
                   struct error *err)
{
    json_t *rows = json_array();

    if (!store_query(store, name, arguments, &(struct row_visitor){NULL, append_row, rows}, err))
        return rows;
    json_decref(rows);
    return NULL;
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
