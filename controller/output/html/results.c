#include "controller/output/html/results.h"

#include <math.h>

#include "common/units.h"
#include "controller/output/html/pack.h"
#include "controller/output/text/comparison.h"

const char *results_quantity(const struct metric *metric)
{
    static const char *const quantities[] = {
        [QUANTITY_BYTES_PER_S] = "rate", [QUANTITY_BYTES] = "bytes", [QUANTITY_COUNT] = "count",
        [QUANTITY_TIME] = "time",        [QUANTITY_SHARE] = "count", [QUANTITY_FIGURE] = "count"};

    return quantities[metric->quantity];
}

static json_t *metrics_of(const struct report *report)
{
    json_t *rows = json_array();

    for (size_t column = 0; column < report->metric_count; column++) {
        const struct metric *one = &report->dataset->metrics[column];

        ADD_ROW(rows, WHOLE("column", column), STRING("name", one->name),
                VALUE("words", one->needs_no_data && !one->needs_main
                                   ? json_sprintf("%s of syncs and mappings", one->words)
                                   : json_text(one->words)),
                STRING("quantity", results_quantity(one)),
                cell_flag("moreIsBetter", one->more_is_better));
    }
    return rows;
}

static struct cell facts_of(const struct batch *batch)
{
    struct cell facts = cell_properties("facts", NULL, batch->facts->of_machine);

    json_object_update_new(facts.value, cell_properties(NULL, NULL, batch->facts->of_target).value);
    return facts;
}

#define CASE_CELLS(batch)                                                        \
    STRING("job", (batch)->job->name), STRING("variant", (batch)->job->variant), \
        STRING("case_key", (batch)->run_case->key)

#define BATCH_CELLS(batch)                                                                  \
    WHOLE("run", (batch)->run->id), STRING("machine", (batch)->machine), CASE_CELLS(batch), \
        cell_properties("levels", NULL, (batch)->job->levels),                              \
        cell_properties("options", NULL, (batch)->job->options), facts_of(batch)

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

static json_t *figures_of(const double *figures, size_t count)
{
    json_t *array = json_array();

    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, pack_figure(figures[i]));
    return array;
}

/* For each metric, its value in each trial; or null, if it is in none. */
static json_t *values_of(const struct report *report, struct batches batches, const double *typical)
{
    json_t *columns = json_array();

    for (size_t column = 0; column < report->metric_count; column++) {
        json_t *values = isnan(typical[column]) ? json_null() : json_array();

        FOR_EACH (batch, batches)
            for (size_t t = 0; json_is_array(values) && t < (*batch)->count; t++)
                json_array_append_new(values,
                                      pack_figure(batch_value(report->dataset, *batch, t, column)));
        json_array_append_new(columns, values);
    }
    return columns;
}

static void add_result(json_t *rows, const struct report *report, const struct figures *figures,
                       const struct result_detail *detail)
{
    const struct batch *first = figures->batches.list[0];
    bool has_loads = report->summary->knees.count; /* whose charts need the last two figures */
    json_t *rounds = json_array();

    FOR_EACH (batch, figures->batches)
        for (size_t t = 0; t < (*batch)->count; t++)
            json_array_append_new(rounds, json_integer((*batch)->trials[t].round));
    ADD_ROW(rows, BATCH_CELLS(first), STRING("direction", first->operation->name),
            STRING("target", first->target),
            VALUE("level", compared_level(report->comparisons.list, first)),
            VALUE("rounds", rounds),
            VALUE("values", values_of(report, figures->batches, detail->typical)),
            VALUE("typical", figures_of(detail->typical, report->metric_count)),
            VALUE("latencies", figures_of(detail->latencies, COUNT_OF(detail->latencies))),
            VALUE("phases", figures_of(figures->phases, PHASES)),
            VALUE("iops", has_loads ? json_figure(figures->iops) : json_null()),
            VALUE("p99", has_loads ? json_figure(figures->lat_p99_ns) : json_null()));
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
    return pack_rows(rows);
}

/* The rows of compare, with the intervals that people are shown. Both sides may have had none. */
static void add_ratios(json_t *rows, const struct dataset *dataset,
                       const struct comparison *comparison)
{
    struct arena arena = {0};

    FOR_EACH (one, *comparison) {
        const struct batch *batch = one->pair->other.batches.list[0];

        ADD_ROW(
            rows, PAIR_CELLS(one->pair, batch, &arena), STRING("case_key", batch->run_case->key),
            STRING("baseline_machine", spell_list(one->pair->baseline.machines, ",", &arena)),
            WHOLE("column", one->metric - dataset->metrics),
            VALUE("before", json_figure(one->baseline.value)),
            VALUE("after", json_figure(one->other.value)),
            VALUE("ratio", json_figure(isnan(one->ratio) ? 1 : one->ratio)),
            VALUE("low", json_figure(one->shown.low)), VALUE("high", json_figure(one->shown.high)),
            cell_flag("isWidened", one->is_widened), STRING("verdict", verdict_name(one->verdict)),
            STRING("samples", arena_printf(&arena, "%zu+%zu %ss", one->baseline.samples,
                                           one->other.samples, sample_name(one))));
    }
    arena_free(&arena);
}

void results_put(json_t *data, const struct report *report)
{
    json_t *results = json_array(), *arches = json_array(), *ratios = json_array(),
           *phases = json_array();

    for (size_t i = 0; i < report->summary->results.count; i++)
        add_result(results, report, &report->summary->results.list[i], &report->details[i]);
    FOR_EACH (one, report->arches)
        ADD_ROW(arches, CASE_CELLS(one->batches.list[0]),
                STRING("direction", one->batches.list[0]->operation->name),
                STRING("arch", one->arch), WHOLE("machines", one->machines),
                VALUE("typical", figures_of(one->typical, report->metric_count)));
    FOR_EACH (comparison, report->comparisons)
        add_ratios(ratios, report->dataset, comparison);
    for (enum phase phase = 0; phase < PHASES; phase++)
        json_array_append_new(phases, json_string(phase_name(phase)));
    json_object_update_new(
        data, cells_object(CELLS(
                  VALUE("metrics", metrics_of(report)),
                  cell_flag("lacksMetrics", report->lacks_metrics), VALUE("phases", phases),
                  VALUE("results", pack_rows(results)), VALUE("arches", pack_rows(arches)),
                  VALUE("ratios", pack_rows(ratios)), VALUE("gaps", gaps_of(report->dataset)))));
}
