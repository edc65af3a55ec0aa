#include "controller/output/comparison.h"

#include <string.h>

#include "proto/alloc.h"
#include "proto/text.h"

#define MOST_SIDE_BY_SIDE 4

/* The rows of one factor and metric, on their way to becoming lines of a table. */
struct section {
    struct arena arena;
    const char *factor;
    json_t *machines; /* each that gets columns of its own; none if they get lines */
    json_t *lines;    /* by what is held fixed, then by level */
};

static bool same_section(const json_t *a, const json_t *b)
{
    return !strcmp(row_text(a, "factor"), row_text(b, "factor")) &&
           !strcmp(row_text(a, "metric"), row_text(b, "metric"));
}

static bool compares_machines(const struct section *section)
{
    return !strcmp(section->factor, "machine");
}

static void choose_machines(struct section *section, const json_t *rows, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        const json_t *row = json_array_get(rows, i);

        if (compares_machines(section))
            json_object_set_new(section->machines, row_text(row, "baseline"), json_true());
        if (compares_machines(section) ||
            !strcmp(row_text(row, "machine"), row_text(row, "baseline_machine")))
            json_object_set_new(section->machines, row_text(row, "machine"), json_true());
    }
    if (json_object_size(section->machines) > MOST_SIDE_BY_SIDE)
        json_object_clear(section->machines);
}

static json_t *child(json_t *parent, const char *key)
{
    if (!json_object_get(parent, key))
        json_object_set_new(parent, key, json_object());
    return json_object_get(parent, key);
}

static void copy(json_t *line, const char *key, const json_t *row, const char *from)
{
    json_object_set(line, key, json_object_get(row, from));
}

/* Puts one side of a row in its line, under its machine's columns if that has any. */
static void place(struct section *section, const json_t *row, bool is_baseline)
{
    static const char *const cells[] = {"value", "ratio"};
    struct arena *arena = &section->arena;
    const char *machine = row_text(row, is_baseline ? "baseline_machine" : "machine");
    const char *level = row_text(row, is_baseline ? "baseline" : "level");
    const char *own = json_object_get(section->machines, machine) ? machine : "";
    const char *held = arena_printf(arena, "%s\n%s\n%s\n%s\n%s", row_text(row, "baseline_job"),
                                    row_text(row, "variant"), row_text(row, "baseline_direction"),
                                    *own ? "" : row_text(row, "baseline_machine"),
                                    compares_machines(section) ? "" : row_text(row, "baseline"));
    json_t *group = child(section->lines, held);
    const char *key = *own && compares_machines(section) ? "" : level;
    const char *value_key = arena_printf(arena, "value %s", own);
    json_t *line = child(group, key);

    /* Two targets of a machine, or two versions of a plan, each get their own lines. */
    while (json_object_get(line, value_key) &&
           !(is_baseline &&
             json_equal(json_object_get(line, value_key), json_object_get(row, "baseline_value"))))
        line = child(group, key = arena_printf(arena, "%s\n", key));
    copy(line, "job", row, is_baseline ? "baseline_job" : "job");
    copy(line, "direction", row, is_baseline ? "baseline_direction" : "direction");
    copy(line, "levels", row, "levels");
    if (!*own || !compares_machines(section))
        json_object_set_new(line, "level", json_string(level));
    if (!*own && !compares_machines(section))
        json_object_set_new(line, "machine", json_string(machine));
    if (is_baseline)
        copy(line, value_key, row, "baseline_value");
    for (size_t i = 0; !is_baseline && i < COUNT_OF(cells); i++)
        copy(line, arena_printf(arena, "%s %s", cells[i], own), row, cells[i]);
}

static void add_machine_columns(struct section *section, const char *machine, const char *title,
                                enum unit unit, struct column **columns, size_t *count)
{
    const struct column own[] = {
        {"value", title, unit, false},
        {"ratio", "ratio", UNIT_RATIO, false},
    };

    for (size_t i = 0; i < COUNT_OF(own); i++) {
        struct column *column = ARENA_PUSH(&section->arena, *columns, *count);

        *column = own[i];
        column->key = arena_printf(&section->arena, "%s %s", own[i].key, machine);
    }
}

static struct column *make_columns(struct section *section, const char *metric, enum unit unit)
{
    const struct column held[] = {
        {strcmp(section->factor, "job") ? "job" : "", "job", UNIT_PLAIN, true},
        {"levels", NULL, UNIT_LEVELS, false},
        {"direction", "op", UNIT_PLAIN, true},
        {"machine", "machine", UNIT_PLAIN, false},
        {"level", section->factor, UNIT_PLAIN, false},
    };
    json_t *machines = section->machines;
    struct column *columns = NULL;
    size_t count = 0;

    for (size_t i = 0; i < COUNT_OF(held); i++)
        *ARENA_PUSH(&section->arena, columns, count) = held[i];
    for (void *at = json_object_iter(machines); at; at = json_object_iter_next(machines, at))
        add_machine_columns(section, json_object_iter_key(at), json_object_iter_key(at), unit,
                            &columns, &count);
    add_machine_columns(section, "", metric, unit, &columns, &count);
    *ARENA_PUSH(&section->arena, columns, count) = (struct column){0};
    return columns;
}

static void print_section(enum format format, const json_t *rows, size_t first, size_t end,
                          enum unit unit)
{
    const json_t *head = json_array_get(rows, first);
    struct section section = {{0}, row_text(head, "factor"), json_object(), json_object()};
    struct table table = {.format = format, .spaced = true};

    choose_machines(&section, rows, first, end);
    for (size_t i = first; i < end; i++) {
        place(&section, json_array_get(rows, i), true);
        place(&section, json_array_get(rows, i), false);
    }
    table.columns = make_columns(&section, row_text(head, "metric"), unit);
    table_say(format, "%s%s by %s:", first ? "\n" : "", row_text(head, "metric"), section.factor);
    for (void *g = json_object_iter(section.lines); g;
         g = json_object_iter_next(section.lines, g)) {
        json_t *group = json_object_iter_value(g);

        for (void *at = json_object_iter(group); at; at = json_object_iter_next(group, at))
            table_add(&table, json_object_iter_value(at));
    }
    table_end(&table);
    json_decref(section.machines);
    json_decref(section.lines);
    arena_free(&section.arena);
}

void comparison_print(enum format format, json_t *rows, enum unit (*unit_of)(const char *metric))
{
    if (!format_is_for_people(format)) {
        table_print(format, (struct column[]){{.key = "levels", .unit = UNIT_LEVELS}, {0}}, rows);
        return;
    }
    for (size_t first = 0, end = 0; first < json_array_size(rows); first = end) {
        const json_t *head = json_array_get(rows, first);

        while (end < json_array_size(rows) && same_section(head, json_array_get(rows, end)))
            end++;
        print_section(format, rows, first, end, unit_of(row_text(head, "metric")));
    }
}
