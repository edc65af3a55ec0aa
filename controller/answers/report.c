/* Gathers what a report shows. The bounds keep its file small, and the page says where they bite.
 */
#include "controller/answers/report.h"

#include <string.h>

#include "controller/analysis/history.h"
#include "controller/answers/findings.h"
#include "controller/answers/headlines.h"
#include "controller/answers/trends.h"
#include "controller/output/page.h"
#include "controller/output/sentences.h"
#include "controller/store/gather.h"
#include "proto/bounds.h"

#define MOST_DIFFERENCES_TOLD 4
#define MOST_VALUES 150000 /* past this, only the metrics that are compared */
#define MOST_STALLS 500
#define MOST_TIMELINES 400
#define MOST_POINTS_IN_TIME 60000
#define DETAILED_TIMELINES 8
#define MOST_POINTS_IN_HISTORY 40000

#define BATCH_KEYS "run machine job variant case_key levels facts"

struct report {
    const struct judgement *judgement;
    const struct dataset *dataset;
    struct store *store;
    const char *runs;
    json_t *data;
    struct arena arena;
};

/* Takes over the value, which is NULL if making it failed. */
static int put(struct report *report, const char *key, json_t *value)
{
    return value ? json_object_set_new(report->data, key, value) : -1;
}

static json_t *query(const struct report *report, const char *name, struct error *err)
{
    return store_rows(report->store, name,
                      ARGS(SQL_TEXT(report->runs), SQL_TEXT(report->judgement->question.trials)),
                      err);
}

static json_t *identify(const struct batch *batch)
{
    return json_pack("{ss sI ss ss ss sO? sO?}", "case_key", row_text(batch->job, "case_key"),
                     "run", (json_int_t)batch->run_id, "machine", batch->machine, "job",
                     row_text(batch->job, "job"), "variant", row_text(batch->job, "variant"),
                     "levels", json_object_get(batch->job, "levels"), "facts", batch->facts);
}

/* "build=new", if the comparison is by something that runs or machines share. */
static json_t *compared_level(const struct report *report, const struct batch *batch)
{
    const struct pairs *pairs = &report->judgement->question.pairs;
    struct factor factor = pairs->count ? pairs->list->factor : (struct factor){0};

    if ((factor.kind != KEY_LABEL && factor.kind < KEY_FACT) || !factor_level(factor, batch))
        return json_null();
    return json_sprintf("%s=%s", factor.name, factor_level(factor, batch));
}

static json_t *describe_batch(const struct report *report, const struct batch *batch,
                              size_t metric_count, struct error *err)
{
    json_t *row = identify(batch), *trials = json_array(), *values = json_array(), *more;
    struct arena arena = {0};

    for (size_t t = 0; t < batch->count; t++)
        json_array_append_new(trials, json_integer(batch->trial_ids[t]));
    for (size_t m = 0; m < metric_count; m++) {
        json_array_append_new(values, json_array());
        for (size_t t = 0; t < batch->count; t++)
            json_array_append_new(
                json_array_get(values, m),
                number_or_null(batch->values[t * report->dataset->metric_count + m]));
    }
    more = store_rows(report->store, "report_batch",
                      ARGS(SQL_TEXT(row_dump(trials, &arena)),
                           SQL_TEXT(row_text(batch->job, "job")), SQL_TEXT(batch->direction)),
                      err);
    json_object_update(row, json_array_get(more, 0));
    json_object_update_new(
        row, json_pack("{ss ss? so so so}", "direction", batch->direction, "target", batch->target,
                       "level", compared_level(report, batch), "trials", trials, "values", values));
    arena_free(&arena);
    json_decref(more ? more : row);
    return more ? row : NULL;
}

