#include "controller/output/table.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "controller/plan/suggest.h"

#define MAIL_WIDTH 72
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

/* Levels are for people; programs have the variant, and a flat row. */
static bool is_shown(const struct table *table, const char *key)
{
    for (const struct column *column = table->columns; column && column->key; column++)
        if (column->unit == UNIT_LEVELS && !strcmp(column->key, key))
            return format_is_for_people(table->format);
    return true;
}

static void print_json(const struct table *table, const json_t *row)
{
    json_t *shown = json_object();

    for (size_t i = 0; i < json_array_size(table->keys); i++) {
        const char *key = json_string_value(json_array_get(table->keys, i));

        json_object_set(shown, key, json_object_get(row, key));
    }
    fputs(table->row_count ? ",\n  " : "[\n  ", stdout);
    json_dumpf(shown, stdout, JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
    json_decref(shown);
}

void table_set_keys(struct table *table, json_t *keys)
{
    table->keys = json_array();
    for (size_t i = 0; i < json_array_size(keys); i++)
        if (is_shown(table, json_string_value(json_array_get(keys, i))))
            json_array_append(table->keys, json_array_get(keys, i));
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
        print_json(table, row);
    } else if (table->format == FORMAT_CSV) {
        print_csv(table, row);
    } else {
        table->rows = table->rows ? table->rows : json_array();
        json_array_append(table->rows, row);
    }
    table->row_count++;
}

void table_add_new(struct table *table, json_t *row)
{
    table_add(table, row);
    json_decref(row);
}

static char *finish_cell(enum format format, struct text *text, struct arena *arena)
{
    char *cell = text_finish(text, arena);

    if (format != FORMAT_MARKDOWN)
        return cell;
    cell_escape_markdown(cell, text);
    return text_finish(text, arena);
}

/* Returns whether the column is worth printing. One of levels has the `axis` that it shows. */
static bool lay_out(const struct table *table, const struct column *column, const char *axis,
                    struct laid_column *laid, struct arena *arena)
{
    bool any = false, varied = table->row_count < 2;
    struct text text = {0};

    *laid =
        (struct laid_column){.cells = arena_calloc(arena, table->row_count + 1, sizeof(char *))};
    cell_escape_controls(axis ? axis : column->title, &text);
    laid->cells[0] = finish_cell(table->format, &text, arena);
    for (size_t row = 1; row <= table->row_count; row++) {
        json_t *value = json_object_get(json_array_get(table->rows, row - 1), column->key);

        value = axis ? json_object_get(value, axis) : value;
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

static void add_column(const struct table *table, const struct column *column,
                       struct laid_column **columns, size_t *count, struct arena *arena)
{
    json_t *axes = json_object();
    struct laid_column laid;

    if (column->unit != UNIT_LEVELS && lay_out(table, column, NULL, &laid, arena))
        *ARENA_PUSH(arena, *columns, *count) = laid;
    for (size_t row = 0; column->unit == UNIT_LEVELS && row < table->row_count; row++)
        json_object_update(axes, json_object_get(json_array_get(table->rows, row), column->key));
    for (void *at = json_object_iter(axes); at; at = json_object_iter_next(axes, at))
        if (lay_out(table, column, json_object_iter_key(at), &laid, arena))
            *ARENA_PUSH(arena, *columns, *count) = laid;
    json_decref(axes);
}

/* SIZE_MAX if the output is not to one. */
static size_t terminal_width(void)
{
    struct winsize size = {0};

    return !ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_col ? size.ws_col : SIZE_MAX;
}

/* Returns how many columns are left, and names in `dropped` those that went. */
static size_t fit_terminal(const struct table *table, struct laid_column *columns, size_t count,
                           struct text *dropped)
{
    size_t width = 0, room = table->format == FORMAT_TABLE ? terminal_width() : SIZE_MAX;

    for (size_t i = 0; i < count; i++)
        width += columns[i].width + (i ? 2 : 0);
    for (int turn = 0; table->expendable && width > room && table->expendable[turn]; turn++) {
        for (size_t i = 0; i < count; i++) {
            if (words_find(table->expendable, columns[i].cells[0]) != turn)
                continue;
            text_join(dropped, ", ", columns[i].cells[0]);
            width -= columns[i].width + 2;
            memmove(&columns[i], &columns[i + 1], (--count - i) * sizeof *columns);
            break;
        }
    }
    return count;
}

static void print_for_people(const struct table *table)
{
    struct laid_column *columns = NULL;
    struct text dropped = {0};
    struct arena arena = {0};
    size_t count = 0;

    for (const struct column *column = table->columns; column && column->key; column++)
        add_column(table, column, &columns, &count, &arena);
    for (size_t i = 0; !table->columns && i < json_array_size(table->keys); i++) {
        const char *key = json_string_value(json_array_get(table->keys, i));

        add_column(table, &(struct column){.key = key, .title = key}, &columns, &count, &arena);
    }
    count = fit_terminal(table, columns, count, &dropped);
    if (count && table->spaced)
        putchar('\n');
    for (size_t row = 0; count && row <= table->row_count; row++) {
        print_line(table->format, columns, count, row);
        if (!row && table->format == FORMAT_MARKDOWN)
            print_markdown_rule(columns, count);
    }
    if (dropped.length)
        printf("(A wider terminal, or a pipe, also gets %s.)\n", dropped.data);
    text_free(&dropped);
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

void table_say_keys(enum format format, const char *header)
{
    if (format == FORMAT_CSV)
        puts(header);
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

/* Piped text is left in whole lines, for grep. */
static size_t prose_width(enum format format)
{
    if (format == FORMAT_MARKDOWN)
        return MAIL_WIDTH;
    return terminal_width() == SIZE_MAX ? SIZE_MAX : MIN(terminal_width(), 100);
}

static void print_wrapped(enum format format, const char *mark, const char *prose)
{
    size_t width = prose_width(format), used = strlen(mark);
    struct arena arena = {0};
    struct text text = {0};
    char *rest;

    cell_escape_controls(prose, &text);
    rest = finish_cell(format, &text, &arena);
    fputs(mark, stdout);
    for (const char *word, *space = ""; (word = strsep(&rest, " ")); space = " ") {
        /* A line that began with a sign or a digit could be taken for Markdown. */
        if (*space && used + 1 + cell_width(word) >= width &&
            (format != FORMAT_MARKDOWN ||
             isalpha((unsigned char)word[text_starts_with(word, "--") ? 2 : 0]))) {
            printf("\n%*s", (int)strlen(mark), "");
            used = strlen(mark);
            space = "";
        }
        printf("%s%s", space, word);
        used += strlen(space) + cell_width(word);
    }
    putchar('\n');
    arena_free(&arena);
}

void table_say_wrapped(enum format format, bool spaced, const char *text)
{
    if (!format_is_for_people(format))
        return;
    fputs(spaced ? "\n" : "", stdout);
    print_wrapped(format, "", text);
}

void table_say_item(enum format format, const char *text)
{
    if (format_is_for_people(format))
        print_wrapped(format, "- ", text);
}

void table_say_lines(const char *text)
{
    struct text safe = {0};

    cell_escape_all_but_lines(text, &safe);
    fputs(text_string(&safe), stdout);
    text_free(&safe);
}
