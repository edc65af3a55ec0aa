#include "controller/output/table.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "controller/output/cells.h"
#include "controller/plan/suggest.h"

#define FORMATS "table json csv markdown|md"

/* A column as it will be printed. Its first cell is its title. */
struct laid_column {
    char **cells;
    size_t width;
    bool right_aligned;
};

int format_parse(const char *name, enum format *format, struct error *err)
{
    struct suggestion suggestion = {.typed = name};
    int found = words_find(FORMATS, name);

    if (found >= 0) {
        *format = (enum format)found;
        return 0;
    }
    suggestion_offer_words(&suggestion, FORMATS);
    return fail(err, "--format: '%s' is not a format; %s", name,
                suggestion_or(&suggestion, "choose from table, json, csv, markdown"));
}

bool format_is_for_people(enum format format)
{
    return format == FORMAT_TABLE || format == FORMAT_MARKDOWN;
}

/* With no row, it prints the header. */
static void print_csv(const struct table *table, const json_t *row)
{
    struct text line = {0};

    for (size_t i = 0; i < json_array_size(table->keys); i++) {
        const json_t *key = json_array_get(table->keys, i);

        text_printf(&line, "%s", i ? "," : "");
        cell_for_csv(row ? json_object_get(row, json_string_value(key)) : key, &line);
    }
    /* Readers skip a blank line, and would lose a row of one empty cell. */
    puts(line.length ? line.data : "\"\"");
    text_free(&line);
}

void table_set_keys(struct table *table, json_t *keys)
{
    table->keys = json_incref(keys);
    if (table->format == FORMAT_CSV)
        print_csv(table, NULL);
}

void table_add(struct table *table, json_t *row)
{
    if (!table->keys) {
        json_t *keys = json_array();

        for (void *at = json_object_iter(row); at; at = json_object_iter_next(row, at))
            json_array_append_new(keys, json_string(json_object_iter_key(at)));
        table_set_keys(table, keys);
        json_decref(keys);
    }
    if (table->format == FORMAT_JSON) {
        fputs(table->row_count ? ",\n  " : "[\n  ", stdout);
        json_dumpf(row, stdout, JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
    } else if (table->format == FORMAT_CSV) {
        print_csv(table, row);
    } else {
        table->rows = table->rows ? table->rows : json_array();
        json_array_append(table->rows, row);
    }
    table->row_count++;
}

static char *finish_cell(enum format format, struct text *text, struct arena *arena)
{
    char *cell = text_finish(text, arena);

    if (format != FORMAT_MARKDOWN)
        return cell;
    cell_escape_markdown(cell, text);
    return text_finish(text, arena);
}

/* Returns whether the column is worth printing. */
static bool lay_out(const struct table *table, const struct column *column,
                    struct laid_column *laid, struct arena *arena)
{
    bool any = false, varied = table->row_count < 2;
    struct text text = {0};

    *laid =
        (struct laid_column){.cells = arena_calloc(arena, table->row_count + 1, sizeof(char *))};
    cell_escape_controls(column->title, &text);
    laid->cells[0] = finish_cell(table->format, &text, arena);
    for (size_t row = 1; row <= table->row_count; row++) {
        const json_t *value = json_object_get(json_array_get(table->rows, row - 1), column->key);

        cell_for_people(value, column->unit, &text);
        any |= text.length > 0;
        laid->right_aligned |= json_is_number(value) || column->unit == UNIT_FIGURE;
        laid->cells[row] = finish_cell(table->format, &text, arena);
        varied |= strcmp(laid->cells[row], laid->cells[1]) != 0;
    }
    laid->width = table->format == FORMAT_MARKDOWN ? 3 : 0;
    for (size_t row = 0; row <= table->row_count; row++)
        laid->width = MAX(laid->width, cell_width(laid->cells[row]));
    return !table->columns || (any && (varied || !column->only_if_varied));
}

static void print_line(enum format format, const struct laid_column *columns, size_t count,
                       size_t row)
{
    struct text line = {0};

    for (size_t i = 0; i < count; i++) {
        const char *cell = columns[i].cells[row];
        int gap = (int)(columns[i].width - cell_width(cell));

        text_printf(
            &line, "%s%*s%s%*s", format == FORMAT_MARKDOWN ? (i ? " | " : "| ") : (i ? "  " : ""),
            columns[i].right_aligned ? gap : 0, "", cell, columns[i].right_aligned ? 0 : gap, "");
    }
    text_printf(&line, "%s", format == FORMAT_MARKDOWN ? " |" : "");
    while (line.length && line.data[line.length - 1] == ' ')
        line.data[--line.length] = '\0';
    puts(line.data);
    text_free(&line);
}

static void print_markdown_rule(const struct laid_column *columns, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        fputs("| ", stdout);
        for (size_t k = 1; k < columns[i].width; k++)
            putchar('-');
        fputs(columns[i].right_aligned ? ": " : "- ", stdout);
    }
    puts("|");
}

static void print_for_people(const struct table *table)
{
    struct laid_column *columns = NULL, laid;
    struct arena arena = {0};
    size_t count = 0;

    for (size_t i = 0;
         table->columns ? table->columns[i].key != NULL : i < json_array_size(table->keys); i++) {
        const char *key = json_string_value(json_array_get(table->keys, i));
        struct column plain = {.key = key, .title = key};

        if (lay_out(table, table->columns ? &table->columns[i] : &plain, &laid, &arena))
            *ARENA_PUSH(&arena, columns, count) = laid;
    }
    for (size_t row = 0; count && row <= table->row_count; row++) {
        print_line(table->format, columns, count, row);
        if (!row && table->format == FORMAT_MARKDOWN)
            print_markdown_rule(columns, count);
    }
    arena_free(&arena);
}

void table_end(struct table *table)
{
    if (table->format == FORMAT_JSON)
        puts(table->row_count ? "\n]" : "[]");
    else if (format_is_for_people(table->format))
        print_for_people(table);
    table_abandon(table);
}

void table_abandon(struct table *table)
{
    json_decref(table->keys);
    json_decref(table->rows);
    table->keys = table->rows = NULL;
}

void table_print(enum format format, const struct column *columns, json_t *rows)
{
    struct table table = {.format = format, .columns = columns};

    for (size_t i = 0; i < json_array_size(rows); i++)
        table_add(&table, json_array_get(rows, i));
    table_end(&table);
}

void table_say(enum format format, const char *text_format, ...)
{
    struct arena arena = {0};
    struct text text = {0};
    va_list arguments;
    char *said;

    if (!format_is_for_people(format))
        return;
    va_start(arguments, text_format);
    if (vasprintf(&said, text_format, arguments) >= 0) {
        /* Newlines at its start are its own; any others came with someone's text. */
        size_t blank_lines = strspn(said, "\n");

        cell_escape_controls(said + blank_lines, &text);
        printf("%.*s%s\n", (int)blank_lines, said, finish_cell(format, &text, &arena));
        free(said);
    }
    va_end(arguments);
    arena_free(&arena);
}