static int put_results(struct report *report, struct error *err)
{
    static const char *const quantities[] = {"rate", "bytes", "count", "time", "count"};
    const struct dataset *dataset = report->dataset;
    json_t *metrics = json_array(), *batches = json_array(), *gaps = json_array();
    size_t metric_count = dataset->metric_count, results = 0;
    int status = 0;

    for (size_t i = 0; i < dataset->count; i++)
        results += dataset->batches[i].count;
    if (results * metric_count > MOST_VALUES)
        metric_count = report->judgement->question.metric_count;
    for (const struct metric *one = dataset->metrics; one < dataset->metrics + metric_count; one++)
        json_array_append_new(metrics, json_pack("{ss ss ss sb}", "name", one->name, "words",
                                                 one->words, "quantity", quantities[one->quantity],
                                                 "moreIsBetter", one->more_is_better));
    for (size_t i = 0; i < dataset->count && !status; i++)
        status = json_array_append_new(
            batches, describe_batch(report, &dataset->batches[i], metric_count, err));
    for (const struct gap *gap = dataset->gaps; gap < dataset->gaps + dataset->gap_count; gap++) {
        json_t *row = identify(&gap->batch);

        json_object_update_new(row, json_pack("{ss sI}", "status", gap->status, "count",
                                              (json_int_t)gap->batch.count));
        json_array_append_new(gaps, row);
    }
    put(report, "metrics", metrics);
    put(report, "batches",
        page_pack(batches, BATCH_KEYS " direction target level trials values points phases"));
    put(report, "gaps", page_pack(gaps, BATCH_KEYS " status count"));
    put(report, "comparisons",
        page_pack(json_incref(report->judgement->rows),
                  "metric factor machine baseline_machine job direction variant baseline level "
                  "ratio ci_low ci_high verdict basis n_baseline n sample"));
    return status;
}

static size_t count_points(const json_t *series)
{
    size_t count = 0;

    for (size_t i = 0; i < json_array_size(series); i++)
        count += json_array_size(json_object_get(json_array_get(series, i), "points"));
    return count;
}

/* Gives a trial its series, and returns how many points they have; or -1. */
static int64_t add_timeline(const struct report *report, json_t *trial, int most, struct error *err)
{
    struct argument id = SQL_INT(row_integer(trial, "trial_id"));
    json_t *series = store_rows(report->store, "report_samples", ARGS(id, SQL_INT(most)), err);
    json_t *counters = store_rows(report->store, "report_counters", ARGS(id, SQL_INT(most)), err);
    json_t *stalls = store_rows(report->store, "report_stalls", ARGS(id), err);
    size_t count = count_points(series) + count_points(counters) + 2 * json_array_size(stalls);

    json_object_update_new(trial, json_pack("{so? so? so?}", "series", series, "counters", counters,
                                            "stalls", stalls));
    return series && counters && stalls ? (int64_t)count : -1;
}

static int put_timelines(struct report *report, struct error *err)
{
    json_t *trials = query(report, "report_trials", err);
    json_t *chosen = json_array();
    int64_t spent = 0, points = trials ? 0 : -1;

    for (size_t i = 0; i < MIN(json_array_size(trials), MOST_TIMELINES) && points >= 0 &&
                       spent < MOST_POINTS_IN_TIME;
         i++) {
        points = add_timeline(report, json_array_get(trials, i),
                              i < DETAILED_TIMELINES ? 1200 : 200, err);
        spent += points;
        json_array_append(chosen, json_array_get(trials, i));
    }
    put(report, "timelines", chosen);
    put(report, "sampledTrials", json_integer((json_int_t)json_array_size(trials)));
    json_decref(trials);
    return points < 0 ? -1 : 0;
}

static int longer_first(const void *a, const void *b)
{
    int64_t first = row_integer(*(json_t *const *)a, "duration_ns"),
            second = row_integer(*(json_t *const *)b, "duration_ns");

    return (first < second) - (first > second);
}

static int put_stalls(struct report *report, struct error *err)
{
    json_t *all = findings_stalls(report->store, report->runs, report->judgement->question.trials,
                                  err),
           *longest = json_array();
    size_t count = json_array_size(all);
    json_t **rows = arena_calloc(&report->arena, count + 1, sizeof *rows);

    for (size_t i = 0; i < count; i++)
        rows[i] = json_array_get(all, i);
    qsort(rows, count, sizeof *rows, longer_first);
    for (size_t i = 0; i < MIN(count, MOST_STALLS); i++)
        json_array_append(longest, rows[i]);
    put(report, "stalls",
        page_pack(longest,
                  "run_id machine job variant round start_ns duration_ns cause period_ns"));
    put(report, "stallCount", json_integer((json_int_t)count));
    json_decref(all);
    return all ? 0 : -1;
}

