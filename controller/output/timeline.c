#include "controller/output/timeline.h"

#include <string.h>

#include "controller/output/cells.h"
#include "controller/output/sentences.h"
#include "proto/units.h"

#define MOST_BARS 30
#define LEAST_RANGE 0.25 /* of the highest value, so that slight noise looks slight */

void timeline_bar(double value, double low, double high, struct text *out)
{
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    double height = high > low ? (value - low) / (high - low) : 0;

    text_printf(out, "%s", bars[(size_t)(MIN(MAX(height, 0), 1) * 7 + 0.5)]);
}

static bool changes_at(const json_t *trend, size_t index)
{
    const json_t *changes = json_object_get(trend, "changes");
    json_int_t run = json_integer_value(json_array_get(json_object_get(trend, "runs"), index));

    for (size_t i = 0; i < json_array_size(changes); i++)
        if (row_integer(json_array_get(changes, i), "run_id") == run)
            return true;
    return false;
}

/* A long history has a bar for the mean of every few runs. A line marks each change. */
static char *sparkline(const json_t *trend, struct arena *arena)
{
    const json_t *values = json_object_get(trend, "values");
    size_t count = json_array_size(values), each = (count + MOST_BARS - 1) / MOST_BARS, taken = 0;
    double low = INFINITY, high = 0, sum = 0, spare;
    struct text line = {0};

    for (size_t i = 0; i < count; i++) {
        low = MIN(low, json_number_value(json_array_get(values, i)));
        high = MAX(high, json_number_value(json_array_get(values, i)));
    }
    spare = MAX(high * LEAST_RANGE - (high - low), 0) / 2;
    for (size_t i = 0; i < count; i++) {
        bool at_change = i + 1 < count && changes_at(trend, i + 1);

        sum += json_number_value(json_array_get(values, i));
        if (++taken < each && i + 1 < count && !at_change)
            continue;
        timeline_bar(sum / (double)taken, low - spare, high + spare, &line);
        text_printf(&line, "%s", at_change ? "│" : "");
        sum = 0;
        taken = 0;
    }
    return text_finish(&line, arena);
}

/* The key is shown only where two histories would otherwise look alike. */
static bool some_look_alike(const json_t *trends, struct arena *arena)
{
    json_t *seen = json_object();
    size_t distinct;

    for (size_t i = 0; i < json_array_size(trends); i++) {
        const json_t *row = json_array_get(trends, i);

        json_object_set_new(seen,
                            arena_printf(arena, "%s\n%s\n%s\n%s\n%s\n%s", row_text(row, "metric"),
                                         row_text(row, "machine"), row_text(row, "target"),
                                         row_text(row, "job"), row_text(row, "variant"),
                                         row_text(row, "direction")),
                            json_true());
    }
    distinct = json_object_size(seen);
    json_decref(seen);
    return distinct < json_array_size(trends);
}

static void print_lines(enum format format, json_t *trends, struct arena *arena)
{
    const struct column columns[] = {
        {"metric", "metric", UNIT_PLAIN, true},
        {"job", "job", UNIT_PLAIN, false},
        {"variant", "variant", UNIT_PLAIN, false},
        {some_look_alike(trends, arena) ? "case_key" : "", "case_key", UNIT_PLAIN, false},
        {"direction", "op", UNIT_PLAIN, true},
        {"machine", "machine", UNIT_PLAIN, false},
        {"target", "target", UNIT_PLAIN, true},
        {"count", "runs", UNIT_PLAIN, false},
        {"latest", "latest", UNIT_FIGURE, false},
        {"line", "oldest to latest", UNIT_PLAIN, false},
        {0},
    };
    struct error unused;

    for (size_t i = 0; i < json_array_size(trends); i++) {
        json_t *row = json_array_get(trends, i), *values = json_object_get(row, "values");
        size_t count = json_array_size(values);
        enum unit unit = cell_unit_of(metric_find(row_text(row, "metric"), &unused)->quantity);

        json_object_update_new(
            row, json_pack(
                     "{sI ss ss}", "count", (json_int_t)count, "latest",
                     cell_number(json_number_value(json_array_get(values, count - 1)), unit, arena),
                     "line", sparkline(row, arena)));
    }
    table_print(format, columns, trends);
}

void timeline_print(enum format format, json_t *trends)
{
    json_t *changes = json_array();
    struct arena arena = {0};
    size_t count;

    for (size_t i = 0; i < json_array_size(trends); i++)
        json_array_extend(changes, json_object_get(json_array_get(trends, i), "changes"));
    count = json_array_size(changes);
    if (!format_is_for_people(format)) {
        if (!count)
            table_say_keys(format,
                           "machine,job,direction,variant,metric,run_id,ratio,changed,verdict,"
                           "baseline_value,value,started_at,surely_before,surely_after,"
                           "target,case_key,differences");
        table_print(format, NULL, changes);
    } else if (json_array_size(trends)) {
        print_lines(format, trends, &arena);
        table_say_wrapped(format, true,
                          count ? arena_printf(&arena, "%zu change point%s:", count, plural(count))
                                : "No change points.");
        for (size_t i = 0; i < count; i++)
            table_say_item(format, sentences_of_change(json_array_get(changes, i), &arena));
    }
    json_decref(changes);
    arena_free(&arena);
}
