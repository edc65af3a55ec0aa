#include "controller/output/html/page.h"

#include <math.h>

#include "common/units.h"
#include "controller/output/html/causes.h"
#include "controller/output/text/comparison.h"
#include "controller/output/text/headlines.h"
#include "controller/output/text/history.h"
#include "controller/output/text/warnings.h"
#include "proto/bounds.h"

#define MOST_STALLS 500

#define VALUE(key, json) ((struct cell){key, .value = (json)})
#define STRING(key, text) cell_text(key, NULL, text)
#define WHOLE(key, number) cell_datum(key, NULL, INTEGER(number))
#define ADD_ROW(array, ...) json_array_append_new(array, cells_object(CELLS(__VA_ARGS__)))

/* Its distinct values, and each row's place among them; or no places, if each row has the next. */
static json_t *pack_column(const json_t *rows, const char *key)
{
    json_t *values = json_array(), *at = json_array(), *row;
    struct arena arena = {0};
    struct map places = {0};
    size_t i;

    json_array_foreach (rows, i, row) {
        json_t *value = json_object_get(row, key);
        size_t *place = MAP_ITEM(&places, size_t, TUPLE(json_spell(value, &arena)), &arena);

        if (places.count > json_array_size(values)) {
            *place = json_array_size(values);
            json_array_append(values, value);
        }
        json_array_append_new(at, json_integer((json_int_t)*place));
    }
    arena_free(&arena);
    if (json_array_size(values) == json_array_size(at))
        json_array_clear(at);
    return json_pack("{so so}", "values", values, "at", at);
}

/* Takes over the rows, and puts them in less space: a column for each key, or each that is
 * `wanted`. */
static json_t *pack(json_t *rows, const char *wanted)
{
    json_t *columns = json_object(), *value;
    const char *key;

    json_object_foreach (json_array_get(rows, 0), key, value)
        if (!wanted || words_contain(wanted, key))
            json_object_set_new(columns, key, pack_column(rows, key));
    json_decref(rows);
    return columns;
}

static json_t *runs_of(const struct report *report)
{
    json_t *rows = json_array();

    FOR_EACH (one, report->provenance.runs) {
        const struct run *run = &one->run;

        ADD_ROW(rows, WHOLE("run_id", run->id), STRING("started_at", run->started_at),
                STRING("tool", tool_names[run->tool]), STRING("version", run->version),
                STRING("plan", run->plan), STRING("plan_text", run->plan_text),
                STRING("command", run->command), cell_properties("labels", NULL, run->labels),
                STRING("status", run_status_names[run->status]), WHOLE("rounds", run->rounds),
                cell_datum("seed", NULL, run->tool == TOOL_IOLAB ? INTEGER(run->seed) : NO_DATUM),
                STRING("schedule", schedule_names[run->schedule]));
    }
    return pack(rows, NULL);
}

static struct cell facts_of(const struct batch *batch)
{
    struct cell facts = cell_properties("facts", NULL, batch->facts->of_machine);

    json_object_update_new(facts.value, cell_properties(NULL, NULL, batch->facts->of_target).value);
    return facts;
}

#define BATCH_CELLS(batch)                                                           \
    WHOLE("run", (batch)->run->id), STRING("machine", (batch)->machine),             \
        STRING("job", (batch)->job->name), STRING("variant", (batch)->job->variant), \
        STRING("case_key", (batch)->run_case->key),                                  \
        cell_properties("levels", NULL, (batch)->job->levels), facts_of(batch)

/* "build=new", if the comparison is by something that runs or machines share. */
static json_t *compared_level(const struct comparison *comparison, const struct batch *batch)
{
    struct factor factor = comparison->count ? comparison->list->pair->factor : (struct factor){0};
    bool is_shared = factor.kind == FACTOR_LABEL || factor.kind == FACTOR_FACT ||
                     factor.kind == FACTOR_LABEL_OR_FACT;

    return is_shared && factor_level(factor, batch)
               ? json_sprintf("%s=%s", factor.name, factor_level(factor, batch))
               : json_null();
}

