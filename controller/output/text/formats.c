/* The formats, and the two that are for programs. */
#include "controller/output/text/table.h"

#include <stdio.h>
#include <strings.h>

#include "common/suggest.h"

static void print_json(struct table *table, struct cells row)
{
    json_t *object = json_object();

    FOR_EACH (cell, row)
        if (cell->key)
            json_object_set(object, cell->key, cell->value);
    fputs(table->row_count ? ",\n  " : "[\n  ", stdout);
    json_dumpf(object, stdout, JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
    json_decref(object);
}

static void end_json(struct table *table)
{
    puts(table->row_count ? "\n]" : "[]");
}

static void print_csv_line(struct cells row, bool is_header)
{
    struct text line = {0};
    const char *comma = "";

    FOR_EACH (cell, row) {
        json_t *key = is_header ? json_text(cell->key) : NULL;

        if (cell->key) {
            text_printf(&line, "%s", comma);
            cell_for_csv(is_header ? key : cell->value, &line);
            comma = ",";
        }
        json_decref(key);
    }
    /* Readers skip a blank line, and would lose a row of one empty cell. */
    puts(line.length ? line.data : "\"\"");
    text_free(&line);
}

static void print_csv_header(struct table *table, struct cells row)
{
    (void)table;
    print_csv_line(row, true);
}

static void print_csv(struct table *table, struct cells row)
{
    (void)table;
    print_csv_line(row, false);
}

static const struct format formats[] = {
    {"table", .row = columns_add, .end = columns_print, .for_people = true},
    {"json", .row = print_json, .end = end_json},
    {"csv", .head = print_csv_header, .row = print_csv},
    {"markdown", "md", .row = columns_add, .end = columns_print, .for_people = true,
     .is_markdown = true},
};

const struct format *const default_format = formats;

const struct format *format_find(const char *name, struct error *err)
{
    struct suggestion suggestion = {.typed = name};
    struct text names = {0};

    for (const struct format *one = formats; one < formats + COUNT_OF(formats); one++)
        if (!strcasecmp(name, one->name) || (one->alias && !strcasecmp(name, one->alias)))
            return one;
    text_printf(&names, "choose from");
    for (const struct format *one = formats; one < formats + COUNT_OF(formats); one++) {
        suggestion_offer(&suggestion, one->name);
        text_join(&names, one == formats ? " " : ", ", one->name);
    }
    error_set(err, ERROR_FAILED, "--format: '%s' is not a format; %s", name,
              suggestion_or(&suggestion, names.data));
    text_free(&names);
    return NULL;
}

static void take(struct table *table, struct cells cells, bool is_row)
{
    if (!table->has_head && table->format->head)
        table->format->head(table, cells);
    table->has_head = true;
    if (is_row)
        table->format->row(table, cells);
    table->row_count += is_row;
    FOR_EACH (cell, cells)
        json_decref(cell->value);
}

void table_head(struct table *table, struct cells like)
{
    if (table->keeps_empty && table->format->for_people)
        columns_add(table, like);
    take(table, like, false);
}

void table_add(struct table *table, struct cells row)
{
    take(table, row, true);
}

void table_add_query_row(void *table, struct query_row row)
{
    struct cell *cells = xcalloc(row.count, sizeof *cells);

    for (size_t i = 0; i < row.count; i++)
        cells[i] = cell_datum(row.names[i], row.names[i], row.values ? row.values[i] : NO_DATUM);
    (row.values ? table_add : table_head)(table, (struct cells){cells, row.count});
    free(cells);
}

void table_end(struct table *table)
{
    if (table->format->end)
        table->format->end(table);
    table_abandon(table);
}

void table_abandon(struct table *table)
{
    arena_free(&table->arena);
}