static void keep_histories(struct report *report, const struct question *past)
{
    json_t *trends = trends_describe(past), *kept = json_array(), *dates = json_object();

    for (size_t i = 0; i < json_array_size(trends); i++) {
        json_t *trend = json_array_get(trends, i), *changes = json_object_get(trend, "changes");

        for (size_t c = 0; c < json_array_size(changes); c++)
            json_object_set_new(
                json_array_get(changes, c), "finding",
                json_string(sentences_of_change(json_array_get(changes, c), &report->arena)));
        if (json_array_size(json_object_get(trend, "runs")) > 1)
            json_array_append(kept, trend);
    }
    for (const struct batch *batch = past->dataset.batches;
         batch < past->dataset.batches + past->dataset.count; batch++)
        json_object_set(dates, row_text(batch->run, "run"),
                        json_object_get(batch->run, "started_at"));
    put(report, "histories",
        page_pack(kept,
                  "metric machine target case_key job direction variant runs values changes"));
    put(report, "dates", dates);
    json_decref(trends);
}

static int put_histories(struct report *report, struct error *err)
{
    const struct question *question = &report->judgement->question;
    struct question past = {.metric_count = question->metric_count, .margin = question->margin};
    struct histories histories = histories_make(report->dataset, &report->arena);
    size_t lines = MAX(histories.count * past.metric_count, 1);
    size_t most_runs = MIN(MAX(MOST_POINTS_IN_HISTORY / lines, 8), 1000);
    struct dataset asked = *report->dataset;
    const char *latest =
        asked.count ? row_text(asked.batches[asked.count - 1].run, "started_at") : NULL;
    int status;

    asked.metric_count = past.metric_count;
    status = gather_past(report->store, &asked, most_runs, latest, &past.dataset, err);
    if (!status)
        keep_histories(report, &past);
    put(report, "mostRuns", json_integer((json_int_t)most_runs));
    histories_free(&histories);
    question_free(&past);
    return status;
}

/* "Run 3 of locked-buffers", or "12 runs of disk-survey and others". */
static json_t *title_of(const json_t *runs)
{
    const json_t *last = json_array_get(runs, json_array_size(runs) - 1);
    bool one_plan = true;

    for (size_t i = 0; i < json_array_size(runs); i++)
        one_plan &= !strcmp(row_text(json_array_get(runs, i), "plan"), row_text(last, "plan"));
    if (json_array_size(runs) == 1)
        return json_sprintf("Run %lld of %s", (long long)row_integer(last, "run_id"),
                            row_text(last, "plan"));
    return json_sprintf("%zu runs of %s%s", json_array_size(runs), row_text(last, "plan"),
                        one_plan ? "" : " and others");
}

static int put_runs(struct report *report, struct error *err)
{
    json_t *runs = store_rows(report->store, "report_runs", ARGS(SQL_TEXT(report->runs)), err);

    if (!runs)
        return -1;
    put(report, "title", title_of(runs));
    return put(report, "runs",
               page_pack(runs, "run_id started_at tool version plan plan_text command labels "
                               "status rounds seed schedule"));
}

json_t *report_gather(const struct judgement *judgement, struct store *store, const char *runs,
                      struct error *err)
{
    struct report report = {judgement, &judgement->question.dataset, store, runs,
                            .data = json_pack("{ss sf sO}", "version", IOLAB_VERSION, "margin",
                                              judgement->verdicts.margin, "warnings",
                                              judgement->warnings)};
    int status = put_runs(&report, err) ||
                 put(&report, "findings",
                     headlines_make(judgement, store, runs, MOST_DIFFERENCES_TOLD, err)) ||
                 put(&report, "statuses", query(&report, "count_statuses", err)) ||
                 put(&report, "troubles", query(&report, "list_troubles", err)) ||
                 put_results(&report, err) || put_timelines(&report, err) ||
                 put_stalls(&report, err) || put_histories(&report, err);

    arena_free(&report.arena);
    if (status)
        json_decref(report.data);
    return status ? NULL : report.data;
}
