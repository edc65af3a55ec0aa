#include "controller/cli/command.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "common/encoding.h"
#include "common/files.h"
#include "controller/store/query.h"

#define MAX_QUERY_BYTES (1u << 20)

static const char *read_query(struct invocation *call, struct error *err)
{
    const char *source = call->operands.count ? call->operands.list[0] : "-", *query = NULL;
    bool from_stdin = !strcmp(source, "-");
    struct text bytes = {0};

    if (!from_stdin && !text_ends_with(source, ".sql"))
        return source;
    if (!call->operands.count && isatty(STDIN_FILENO))
        error_set(err, ERROR_FAILED, "give a query, as in: iolab sql 'select * from runs'");
    else if (from_stdin ? file_read_fd(STDIN_FILENO, MAX_QUERY_BYTES, &bytes)
                        : file_read(source, MAX_QUERY_BYTES, &bytes))
        error_set(err, ERROR_FAILED, "cannot read %s: %s; give a file of at most 1 MiB", source,
                  strerror(errno));
    else if (!(query = encoding_to_utf8(text_string(&bytes), bytes.length, &call->arena)))
        error_set(err, ERROR_FAILED, "%s is not text; save it as UTF-8", source);
    text_free(&bytes);
    return query;
}

static int query(struct invocation *call, struct error *err)
{
    const char *sql = read_query(call, err);
    struct store *store = sql ? invocation_open_store(call, STORE_READ, err) : NULL;
    struct table table = {call->format, .keeps_empty = true};
    int status =
        store ? query_run(store, sql, (struct row_visitor){table_add_query_row, &table}, err) : -1;

    (status ? table_abandon : table_end)(&table);
    store_close(store);
    return status;
}

const struct command sql_command = {
    .name = "sql",
    .settings = "format db",
    .most_operands = 1,
    .run = query,
};
