/* Turns what a statement yields into JSON rows, and guards the statements that users write. */
#include "controller/store/internal.h"

#include <math.h>
#include <stdlib.h>

#include "proto/text.h"

#define JSON_COLUMNS "labels levels params options setting jobs points phases ids"

static json_t *blob_value(const unsigned char *bytes, int length)
{
    struct text hex = {0};
    json_t *value;

    for (int i = 0; i < length; i++)
        text_printf(&hex, "%02x", bytes[i]);
    value = json_string(text_string(&hex));
    text_free(&hex);
    return value;
}

static json_t *column_value(sqlite3_stmt *statement, int column)
{
    int type = sqlite3_column_type(statement, column);
    const void *bytes;

    if (type == SQLITE_INTEGER)
        return json_integer(sqlite3_column_int64(statement, column));
    if (type == SQLITE_FLOAT && isfinite(sqlite3_column_double(statement, column)))
        return json_real(sqlite3_column_double(statement, column));
    if (type == SQLITE_BLOB) {
        bytes = sqlite3_column_blob(statement, column);
        return blob_value(bytes, sqlite3_column_bytes(statement, column));
    }
    bytes = type == SQLITE_NULL ? NULL : sqlite3_column_text(statement, column);
    return bytes ? row_string(bytes) : json_null();
}

static json_t *object_value(sqlite3_stmt *statement, int column)
{
    const char *text = (const char *)sqlite3_column_text(statement, column);
    json_t *object = text ? json_loads(text, 0, NULL) : NULL;

    return object ? object : json_null();
}

/* Two columns may have one name, and two keys may not: the second becomes NAME:2. */
static json_t *column_names(sqlite3_stmt *statement)
{
    json_t *names = json_array(), *taken = json_object();

    for (int i = 0; i < sqlite3_column_count(statement); i++) {
        char *given = xstrdup(sqlite3_column_name(statement, i)), *name;

        text_scrub(given);
        name = xstrdup(given);
        for (int copy = 2; json_object_get(taken, name); copy++) {
            free(name);
            name = xprintf("%s:%d", given, copy);
        }
        json_object_set_new(taken, name, json_true());
        json_array_append_new(names, json_string(name));
        free(name);
        free(given);
    }
    json_decref(taken);
    return names;
}

int store_visit(const struct store *store, sqlite3_stmt *statement,
                const struct row_visitor *visitor, struct error *err)
{
    int code = sqlite3_step(statement);
    json_t *names = visitor ? column_names(statement) : NULL;

    if (visitor && visitor->columns && (code == SQLITE_ROW || code == SQLITE_DONE))
        visitor->columns(visitor->context, names);
    for (; code == SQLITE_ROW; code = sqlite3_step(statement)) {
        json_t *row = json_object();

        for (size_t i = 0; i < json_array_size(names); i++) {
            const char *name = json_string_value(json_array_get(names, i));
            bool is_object = !store->in_user_query && words_find(JSON_COLUMNS, name) >= 0;

            json_object_set_new(row, name,
                                (is_object ? object_value : column_value)(statement, (int)i));
        }
        if (visitor)
            visitor->row(visitor->context, row);
        json_decref(row);
    }
    json_decref(names);
    return store_finish(store, statement, code, err);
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

int store_query_text(struct store *store, const char *sql, const struct row_visitor *visitor,
                     struct error *err)
{
    sqlite3_stmt *statement = NULL;
    int status;

    sqlite3_set_authorizer(store->db, only_reading, NULL);
    store->in_user_query = true;
    status = prepare_query(store->db, sql, &statement, err);
    if (!status)
        status = store_visit(store, statement, visitor, err);
    sqlite3_finalize(statement);
    store->in_user_query = false;
    sqlite3_set_authorizer(store->db, NULL, NULL);
    return status;
}
