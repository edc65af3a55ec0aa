#include "controller/answers/trends.h"

#include "controller/analysis/differences.h"
#include "controller/analysis/history.h"

static json_t *identify(const struct batch *batch, const struct metric *metric)
{
    return json_pack("{ss ss ss ss ss}", "machine", batch->machine, "job",
                     row_text(batch->job, "job"), "direction", batch->direction, "variant",
                     row_text(batch->job, "variant"), "metric", metric->name);
}

/* Where its place is uncertain, what changed is taken across all the places that it could be. */
static json_t *describe_change(struct trend trend, const struct change *change,
                               const struct metric *metric, struct arena *arena)
{
    const struct batch *first = trend.runs[change->at].batches[0];
    struct side before = trend.runs[change->earliest - 1], after = trend.runs[change->latest];
    struct differences differences = differences_between(before, after, arena);
    json_t *row = identify(first, metric), *list = json_array();

    for (const struct difference *one = differences.list;
         one < differences.list + differences.count; one++)
        json_array_append_new(list, json_pack("{ss ss ss}", "name", one->name, "before",
                                              one->before, "after", one->after));
    json_object_update_new(
        row,
        json_pack("{sI so ss ss so so ss sI sI ss? ss}", "run_id", (json_int_t)first->run_id,
                  "ratio", number_or_null(change->after / change->before), "changed",
                  differences_spell(differences, SIZE_MAX, arena), "verdict",
                  (change->after > change->before) == metric->more_is_better ? "better" : "worse",
                  "baseline_value", number_or_null(change->before), "value",
                  number_or_null(change->after), "started_at", row_text(first->run, "started_at"),
                  "surely_before", (json_int_t)before.batches[0]->run_id, "surely_after",
                  (json_int_t)after.batches[0]->run_id, "target", first->target, "case_key",
                  row_text(first->job, "case_key")));
    json_object_set_new(row, "differences", list);
    return row;
}

static json_t *describe_trend(struct trend trend, const struct metric *metric, double margin,
                              struct arena *arena)
{
    const struct batch *latest = trend.runs[trend.count - 1].batches[0];
    struct changes changes = history_changes(trend, margin, arena);
    json_t *row = identify(latest, metric), *runs = json_array(), *values = json_array();
    json_t *steps = json_array();

    for (size_t i = 0; i < trend.count; i++) {
        json_array_append_new(runs, json_integer(trend.runs[i].batches[0]->run_id));
        json_array_append_new(values, number_or_null(trend.values[i]));
    }
    for (size_t i = 0; i < changes.count; i++)
        json_array_append_new(steps, describe_change(trend, &changes.list[i], metric, arena));
    json_object_update_new(row, json_pack("{ss? ss so so so}", "target", latest->target, "case_key",
                                          row_text(latest->job, "case_key"), "runs", runs, "values",
                                          values, "changes", steps));
    return row;
}

json_t *trends_describe(const struct question *question)
{
    const struct dataset *dataset = &question->dataset;
    struct arena arena = {0};
    struct histories histories = histories_make(dataset, &arena);
    json_t *rows = json_array();

    for (size_t column = 0; column < question->metric_count; column++) {
        for (size_t i = 0; i < histories.count; i++) {
            struct arena scratch = {0};
            struct trend trend = history_trend(dataset, histories.list[i], column, &scratch);

            if (trend.count)
                json_array_append_new(rows, describe_trend(trend, &dataset->metrics[column],
                                                           question->margin, &scratch));
            arena_free(&scratch);
        }
    }
    histories_free(&histories);
    arena_free(&arena);
    return rows;
}