static void add_batch(json_t *rows, const struct report *report, const struct batch *batch,
                      const struct batch_detail *detail)
{
    json_t *trials = json_array(), *values = json_array(), *points = json_array(),
           *phases = json_object();

    for (size_t t = 0; t < batch->count; t++)
        json_array_append_new(trials, json_integer(batch->trials[t].id));
    for (size_t m = 0; m < report->metric_count; m++) {
        json_array_append_new(values, json_array());
        for (size_t t = 0; t < batch->count; t++)
            json_array_append_new(json_array_get(values, m),
                                  json_figure(batch_value(report->dataset, batch, t, m)));
    }
    for (size_t i = 0; i < COUNT_OF(detail->latencies); i++)
        json_array_append_new(points, cell_whole(NULL, NULL, detail->latencies[i], UNIT_NS).value);
    for (enum phase phase = 0; phase < PHASES; phase++)
        if (!isnan(detail->figures.phases[phase]))
            json_object_set_new(phases, phase_name(phase),
                                json_figure(detail->figures.phases[phase]));
    ADD_ROW(rows, BATCH_CELLS(batch), STRING("direction", batch->operation->name),
            STRING("target", batch->target),
            VALUE("level", compared_level(report->comparison, batch)), VALUE("trials", trials),
            VALUE("values", values), VALUE("points", points), VALUE("phases", phases),
            VALUE("iops", json_figure(detail->figures.iops)),
            VALUE("p99", json_figure(detail->figures.lat_p99_ns)));
}

/* The page shows each job's gaps on a machine by their status. */
static json_t *gaps_of(const struct dataset *dataset)
{
    json_t *rows = json_array();
    struct arena arena = {0};
    struct map merged = {0};

    FOR_EACH (gap, dataset->gaps) {
        struct gap *own =
            MAP_ITEM(&merged, struct gap,
                     TUPLE(decimal(gap->batch.case_id).text, gap->batch.job->name,
                           gap->batch.machine, trial_status_names[gap->ending.status]),
                     &arena);
        size_t count = own->batch.count + gap->batch.count;

        *own = *gap;
        own->batch.count = count;
    }
    for (size_t i = 0; i < merged.count; i++) {
        const struct gap *gap = merged.items[i];

        ADD_ROW(rows, BATCH_CELLS(&gap->batch),
                STRING("status", trial_status_names[gap->ending.status]),
                WHOLE("count", gap->batch.count));
    }
    arena_free(&arena);
    return pack(rows, NULL);
}

static void put_results(json_t *data, const struct report *report)
{
    static const char *const quantities[] = {[QUANTITY_BYTES_PER_S] = "rate",
                                             [QUANTITY_BYTES] = "bytes",
                                             [QUANTITY_COUNT] = "count",
                                             [QUANTITY_TIME] = "time",
                                             [QUANTITY_FIGURE] = "count"};
    const struct dataset *dataset = report->dataset;
    json_t *shown = json_array(), *batches = json_array(), *phases = json_array();

    for (const struct metric *one = dataset->metrics; one < dataset->metrics + report->metric_count;
         one++)
        ADD_ROW(shown, STRING("name", one->name), STRING("words", one->words),
                STRING("quantity", quantities[one->quantity]),
                cell_flag("moreIsBetter", one->more_is_better));
    for (size_t i = 0; i < dataset->count; i++)
        add_batch(batches, report, &dataset->list[i], &report->details[i]);
    for (enum phase phase = 0; phase < PHASES; phase++)
        json_array_append_new(phases, json_string(phase_name(phase)));
    json_object_update_new(
        data,
        cells_object(CELLS(
            VALUE("metrics", shown), VALUE("phases", phases), VALUE("batches", pack(batches, NULL)),
            VALUE("gaps", gaps_of(dataset)),
            VALUE(
                "comparisons",
                pack(comparison_rows(report->comparison),
                     "metric factor machine baseline_machine job direction variant baseline "
                     "level ratio ci_low ci_high is_widened verdict basis n_baseline n sample")))));
}

static int longer_first(const void *a, const void *b)
{
    return COMPARE(((const struct stall *)b)->duration_ns, ((const struct stall *)a)->duration_ns);
}

