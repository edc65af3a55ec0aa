/* Lays a table out for people: in plain columns, or in Markdown's. */
#include "controller/output/text/table.h"

#include <stdio.h>
#include <string.h>

#include "common/units.h"

struct column {
    size_t place, number; /* of its cell in a row; and among the columns, as they were met */
    struct words lines;   /* its title, then its cells so far. One that is NULL is empty */
    size_t width;
    bool right_aligned, only_if_varied;
};

struct columns {
    struct column *list;
    size_t count;
};

static const char *line_of(const struct column *column, size_t line)
{
    return line < column->lines.count && column->lines.list[line] ? column->lines.list[line] : "";
}

static bool has_titles(const struct table *table)
{
    return !table->is_bare || table->format->is_markdown;
}

static void put(struct table *table, struct column *column, size_t line, struct text *text)
{
    while (column->lines.count <= line)
        (void)ARENA_PUSH(&table->arena, column->lines.list, column->lines.count);
    column->lines.list[line] = prose_finish(table->format, text, &table->arena);
    if (line || has_titles(table))
        column->width = MAX(column->width, cell_width(column->lines.list[line]));
}

static void add_cell(struct table *table, const struct cell *cell, size_t place, const char *level,
                     json_t *value)
{
    struct column *column = MAP_ITEM(&table->columns, struct column,
                                     TUPLE(decimal((int64_t)place).text, level), &table->arena);
    struct text text = {0};

    if (!column->lines.count) {
        *column = (struct column){place, table->columns.count,
                                  .width = table->format->is_markdown ? 3 : 0,
                                  .only_if_varied = cell->only_if_varied};
        cell_escape_controls(level ? level : cell->title, &text);
        put(table, column, 0, &text);
    }
    column->right_aligned |= json_is_number(value) || cell->unit == UNIT_FIGURE;
    cell_for_people(value, cell->unit, &text);
    put(table, column, table->row_count + 1, &text);
}

void columns_add(struct table *table, struct cells row)
{
    FOR_EACH (cell, row) {
        size_t place = (size_t)(cell - row.list);
        const char *level;
        json_t *value;

        if (cell->unit == UNIT_LEVELS) {
            json_object_foreach (cell->value, level, value)
                add_cell(table, cell, place, level, value);
        } else if (cell->title) {
            add_cell(table, cell, place, NULL, cell->value);
        }
    }
}

static bool is_worth_printing(const struct table *table, const struct column *column)
{
    bool any = false, varied = table->row_count < 2;

    for (size_t line = 1; line <= table->row_count; line++) {
        any |= *line_of(column, line) != '\0';
        varied |= strcmp(line_of(column, line), line_of(column, 1)) != 0;
    }
    return table->keeps_empty || (any && (varied || !column->only_if_varied));
}

static int in_order(const void *a, const void *b)
{
    const struct column *first = a, *second = b;
    int order = COMPARE(first->place, second->place);

    return order ? order : COMPARE(first->number, second->number);
}

/* Names in `dropped` the columns that it leaves out. */
static void fit_terminal(struct table *table, struct columns *columns, struct text *dropped)
{
    size_t width = 0, room = table->format->is_markdown ? SIZE_MAX : terminal_width();
    char *titles = table->expendable ? arena_strdup(&table->arena, table->expendable) : NULL;

    FOR_EACH (column, *columns)
        width += column->width + (column > columns->list ? 2 : 0);
    for (const char *title; width > room && (title = strsep(&titles, " "));) {
        FOR_EACH (column, *columns) {
            if (strcmp(title, line_of(column, 0)) != 0)
                continue;
            text_join(dropped, ", ", title);
            width -= column->width + 2;
            memmove(column, column + 1,
                    (size_t)(columns->list + --columns->count - column) * sizeof *column);
            break;
        }
    }
}

static void print_line(bool is_markdown, struct columns columns, size_t number)
{
    struct text line = {0};

    FOR_EACH (column, columns) {
        const char *cell = line_of(column, number);
        int gap = (int)(column->width - cell_width(cell));

        text_printf(&line, "%s%*s%s%*s%s", is_markdown ? "| " : "", column->right_aligned ? gap : 0,
                    "", cell, column->right_aligned ? 0 : gap, "", is_markdown ? " " : "  ");
    }
    text_printf(&line, "%s", is_markdown ? "|" : "");
    while (line.length && line.data[line.length - 1] == ' ')
        line.data[--line.length] = '\0';
    puts(line.data);
    text_free(&line);
}

static void print_markdown_rule(struct columns columns)
{
    FOR_EACH (column, columns) {
        fputs("| ", stdout);
        for (size_t k = 1; k < column->width; k++)
            putchar('-');
        fputs(column->right_aligned ? ": " : "- ", stdout);
    }
    puts("|");
}

void columns_print(struct table *table)
{
    struct columns columns = {0};
    struct text dropped = {0};

    for (size_t i = 0; i < table->columns.count; i++)
        if (is_worth_printing(table, table->columns.items[i]))
            *ARENA_PUSH(&table->arena, columns.list, columns.count) =
                *(struct column *)table->columns.items[i];
    SORT(columns, in_order);
    fit_terminal(table, &columns, &dropped);
    if (columns.count && table->spaced)
        putchar('\n');
    for (size_t line = has_titles(table) ? 0 : 1; columns.count && line <= table->row_count;
         line++) {
        print_line(table->format->is_markdown, columns, line);
        if (!line && table->format->is_markdown)
            print_markdown_rule(columns);
    }
    if (dropped.length && has_titles(table))
        printf("(A wider terminal, or a pipe, also gets %s.)\n", dropped.data);
    text_free(&dropped);
}
