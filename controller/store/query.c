#include "controller/store/query.h"

#include <math.h>
#include <string.h>

#include "common/map.h"
#include "controller/store/internal.h"

static struct datum read_value(sqlite3_stmt *statement, int column, struct arena *arena)
{
    int type = sqlite3_column_type(statement, column);
    const unsigned char *bytes;
    struct text hex = {0};

    if (type == SQLITE_INTEGER)
        return INTEGER(sqlite3_column_int64(statement, column));
    if (type == SQLITE_FLOAT && isfinite(sqlite3_column_double(statement, column)))
        return REAL(sqlite3_column_double(statement, column));
    if (type != SQLITE_BLOB)
        return TEXT((const char *)sqlite3_column_text(statement, column));
    bytes = sqlite3_column_blob(statement, column);
    for (int i = 0; i < sqlite3_column_bytes(statement, column); i++)
        text_printf(&hex, "%02x", bytes[i]);
    return TEXT(text_finish(&hex, arena));
}

/* Two columns may have one name, and two keys may not: the second becomes NAME:2. */
static struct query_row name_columns(sqlite3_stmt *statement, struct arena *arena)
{
    struct query_row row = {0};
    struct map taken = {0};

    for (int i = 0; i < sqlite3_column_count(statement); i++) {
        char *given = arena_strdup(arena, sqlite3_column_name(statement, i)), *name = given;

        text_scrub(given);
        for (int copy = 2; !map_add(&taken, TUPLE(name), arena); copy++)
            name = arena_printf(arena, "%s:%d", given, copy);
        *ARENA_PUSH(arena, row.names, row.count) = name;
    }
    return row;
}

/* `documents` names the columns that hold JSON. */
static int visit_rows(struct rows rows, const char *documents, struct row_visitor visitor)
{
    bool more = rows_next(&rows);
    struct arena arena = {0};
    struct query_row row = name_columns(rows.statement, &arena);

    if (more || rows.code == SQLITE_DONE)
        visitor.visit(visitor.context, row);
    for (; more; more = rows_next(&rows)) {
        struct arena own = {0};
        struct datum *values = arena_calloc(&own, row.count, sizeof *values);

        for (size_t i = 0; i < row.count; i++) {
            values[i] = read_value(rows.statement, (int)i, &own);
            values[i].kind =
                !words_contain(documents, row.names[i]) ? values[i].kind : DATUM_DOCUMENT;
        }
        visitor.visit(visitor.context, (struct query_row){row.names, values, row.count});
        arena_free(&own);
    }
    arena_free(&arena);
    return rows_end(&rows);
}

int query_results(struct store *store, struct ids runs, struct row_visitor visitor,
                  struct error *err)
{
    struct arena arena = {0};
    int status =
        visit_rows(store_select(store, "list_results", ARGS(encode_ids(runs, &arena)), err),
                   "params labels captures", visitor);

    arena_free(&arena);
    return status;
}

/* sqlite3_stmt_readonly passes ATTACH, which makes files, and pragmas that set something. */
static int only_reading(void *context, int action, const char *first, const char *second,
                        const char *database, const char *view)
{
    static const char *const looking[] = {"table_info", "table_xinfo", "index_list", "index_info"};

    (void)context, (void)database, (void)view;
    if (action == SQLITE_PRAGMA && second) {
        for (size_t i = 0; i < COUNT_OF(looking); i++)
            if (!sqlite3_stricmp(first, looking[i]))
                return SQLITE_OK;
        return SQLITE_DENY;
    }
    return action == SQLITE_ATTACH || action == SQLITE_DETACH ? SQLITE_DENY : SQLITE_OK;
}

static int prepare_query(sqlite3 *db, const char *sql, sqlite3_stmt **statement, struct error *err)
{
    sqlite3_stmt *second = NULL;
    const char *rest = "";
    int code = sqlite3_prepare_v2(db, sql, -1, statement, &rest);
    bool has_more;

    if (code == SQLITE_AUTH || (*statement && !sqlite3_stmt_readonly(*statement)))
        return fail(err, "iolab sql only reads; use sqlite3 to change the database");
    if (code != SQLITE_OK)
        return fail(err, "the query: %s; `iolab sql --help` lists the views", sqlite3_errmsg(db));
    if (!*statement)
        return fail(err, "the query is empty; try: iolab sql 'select * from runs'");
    has_more = sqlite3_prepare_v2(db, rest, -1, &second, NULL) != SQLITE_OK || second;
    sqlite3_finalize(second);
    return has_more ? fail(err, "the query has several statements; give one at a time") : 0;
}

int query_run(struct store *store, const char *sql, struct row_visitor visitor, struct error *err)
{
    sqlite3_stmt *statement = NULL;
    int status;

    sqlite3_set_authorizer(store->db, only_reading, NULL);

    status = prepare_query(store->db, sql, &statement, err);
    if (!status)
        status = visit_rows((struct rows){store, statement, SQLITE_OK, err}, NULL, visitor);
    sqlite3_finalize(statement);

    sqlite3_set_authorizer(store->db, NULL, NULL);
    return status;
}
