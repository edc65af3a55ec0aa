#include "controller/exchange/fio/export.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "common/json.h"
#include "common/units.h"
#include "controller/exchange/fio/entries.h"
#include "proto/bounds.h"

#define LIKE_VERSION "fio-3.33" /* tools choose their units by it */

struct fio_export {
    json_t *json;
};

struct origin {
    struct dataset *dataset;
    const struct batch *batch;
    size_t trial;
    const struct histogram *latencies;
};

void fio_export_request(struct dataset *dataset)
{
    for (size_t m = 0; m < METRIC_PHASE; m++)
        dataset_column(dataset, metrics[m]);
}

static double figure(const struct origin *source, size_t metric)
{
    return batch_value(source->dataset, source->batch, source->trial,
                       dataset_column(source->dataset, metrics[metric]));
}

struct fio_export *fio_export_begin(const struct batch *batch, double time_ms)
{
    struct fio_export *document = xcalloc(1, sizeof *document);
    time_t seconds = (time_t)(time_ms / 1000);
    char date[64] = "";
    struct tm parts;

    strftime(date, sizeof date, "%a %b %e %T %Y", gmtime_r(&seconds, &parts));
    document->json =
        json_pack("{sssIsIsss{sssI}s[]}", "fio version", LIKE_VERSION, "timestamp",
                  (json_int_t)seconds, "timestamp_ms", (json_int_t)time_ms, "time", date, OWN_KEY,
                  "version", IOLAB_VERSION, "run_id", (json_int_t)batch->run->id, "jobs");
    return document;
}

static json_t *empty_latency(void)
{
    return json_pack("{sisisfsfsi}", "min", 0, "max", 0, "mean", 0.0, "stddev", 0.0, "N", 0);
}

static json_t *empty_direction(void)
{
    return json_pack("{sisisisisfsisisisisososo}", "io_bytes", 0, "io_kbytes", 0, "bw_bytes", 0,
                     "bw", 0, "iops", 0.0, "runtime", 0, "total_ios", 0, "short_ios", 0, "drop_ios",
                     0, "slat_ns", empty_latency(), "clat_ns", empty_latency(), "lat_ns",
                     empty_latency());
}

/* The last one, if that is this job's. Tools expect every direction to be there. */
static json_t *entry_of(json_t *document, const struct batch *batch)
{
    static const char *const usual[] = {"read", "write", "trim", "sync"};
    json_t *jobs = json_object_get(document, "jobs"),
           *entry = json_array_get(jobs, json_array_size(jobs) - 1);

    if (text_equal(member_text(entry, "jobname"), batch->job->name))
        return entry;
    entry = entries_add_job(&(struct fio_document){.json = document}, batch->job->name, 0, 0);
    json_object_set_new(entry, "hostname", json_text(batch->machine));
    if (batch->target)
        json_object_set_new(entry, OWN_TARGET_KEY, json_text(batch->target));
    FOR_EACH (option, batch->job->options)
        json_object_set_new(entries_member(entry, "job options"), option->name,
                            json_text(option->value));
    for (size_t i = 0; i < COUNT_OF(usual); i++)
        json_object_set_new(entry, usual[i], empty_direction());
    return entry;
}

/* A bin goes by its middle, as fio's do. */
static void add_distribution(json_t *latency, const struct histogram *all, double mean)
{
    static const double percents[] = {1,  5,  10, 20, 30,   40,   50,    60,   70,
                                      80, 90, 95, 99, 99.5, 99.9, 99.95, 99.99};
    json_t *bins = entries_member(latency, "bins");
    double squares = 0;

    for (size_t i = 0; i < COUNT_OF(percents); i++)
        entries_set_percentile(latency, percents[i],
                               (double)histogram_percentile(all, percents[i]));
    for (unsigned i = 0; i < HISTOGRAM_BUCKETS; i++) {
        uint64_t middle = histogram_low(i) + (histogram_high(i) - histogram_low(i)) / 2;

        if (all->counts[i] && !json_object_size(bins))
            entries_set(latency, "min", (double)histogram_low(i));
        if (all->counts[i])
            entries_set(bins, decimal((int64_t)middle).text, (double)all->counts[i]);
        squares += (double)all->counts[i] * pow((double)middle - mean, 2);
    }
    entries_set(latency, "stddev", sqrt(squares / (double)histogram_count(all)));
}

/* iolab does not part submission from completion, so clat and lat are both the whole. */
static json_t *latency_of(const struct origin *source)
{
    json_t *latency = empty_latency();

    entries_set(latency, "N", figure(source, METRIC_OPS));
    entries_set(latency, "max", figure(source, METRIC_LAT_MAX));
    entries_set(latency, "mean", figure(source, METRIC_LAT_MEAN));
    if (source->latencies && histogram_count(source->latencies))
        add_distribution(latency, source->latencies, figure(source, METRIC_LAT_MEAN));
    entries_set_percentile(latency, 50, figure(source, METRIC_LAT_P50));
    entries_set_percentile(latency, 99, figure(source, METRIC_LAT_P99));
    entries_set_percentile(latency, 99.9, figure(source, METRIC_LAT_P999));
    return latency;
}

void fio_export_add(struct fio_export *document, struct dataset *dataset, const struct batch *batch,
                    size_t trial, const struct histogram *latencies)
{
    const struct origin source = {dataset, batch, trial, latencies};
    json_t *entry = entry_of(document->json, batch), *part = empty_direction(),
           *latency = latency_of(&source);
    double milliseconds = fmax(round(figure(&source, METRIC_DURATION) / 1e6), 1);

    entries_set(part, "io_bytes", figure(&source, METRIC_BYTES));
    entries_set(part, "io_kbytes", floor(figure(&source, METRIC_BYTES) / 1024));
    entries_set(part, "bw_bytes", floor(figure(&source, METRIC_BYTES_PER_S)));
    entries_set(part, "bw", floor(figure(&source, METRIC_BYTES_PER_S) / 1024));
    entries_set(part, "iops", figure(&source, METRIC_IOPS));
    entries_set(part, "runtime", milliseconds);
    entries_set(part, "total_ios", figure(&source, METRIC_OPS));
    json_object_set(part, "clat_ns", latency);
    json_object_set_new(part, "lat_ns", latency);
    for (size_t m = METRIC_OPS; m < METRIC_PHASE; m++)
        entries_set(entries_member(part, OWN_KEY), metrics[m].name, figure(&source, m));
    json_object_set_new(entry, batch->operation->name, part);
    entries_set(entry, "job_runtime", milliseconds);
}

char *fio_export_finish(struct fio_export *document)
{
    char *text = json_dumps(document->json, JSON_INDENT(2));

    json_decref(document->json);
    free(document);
    return text;
}

bool fio_export_is_ours(const char *text)
{
    return strstr(text, "\"" OWN_KEY "\": {");
}
