#include "controller/output/html/data.h"

#include <math.h>

#include "controller/output/html/causes.h"
#include "controller/output/html/pack.h"
#include "controller/output/html/results.h"
#include "controller/output/text/effects.h"
#include "controller/output/text/headlines.h"
#include "controller/output/text/history.h"

#define MOST_STALLS 500

static json_t *runs_of(const struct report *report)
{
    json_t *rows = json_array();

    FOR_EACH (one, report->provenance.runs) {
        const struct run *run = &one->run;

        ADD_ROW(rows, WHOLE("run_id", run->id), STRING("started_at", run->started_at),
                STRING("tool", tool_names[run->tool]), STRING("version", run->version),
                STRING("plan", run->plan), STRING("command", run->command),
                cell_properties("labels", NULL, run->labels),
                STRING("status", run_status_names[run->status]), WHOLE("rounds", run->rounds),
                cell_datum("seed", NULL, run->tool == TOOL_IOLAB ? INTEGER(run->seed) : NO_DATUM),
                STRING("schedule", schedule_names[run->schedule]));
    }
    return pack_rows(rows);
}

static int longer_first(const void *a, const void *b)
{
    return COMPARE(((const struct stall *)b)->duration_ns, ((const struct stall *)a)->duration_ns);
}

static json_t *stalls_of(struct stalls stalls, struct arena *arena)
{
    json_t *rows = json_array();

    stalls.list = arena_copy(arena, stalls.list, stalls.count * sizeof *stalls.list);
    SORT(stalls, longer_first);
    stalls.count = MIN(stalls.count, MOST_STALLS);
    FOR_EACH (one, stalls)
        ADD_ROW(rows, WHOLE("run_id", one->run_id), WHOLE("trial_id", one->trial_id),
                STRING("machine", one->machine), STRING("job", one->job.name),
                STRING("variant", one->job.variant), WHOLE("round", one->round),
                WHOLE("start_ns", one->start_ns), WHOLE("duration_ns", one->duration_ns),
                STRING("cause", one->cause), STRING("doing", headlines_spell_doing(one, arena)),
                cell_datum("period_ns", NULL, one->period_ns ? INTEGER(one->period_ns) : NO_DATUM));
    return pack_rows(rows);
}

/* The page puts those that ended alike together, and names all their machines. */
static json_t *troubles_of(const struct dataset *dataset)
{
    json_t *rows = json_array();

    FOR_EACH (gap, dataset->gaps)
        if (!gap->is_repeat)
            ADD_ROW(rows, WHOLE("run", gap->batch.run->id), STRING("machine", gap->batch.machine),
                    STRING("variant", gap->batch.run_case->variant),
                    STRING("status", trial_status_names[gap->ending.status]),
                    STRING("error", gap->ending.error), WHOLE("trials", gap->batch.count));
    return pack_rows(rows);
}

/* A point is the end of an interval, in seconds, and its value. */
static void add_timeline(json_t *rows, const struct timeline *trial)
{
    json_t *rates = json_array(), *counters = json_array(), *stalls = json_array();

    FOR_EACH (series, trial->series) {
        json_t *points = json_array();

        FOR_EACH (one, *series)
            json_array_append_new(
                points,
                json_pack("[fo]", round((double)(one->start_ns + one->duration_ns) / 1e5) / 1e4,
                          cell_whole(NULL, NULL, one->value, UNIT_PLAIN).value));
        ADD_ROW(series->operation ? rates : counters,
                STRING(series->operation ? "job" : "name", series->name),
                STRING("direction", series->operation ? series->operation->name : NULL),
                VALUE("start", json_real((double)series->list->start_ns / 1e9)),
                VALUE("points", points));
    }
    FOR_EACH (one, trial->stalls)
        ADD_ROW(stalls, WHOLE("start_ns", one->start_ns), WHOLE("duration_ns", one->duration_ns),
                STRING("job", one->job.name), STRING("cause", one->cause),
                STRING("state", one->state), STRING("stack", one->stack));
    ADD_ROW(rows, WHOLE("trial_id", trial->trial_id), WHOLE("run_id", trial->run_id),
            STRING("machine", trial->machine), STRING("variant", trial->variant),
            WHOLE("round", trial->round), STRING("status", trial_status_names[trial->status]),
            VALUE("series", rates), VALUE("counters", counters),
            VALUE("stalls", pack_rows(stalls)));
}

static void add_history(json_t *rows, json_t *dates, const struct history *history,
                        struct arena *arena)
{
    json_t *runs = json_array(), *values = json_array(), *changes = json_array();
    json_t *levels = json_array();
    const struct batch *last = history->points[history->count - 1].list[0];

    for (size_t i = 0; i < history->count; i++) {
        const struct run *run = history->points[i].list[0]->run;

        json_array_append_new(runs, json_integer(run->id));
        json_array_append_new(values, json_figure(history->values[i]));
        if (history->changes.count)
            json_array_append_new(levels, json_figure(history->levels[i]));
        json_object_set_new(dates, run->number, json_text(run->started_at));
    }
    FOR_EACH (change, history->changes)
        ADD_ROW(changes, VALUE("isTrend", json_boolean(change->kind == CHANGE_TREND)),
                WHOLE("at", change->at), WHOLE("until", change->until),
                STRING("finding", history_spell_change(history, change, arena)));
    ADD_ROW(rows, STRING("words", history->metric->words),
            STRING("quantity", results_quantity(history->metric)), STRING("machine", last->machine),
            STRING("target", last->target), STRING("case_key", last->run_case->key),
            STRING("job", last->job->name), STRING("direction", last->operation->name),
            STRING("variant", last->job->variant), VALUE("runs", runs), VALUE("values", values),
            VALUE("levels", levels), VALUE("changes", changes));
}

/* That of the first effect. With none, it is the first that is not only about syncs. */
static size_t leading_column(const struct report *report, struct arena *arena)
{
    struct ranking first =
        effects_rank(report->effects, report_latest_run(report)->inquiry.question, 1, arena);
    const struct metric *metric = first.count ? first.list[0]->metric : report->dataset->metrics;

    if (!first.count && report->metric_count > 1 && metric->needs_no_data && !metric->needs_main)
        metric++;
    return (size_t)(metric - report->dataset->metrics);
}

json_t *page_data(const struct report *report, bool leads_with_stalls)
{
    json_t *timelines = json_array(), *histories = json_array(), *dates = json_object(),
           *loads = json_array(), *data;
    const struct summary *summary = report->summary;
    struct arena arena = {0};

    FOR_EACH (timeline, report->timelines)
        add_timeline(timelines, timeline);
    FOR_EACH (history, report->histories)
        if (history->count > 1)
            add_history(histories, dates, history, &arena);
    FOR_EACH (knee, summary->knees)
        json_array_append_new(loads, json_text(knee->axis));
    data = cells_object(CELLS(
        VALUE("margin", json_real(report->effects->margin)),
        WHOLE("leadingColumn", leading_column(report, &arena)),
        cell_flag("leadsWithStalls", leads_with_stalls), VALUE("causes", causes_for_page(report)),
        VALUE("runs", runs_of(report)), VALUE("loads", loads),
        VALUE("troubles", troubles_of(report->dataset)),
        VALUE("stalls", stalls_of(summary->stalls, &arena)),
        WHOLE("stallCount", summary->stalls.count), VALUE("timelines", timelines),
        WHOLE("sampledTrials", report->sampled_trials), VALUE("histories", pack_rows(histories)),
        VALUE("dates", dates), WHOLE("mostRuns", report->most_runs)));
    results_put(data, report);
    arena_free(&arena);
    return data;
}
