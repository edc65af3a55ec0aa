#include "controller/output/text/history.h"

#include <math.h>

#include "common/units.h"
#include "controller/output/text/console.h"
#include "controller/output/text/gate.h"
#include "controller/output/text/sentences.h"

#define MOST_BARS 30
#define LEAST_RANGE 0.25 /* of the highest value, so that slight noise looks slight */

static const struct batch *batch_at(const struct history *history, size_t point)
{
    return history->count ? history->points[point].list[0] : &blank_batch;
}

/* Ask of each point in turn; `passed` counts the changes up to it. */
static bool steps_at(const struct history *history, size_t point, size_t *passed)
{
    bool found = false;

    while (*passed < history->changes.count && history->changes.list[*passed].at <= point)
        found |= history->changes.list[(*passed)++].kind == CHANGE_STEP;
    return found;
}

/* A long history has a bar for the mean of every few runs. A line marks each step. */
static char *sparkline(const struct history *history, struct arena *arena)
{
    size_t each = (history->count + MOST_BARS - 1) / MOST_BARS, taken = 0, passed = 0;
    double low = INFINITY, high = 0, sum = 0, spare;
    struct text line = {0};

    for (size_t i = 0; i < history->count; i++) {
        low = MIN(low, history->values[i]);
        high = MAX(high, history->values[i]);
    }
    spare = MAX(high * LEAST_RANGE - (high - low), 0) / 2;
    for (size_t i = 0; i < history->count; i++) {
        bool at_step = steps_at(history, i + 1, &passed);

        sum += history->values[i];
        if (++taken < each && i + 1 < history->count && !at_step)
            continue;
        cell_bar(sum / (double)taken, low - spare, high + spare, &line);
        text_printf(&line, "%s", at_step ? "│" : "");
        sum = 0;
        taken = 0;
    }
    return text_finish(&line, arena);
}

/* The key is shown only where two histories would otherwise look alike. */
static void add_lines(struct table *table, struct history_list histories)
{
    struct map looks = {0};

    FOR_EACH (history, histories) {
        const struct batch *last = batch_at(history, history->count - 1);

        map_add(&looks,
                TUPLE(history->metric->name, last->machine, last->target, last->job->name,
                      last->job->variant, last->operation->name),
                &table->arena);
    }
    FOR_EACH (history, histories) {
        const struct batch *last = batch_at(history, history->count - 1);

        table_add(table,
                  CELLS(cell_if_varied(cell_text(NULL, "metric", history->metric->name)),
                        cell_text(NULL, "job", last->job->name),
                        cell_text(NULL, "variant", last->job->variant),
                        cell_text(NULL, looks.count < histories.count ? "case_key" : NULL,
                                  last->run_case->key),
                        cell_if_varied(cell_text(NULL, "op", last->operation->name)),
                        cell_text(NULL, "machine", last->machine),
                        cell_if_varied(cell_text(NULL, "target", last->target)),
                        cell_datum(NULL, "runs", INTEGER(history->count)),
                        cell_number(NULL, "latest", history->values[history->count - 1],
                                    unit_of(history->metric)),
                        cell_text(NULL, "oldest to latest", sparkline(history, &table->arena))));
    }
}

static const char *run_at(const struct history *history, size_t point)
{
    return batch_at(history, point)->run->number;
}

static const char *place_of(const struct history *history, struct arena *arena)
{
    const struct batch *last = batch_at(history, history->count - 1);

    return spell_place(last->job->name, history->metric->of_job ? NULL : last->operation,
                       last->job->variant, last->machine, arena);
}

/* "15% lower, 332 MiB/s against 391 MiB/s" */
static const char *spell_against(const struct history *history, double value, double before,
                                 struct arena *arena)
{
    bool has_ratio = value > 0 && before > 0;

    return arena_printf(arena, "%s%s%s against %s",
                        has_ratio ? spell_ratio(value / before, arena) : "", has_ratio ? ", " : "",
                        spell_figure(value, unit_of(history->metric), arena),
                        spell_figure(before, unit_of(history->metric), arena));
}

