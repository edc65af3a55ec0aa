#include "controller/output/text/history.h"

#include <math.h>

#include "common/units.h"
#include "controller/output/text/console.h"
#include "controller/output/text/sentences.h"

#define MOST_BARS 30
#define LEAST_RANGE 0.25 /* of the highest value, so that slight noise looks slight */

static const struct batch *batch_at(const struct trend *trend, size_t point)
{
    return trend->count ? trend->points[point].list[0] : &blank_batch;
}

/* A long history has a bar for the mean of every few runs. A line marks each change. */
static char *sparkline(const struct trend *trend, struct arena *arena)
{
    size_t each = (trend->count + MOST_BARS - 1) / MOST_BARS, taken = 0, changes = 0;
    double low = INFINITY, high = 0, sum = 0, spare;
    struct text line = {0};

    for (size_t i = 0; i < trend->count; i++) {
        low = MIN(low, trend->values[i]);
        high = MAX(high, trend->values[i]);
    }
    spare = MAX(high * LEAST_RANGE - (high - low), 0) / 2;
    for (size_t i = 0; i < trend->count; i++) {
        bool at_change = changes < trend->changes.count && trend->changes.list[changes].at == i + 1;

        changes += at_change;
        sum += trend->values[i];
        if (++taken < each && i + 1 < trend->count && !at_change)
            continue;
        cell_bar(sum / (double)taken, low - spare, high + spare, &line);
        text_printf(&line, "%s", at_change ? "│" : "");
        sum = 0;
        taken = 0;
    }
    return text_finish(&line, arena);
}

/* The key is shown only where two histories would otherwise look alike. */
static void add_lines(struct table *table, struct trends trends)
{
    struct map looks = {0};

    FOR_EACH (trend, trends) {
        const struct batch *last = batch_at(trend, trend->count - 1);

        map_add(&looks,
                TUPLE(trend->metric->name, last->machine, last->target, last->job->name,
                      last->job->variant, last->operation->name),
                &table->arena);
    }
    FOR_EACH (trend, trends) {
        const struct batch *last = batch_at(trend, trend->count - 1);

        table_add(table,
                  CELLS(cell_if_varied(cell_text(NULL, "metric", trend->metric->name)),
                        cell_text(NULL, "job", last->job->name),
                        cell_text(NULL, "variant", last->job->variant),
                        cell_text(NULL, looks.count < trends.count ? "case_key" : NULL,
                                  last->run_case->key),
                        cell_if_varied(cell_text(NULL, "op", last->operation->name)),
                        cell_text(NULL, "machine", last->machine),
                        cell_if_varied(cell_text(NULL, "target", last->target)),
                        cell_datum(NULL, "runs", INTEGER(trend->count)),
                        cell_number(NULL, "latest", trend->values[trend->count - 1],
                                    unit_of(trend->metric)),
                        cell_text(NULL, "oldest to latest", sparkline(trend, &table->arena))));
    }
}

const char *history_spell_change(const struct trend *trend, const struct change *change,
                                 struct arena *arena)
{
    const struct batch *first = batch_at(trend, change->at);
    const char *changed = spell_differences(change->differences, SIZE_MAX, arena);
    double ratio = change->after / change->before;
    struct text out = {0};

    text_printf(&out, "%sfrom run %s (%.10s), %s is ",
                spell_place(first->job->name, trend->metric->of_job ? NULL : first->operation,
                            first->job->variant, first->machine, arena),
                first->run->number, first->run->started_at, trend->metric->words);
    if (ratio > 0 && isfinite(ratio))
        text_printf(&out, "%s, ", spell_ratio(ratio, arena));
    text_printf(&out, "%s against %s, which is %s. ",
                spell_figure(change->after, unit_of(trend->metric), arena),
                spell_figure(change->before, unit_of(trend->metric), arena),
                verdict_name(change->verdict));
    text_printf(&out, "%s between runs %s and %s%s%s.",
                *changed ? "Changed" : "No fact or label changed",
                batch_at(trend, change->earliest - 1)->run->number,
                batch_at(trend, change->latest)->run->number, *changed ? ": " : "", changed);
    return text_finish(&out, arena);
}

static void put_change(void (*put)(struct table *, struct cells), struct table *table,
                       const struct trend *trend, const struct change *change)
{
    const struct batch *first = batch_at(trend, change->at);
    struct arena *arena = &table->arena;
    json_t *differences = json_array();

    FOR_EACH (one, change->differences)
        json_array_append_new(
            differences,
            cells_object(CELLS(cell_text("name", NULL, one->name),
                               cell_text("before", NULL, spell_values(one, one->before, arena)),
                               cell_text("after", NULL, spell_values(one, one->after, arena)))));
    put(table,
        CELLS(cell_text("machine", NULL, first->machine), cell_text("job", NULL, first->job->name),
              cell_text("direction", NULL, first->operation->name),
              cell_text("variant", NULL, first->job->variant),
              cell_text("metric", NULL, trend->metric->name),
              cell_datum("run_id", NULL, INTEGER(first->run->id)),
              cell_datum("ratio", NULL, REAL(change->after / change->before)),
              cell_text("changed", NULL, spell_differences(change->differences, SIZE_MAX, arena)),
              cell_text("verdict", NULL, verdict_name(change->verdict)),
              cell_datum("baseline_value", NULL, REAL(change->before)),
              cell_datum("value", NULL, REAL(change->after)),
              cell_text("started_at", NULL, first->run->started_at),
              cell_datum("surely_before", NULL,
                         INTEGER(batch_at(trend, change->earliest - 1)->run->id)),
              cell_datum("surely_after", NULL, INTEGER(batch_at(trend, change->latest)->run->id)),
              cell_text("target", NULL, first->target),
              cell_text("case_key", NULL, first->run_case->key),
              (struct cell){"differences", .value = differences}));
}

void history_print(const struct format *format, struct trends trends)
{
    struct table table = {.format = format};
    struct arena arena = {0};
    size_t count = 0;

    put_change(table_head, &table, &(struct trend){.metric = metrics}, &(struct change){0});
    if (format->for_people)
        add_lines(&table, trends);
    FOR_EACH (trend, trends) {
        count += trend->changes.count;
        for (size_t i = 0; !format->for_people && i < trend->changes.count; i++)
            put_change(table_add, &table, trend, &trend->changes.list[i]);
    }
    table_end(&table);
    if (trends.count)
        prose_paragraph(format, true,
                        count ? arena_printf(&arena, "%zu change point%s:", count, plural(count))
                              : "No change points.");
    else
        console_say("There is no history: no result has that metric.");
    FOR_EACH (trend, trends)
        FOR_EACH (change, trend->changes)
            prose_item(format, history_spell_change(trend, change, &arena));
    arena_free(&arena);
}
