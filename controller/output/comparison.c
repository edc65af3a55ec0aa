#include "controller/output/comparison.h"

#include <string.h>

#include "controller/output/cells.h"
#include "controller/output/sentences.h"
#include "proto/clock.h"

static bool agree(const json_t *a, const json_t *b, const char *key)
{
    return !strcmp(row_text(a, key), row_text(b, key));
}

static bool all_agree(const json_t *lines, const char *key)
{
    for (size_t i = 1; i < json_array_size(lines); i++)
        if (!agree(json_array_get(lines, 0), json_array_get(lines, i), key))
            return false;
    return true;
}

static const char *spell_bound(double bound, struct arena *arena)
{
    return isnan(bound) ? "∞"
                        : arena_printf(arena, "%.*f",
                                       bound < 0.1 && bound > 0 ? 3
                                       : bound < 100            ? 2
                                                                : 0,
                                       bound);
}

/* A row, with its cells for people added. */
static json_t *line_of(json_t *row, struct arena *arena)
{
    json_t *line = json_copy(row);
    int64_t more = row_integer(row, "more_needed"), n = row_integer(row, "n");
    const char *sample = row_text(row, "sample"), *verdict = row_text(row, "verdict");
    bool of_trials = !strcmp(sample, "trial");

    if (!isnan(row_number(row, "ci_low")))
        json_object_set_new(line, "interval",
                            json_sprintf("%s-%s", spell_bound(row_number(row, "ci_low"), arena),
                                         spell_bound(row_number(row, "ci_high"), arena)));
    json_object_set_new(line, "samples",
                        json_sprintf("%lld+%lld%s%s%s", (long long)row_integer(row, "n_baseline"),
                                     (long long)n, of_trials ? "" : " ", of_trials ? "" : sample,
                                     of_trials ? "" : "s"));
    if (more)
        json_object_set_new(line, "verdict", json_sprintf("%s (+%lld)", verdict, (long long)more));
    if (!strcmp(row_text(row, "factor"), "machine"))
        json_object_del(line, "machine");
    else if (strcmp(row_text(row, "machine"), row_text(row, "baseline_machine")) != 0)
        json_object_set_new(
            line, "machine",
            json_sprintf("%s → %s", row_text(row, "baseline_machine"), row_text(row, "machine")));
    return line;
}

/* Where every line has the same two levels, those head the columns of values. */
static void print_section(enum format format, json_t *lines, bool is_first, struct arena *arena)
{
    const json_t *head = json_array_get(lines, 0);
    const char *factor = row_text(head, "factor");
    const char *prefix = strcmp(factor, "run") ? "" : "run ";
    bool one_base = all_agree(lines, "baseline"), one_level = all_agree(lines, "level");
    struct error unused;
    const struct metric *metric = metric_find(row_text(head, "metric"), &unused);
    enum unit unit = cell_unit_of(metric->quantity);
    const struct column columns[] = {
        {strcmp(factor, "job") ? "job" : "", "job", UNIT_PLAIN, true},
        {"levels", NULL, UNIT_LEVELS, false},
        {metric->of_job ? "" : "direction", "op", UNIT_PLAIN, true},
        {"machine", "machine", UNIT_PLAIN, true},
        {strcmp(factor, "target") != 0 && !all_agree(lines, "target") ? "target" : "", "target",
         UNIT_PLAIN, true},
        {one_base ? "" : "baseline", "baseline", UNIT_PLAIN, false},
        {one_level ? "" : "level", factor, UNIT_PLAIN, false},
        {"baseline_value",
         one_base ? arena_printf(arena, "%s%s", prefix, row_text(head, "baseline")) : "its value",
         unit, false},
        {"value",
         one_level ? arena_printf(arena, "%s%s", prefix, row_text(head, "level")) : "value", unit,
         false},
        {"ratio", "ratio", UNIT_RATIO, false},
        {"interval", "95%", UNIT_FIGURE, false},
        {"samples", "n", UNIT_FIGURE, false},
        {"verdict", "verdict", UNIT_PLAIN, false},
        {0},
    };
    struct table table = {
        .format = format, .columns = columns, .spaced = true, .expendable = "n 95%"};

    table_say(format, "%s%s by %s:", is_first ? "" : "\n", row_text(head, "metric"), factor);
    for (size_t i = 0; i < json_array_size(lines); i++)
        table_add(&table, json_array_get(lines, i));
    table_end(&table);
}

static void print_for_people(enum format format, json_t *rows, double margin)
{
    json_t *lines = json_array(), *said = sentences_sum_up(rows, margin, SIZE_MAX);
    struct arena arena = {0};
    bool is_first = true;

    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i), *next = json_array_get(rows, i + 1);

        json_array_append_new(lines, line_of(row, &arena));
        if (next && agree(row, next, "factor") && agree(row, next, "metric"))
            continue;
        print_section(format, lines, is_first, &arena);
        json_array_clear(lines);
        is_first = false;
    }
    if (json_array_size(said))
        table_say(format, "%s", "");
    for (size_t i = 0; i < json_array_size(said); i++)
        table_say_item(format, json_string_value(json_array_get(said, i)));
    json_decref(said);
    json_decref(lines);
    arena_free(&arena);
}

void comparison_print(enum format format, json_t *rows, double margin)
{
    if (format_is_for_people(format))
        print_for_people(format, rows, margin);
    else
        table_print(format, (struct column[]){{.key = "levels", .unit = UNIT_LEVELS}, {0}}, rows);
}