static const char *spell_trend(const struct history *history, const struct change *trend,
                               struct arena *arena)
{
    bool has_steps =
        trend + 1 < history->changes.list + history->changes.count && trend[1].at <= trend->until;

    return arena_printf(
        arena, "from run %s (%.10s) to run %s (%.10s), a steady trend%s leaves %s %s",
        run_at(history, trend->at), batch_at(history, trend->at)->run->started_at,
        run_at(history, trend->until), batch_at(history, trend->until)->run->started_at,
        has_steps ? ", apart from the steps in it," : "", history->metric->words,
        spell_against(history, trend->after, trend->before, arena));
}

const char *history_spell_change(const struct history *history, const struct change *change,
                                 struct arena *arena)
{
    const char *changed = spell_differences(change->differences, SIZE_MAX, arena);
    const char *what =
        change->kind == CHANGE_TREND
            ? spell_trend(history, change, arena)
            : arena_printf(arena, "from run %s (%.10s), %s is %s", run_at(history, change->at),
                           batch_at(history, change->at)->run->started_at, history->metric->words,
                           spell_against(history, change->after, change->before, arena));

    return arena_printf(arena, "%s%s, which is %s. %s between runs %s and %s%s%s.",
                        place_of(history, arena), what, verdict_name(change->verdict),
                        *changed ? "Changed" : "No fact or label changed",
                        run_at(history, change->earliest - 1), run_at(history, change->latest),
                        *changed ? ": " : "", changed);
}

static void put_change(void (*put)(struct table *, struct cells), struct table *table,
                       const struct history *history, const struct change *change)
{
    const struct batch *first = batch_at(history, change->at);
    struct arena *arena = &table->arena;
    json_t *differences = json_array();

    FOR_EACH (one, change->differences)
        json_array_append_new(
            differences,
            cells_object(CELLS(cell_text("name", NULL, one->name),
                               cell_text("before", NULL, spell_values(one, one->before, arena)),
                               cell_text("after", NULL, spell_values(one, one->after, arena)))));
    put(table,
        CELLS(
            cell_text("machine", NULL, first->machine), cell_text("job", NULL, first->job->name),
            cell_text("direction", NULL, first->operation->name),
            cell_text("variant", NULL, first->job->variant),
            cell_text("metric", NULL, history->metric->name),
            cell_datum("run_id", NULL, INTEGER(first->run->id)),
            cell_datum("ratio", NULL, REAL(change->after / change->before)),
            cell_text("changed", NULL, spell_differences(change->differences, SIZE_MAX, arena)),
            cell_text("verdict", NULL, verdict_name(change->verdict)),
            cell_datum("baseline_value", NULL, REAL(change->before)),
            cell_datum("value", NULL, REAL(change->after)),
            cell_text("started_at", NULL, first->run->started_at),
            cell_datum("surely_before", NULL,
                       INTEGER(batch_at(history, change->earliest - 1)->run->id)),
            cell_datum("surely_after", NULL, INTEGER(batch_at(history, change->latest)->run->id)),
            cell_text("target", NULL, first->target),
            cell_text("case_key", NULL, first->run_case->key),
            (struct cell){"differences", .value = differences},
            cell_text("kind", NULL, change->kind == CHANGE_TREND ? "trend" : "step"),
            cell_datum("until_run_id", NULL, INTEGER(batch_at(history, change->until)->run->id))));
}

/* Where a history stands now, unless its one change has said that already. */
static void say_standing(const struct format *format, const struct history *history,
                         struct arena *arena)
{
    size_t last = history->count - 1;
    double best = history->levels[history->best];

    if (history->ends_in_doubt)
        prose_item(format,
                   arena_printf(arena,
                                "%sin its latest run, %s, %s is %s. The next run will show "
                                "whether that lasts.",
                                place_of(history, arena), run_at(history, last),
                                history->metric->words,
                                spell_against(history, history->values[last], best, arena)));
    else if (history->is_worse && history->changes.count > 1)
        prose_item(format,
                   arena_printf(arena, "%sin all, by run %s, %s is %s at its best (run %s).",
                                place_of(history, arena), run_at(history, last),
                                history->metric->words,
                                spell_against(history, history->levels[last], best, arena),
                                run_at(history, history->best)));
}