static void put_summary(json_t *data, const struct summary *summary, struct arena *arena)
{
    json_t *statuses = json_array(), *troubles = json_array(), *longest = json_array(),
           *loads = json_array();
    struct stalls stalls = summary->stalls;

    for (enum trial_status status = 0; status < TRIAL_STATUSES; status++)
        ADD_ROW(statuses, STRING("status", trial_status_names[status]),
                WHOLE("trials", summary->tally[status]));
    FOR_EACH (one, summary->troubles)
        ADD_ROW(troubles, WHOLE("run_id", one->run_id),
                STRING("status", trial_status_names[one->ending.status]),
                STRING("error", one->ending.error), WHOLE("trials", one->trials),
                WHOLE("machines", one->machines.count),
                STRING("first_machine", one->machines.first),
                STRING("last_machine", one->machines.last), STRING("variant", one->variant));
    FOR_EACH (knee, summary->knees)
        json_array_append_new(loads, json_text(knee->axis));
    stalls.list = arena_copy(arena, stalls.list, stalls.count * sizeof *stalls.list);
    SORT(stalls, longer_first);
    stalls.count = MIN(stalls.count, MOST_STALLS);
    FOR_EACH (one, stalls)
        ADD_ROW(longest, WHOLE("run_id", one->run_id), STRING("machine", one->machine),
                STRING("job", one->job.name), STRING("variant", one->job.variant),
                WHOLE("round", one->round), WHOLE("start_ns", one->start_ns),
                WHOLE("duration_ns", one->duration_ns), STRING("cause", one->cause),
                STRING("doing", headlines_spell_doing(one, arena)),
                cell_datum("period_ns", NULL, one->period_ns ? INTEGER(one->period_ns) : NO_DATUM));
    json_object_update_new(
        data, cells_object(CELLS(VALUE("statuses", statuses), VALUE("loads", loads),
                                 VALUE("troubles", troubles), VALUE("stalls", pack(longest, NULL)),
                                 WHOLE("stallCount", summary->stalls.count))));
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
                STRING("state", one->state), STRING("stack", one->stack));
    ADD_ROW(rows, WHOLE("trial_id", trial->trial_id), WHOLE("run_id", trial->run_id),
            STRING("machine", trial->machine), STRING("variant", trial->variant),
            WHOLE("round", trial->round), STRING("status", trial_status_names[trial->status]),
            VALUE("series", rates), VALUE("counters", counters),
            VALUE("stalls", pack(stalls, NULL)));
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
    ADD_ROW(rows, STRING("metric", history->metric->name), STRING("machine", last->machine),
            STRING("target", last->target), STRING("case_key", last->run_case->key),
            STRING("job", last->job->name), STRING("direction", last->operation->name),
            STRING("variant", last->job->variant), VALUE("runs", runs), VALUE("values", values),
            VALUE("levels", levels), VALUE("changes", changes));
}

json_t *page_data(const struct report *report, const char *title, struct words findings)
{
    json_t *timelines = json_array(), *histories = json_array(), *dates = json_object(), *data;
    struct arena arena = {0};

    FOR_EACH (timeline, report->timelines)
        add_timeline(timelines, timeline);
    FOR_EACH (history, report->histories)
        if (history->count > 1)
            add_history(histories, dates, history, &arena);
    data = cells_object(
        CELLS(STRING("version", IOLAB_VERSION), STRING("title", title),
              VALUE("margin", json_real(report->comparison->margin)),
              cell_words("findings", NULL, findings),
              cell_words("warnings", NULL, warnings_spell(report->warnings, &arena)),
              VALUE("causes", causes_for_page(report)), VALUE("runs", runs_of(report)),
              VALUE("timelines", timelines), WHOLE("sampledTrials", report->sampled_trials),
              VALUE("histories", pack(histories, NULL)), VALUE("dates", dates),
              WHOLE("mostRuns", report->most_runs)));
    put_results(data, report);
    put_summary(data, report->summary, &arena);
    arena_free(&arena);
    return data;
}
