/*
 * The table `incoming`, whose rows are those of a statement of another connection. One INSERT can
 * then take them all, which is several times quicker than one for each. ATTACH would not do: a
 * transaction can attach only ten files, and no temporary copy.
 */
#include "controller/store/internal.h"

#include <stdlib.h>

#define COLUMNS \
    "c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10, c11, c12, c13, c14, c15, c16, c17, c18, c19"

struct table {
    sqlite3_vtab base;
    struct incoming *incoming;
};

static struct incoming *incoming_of(const sqlite3_vtab_cursor *cursor)
{
    return ((struct table *)cursor->pVtab)->incoming;
}

static int connect_table(sqlite3 *db, void *incoming, int argc, const char *const *argv,
                         sqlite3_vtab **out, char **message)
{
    int code = sqlite3_declare_vtab(db, "CREATE TABLE incoming (" COLUMNS ")");

    (void)argc, (void)argv, (void)message;
    if (code == SQLITE_OK) {
        struct table *table = xcalloc(1, sizeof *table);

        table->incoming = incoming;
        *out = &table->base;
    }
    return code;
}

static int disconnect_table(sqlite3_vtab *table)
{
    free(table);
    return SQLITE_OK;
}

static int use_no_index(sqlite3_vtab *table, sqlite3_index_info *plan)
{
    (void)table, (void)plan;
    return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **cursor)
{
    (void)table;
    *cursor = xcalloc(1, sizeof **cursor);
    return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *cursor)
{
    free(cursor);
    return SQLITE_OK;
}

static int start_scan(sqlite3_vtab_cursor *cursor, int index, const char *name, int argc,
                      sqlite3_value **argv)
{
    (void)cursor, (void)index, (void)name, (void)argc, (void)argv;
    return SQLITE_OK;
}

static int next_row(sqlite3_vtab_cursor *cursor)
{
    struct incoming *incoming = incoming_of(cursor);

    incoming->code = sqlite3_step(incoming->rows);
    return SQLITE_OK;
}

static int is_at_end(sqlite3_vtab_cursor *cursor)
{
    return incoming_of(cursor)->code != SQLITE_ROW;
}

static int read_column(sqlite3_vtab_cursor *cursor, sqlite3_context *context, int column)
{
    sqlite3_value *value = sqlite3_column_value(incoming_of(cursor)->rows, column);

    if (sqlite3_value_type(value) == SQLITE_INTEGER) /* most are, and this is quicker */
        sqlite3_result_int64(context, sqlite3_value_int64(value));
    else
        sqlite3_result_value(context, value);
    return SQLITE_OK;
}

int store_add_incoming(struct store *store, struct error *err)
{
    static const sqlite3_module module = {
        .xConnect = connect_table,
        .xBestIndex = use_no_index,
        .xDisconnect = disconnect_table,
        .xOpen = open_cursor,
        .xClose = close_cursor,
        .xFilter = start_scan,
        .xNext = next_row,
        .xEof = is_at_end,
        .xColumn = read_column,
    };

    if (!store->incoming) {
        store->incoming = ARENA_NEW(&store->arena, struct incoming);
        if (sqlite3_create_module(store->db, "incoming", &module, store->incoming) != SQLITE_OK)
            return store_failure(store, err);
    }
    return 0;
}