static const char *spell_answer(struct history_list histories, struct history_gate gate,
                                double margin, struct arena *arena)
{
    size_t judged = histories.count - gate.too_short, changed = 0;
    struct text out = {0};

    FOR_EACH (history, histories)
        changed += history->changes.count > 0;
    if (!judged)
        return arena_printf(arena, "No case has the %d runs that it takes to show a change.",
                            FEWEST_FOR_A_CHANGE);
    if (!changed && gate.in_doubt)
        text_printf(&out, "No change has lasted, but the latest run of %zu case%s is far worse.",
                    gate.in_doubt, plural(gate.in_doubt));
    else if (!changed)
        text_printf(&out, "No step or trend past %g%% stands out from the noise.", margin * 100);
    else if (judged == 1)
        text_printf(&out, "The case has changed, and is %s than it was.",
                    gate.worse ? "still worse" : "no worse");
    else
        text_printf(&out, "Of %zu cases, %zu changed, and %s %s still worse than %s.", judged,
                    changed, gate.worse ? decimal((int64_t)gate.worse).text : "none",
                    gate.worse > 1 ? "are" : "is", gate.worse > 1 ? "they were" : "it was");
    if (gate.too_short)
        text_printf(&out, " %zu other case%s under %d runs, which is too few to tell.",
                    gate.too_short, gate.too_short > 1 ? "s have" : " has", FEWEST_FOR_A_CHANGE);
    return text_finish(&out, arena);
}

/* What fails a gate comes first. */
static void say_findings(const struct format *format, struct history_list histories,
                         struct arena *arena)
{
    for (int is_urgent = 1; is_urgent >= 0; is_urgent--) {
        FOR_EACH (history, histories) {
            if ((history->is_worse || history->ends_in_doubt) != is_urgent)
                continue;
            FOR_EACH (change, history->changes)
                prose_item(format, history_spell_change(history, change, arena));
            say_standing(format, history, arena);
        }
    }
}

void history_print(const struct format *format, struct history_list histories,
                   struct history_gate gate, double margin)
{
    struct table table = {.format = format, .spaced = true};

    if (!histories.count) {
        console_say("There is no history: no result has that metric.");
    } else if (format->for_people) {
        prose_paragraph(format, false, spell_answer(histories, gate, margin, &table.arena));
        say_findings(format, histories, &table.arena);
        add_lines(&table, histories);
    }
    if (!format->for_people) {
        put_change(table_head, &table, &(struct history){.metric = metrics}, &(struct change){0});
        FOR_EACH (history, histories)
            FOR_EACH (change, history->changes)
                put_change(table_add, &table, history, change);
    }
    table_end(&table);
}

void history_say_gate(struct history_gate gate, size_t history_count)
{
    if (gate.worse)
        console_say("Gate failed. To accept what is worse, name only the runs %s..last.",
                    gate.accepted_from->number);
    else if (gate.gap)
        console_say("Gate incomplete: run %s has %s trials of %s on %s.", gate.latest->number,
                    trial_status_names[gate.gap->ending.status], gate.gap->batch.job->name,
                    gate.gap->batch.machine);
    else if (gate.without_totals)
        gate_say((struct gate){.missing = MISSING_TOTALS, .batch = gate.without_totals}, 0);
    else if (!history_count)
        console_say("Gate incomplete: there is nothing to judge.");
    else if (gate.in_doubt)
        console_say("Gate undecided: one bad run is not yet a change; run the plan again.");
    else if (!gate.judges_latest)
        console_say("Gate undecided: no case of run %s has %d runs yet; run its plan again.",
                    gate.latest->number, FEWEST_FOR_A_CHANGE);
    else
        console_say("Gate passed.");
}
