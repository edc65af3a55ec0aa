#include "controller/fio/figures.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "proto/bounds.h"
#include "proto/histogram.h"

static const char *const directions[] = {"read", "write", "trim", "mixed", "sync"};

static const struct {
    const char *column;
    double percent;
} percentiles[] = {{"lat_p50_ns", 50}, {"lat_p99_ns", 99}, {"lat_p999_ns", 99.9}};

/* Of one direction, over the threads. A figure is NAN if any thread lacks it. */
struct totals {
    double ops, bytes, duration, latency_sum, latency_max;
    size_t threads, threads_with_bins;
    const json_t *percentiles; /* of the last */
    struct histogram bins;
    bool absurd;
};

static double figure(struct totals *totals, const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    double number = row_number(object, key);

    totals->absurd |= value && !(number >= 0 && number <= (double)MAX_SIZE);
    return number;
}

static bool has_spread(const json_t *latency)
{
    return json_object_get(latency, "percentile") || json_object_get(latency, "bins");
}

/*
 * fio keeps percentiles of the whole latency only if asked to, and otherwise of its completion. The
 * mean and the maximum must be of the same one, or a percentile could lie far below the mean.
 */
static json_t *latency_of(const json_t *part)
{
    json_t *whole = json_object_get(part, "lat_ns"), *completion = json_object_get(part, "clat_ns");

    return !has_spread(whole) && has_spread(completion) && row_number(completion, "max") > 0
               ? completion
               : whole;
}

double fio_figures_left_out(const json_t *entry)
{
    double most = 0;

    for (size_t d = 0; d < COUNT_OF(directions); d++) {
        const json_t *part = json_object_get(entry, directions[d]);

        most = fmax(most, 1 - row_number(latency_of(part), "mean") /
                                  row_number(json_object_get(part, "lat_ns"), "mean"));
    }
    return most;
}

static void add_bins(struct totals *totals, json_t *bins)
{
    totals->threads_with_bins += json_object_size(bins) > 0;
    for (void *at = json_object_iter(bins); at; at = json_object_iter_next(bins, at)) {
        uint64_t value = MIN(strtoull(json_object_iter_key(at), NULL, 10), MAX_TIME);
        double count = figure(totals, bins, json_object_iter_key(at));
        uint64_t *bucket = &totals->bins.counts[histogram_bucket(value)];

        if (!totals->absurd)
            *bucket = MIN(*bucket + (uint64_t)count, MAX_SIZE);
        totals->bins.max = MAX(totals->bins.max, value);
    }
}

static double larger(double a, double b)
{
    return isnan(a) || isnan(b) ? (double)NAN : MAX(a, b);
}

static void add_thread(struct totals *totals, const json_t *entry, const char *direction)
{
    const json_t *part = json_object_get(entry, direction);
    const json_t *latency = latency_of(part);
    bool syncs = !strcmp(direction, "sync");
    double ops = syncs ? figure(totals, latency, "N") : figure(totals, part, "total_ios");
    double milliseconds = syncs ? figure(totals, json_object_get(entry, "write"), "runtime")
                                : figure(totals, part, "runtime");

    if (!(ops > 0))
        return;
    totals->threads++;
    totals->ops += ops;
    totals->bytes += syncs ? 0 : figure(totals, part, "io_bytes");
    totals->duration = larger(totals->duration, milliseconds * 1e6);
    /* With gtod_reduce there are no latencies, and fio prints zeros. */
    if (figure(totals, latency, "max") == 0)
        latency = NULL;
    totals->latency_sum += figure(totals, latency, "mean") * ops;
    totals->latency_max = larger(totals->latency_max, figure(totals, latency, "max"));
    totals->percentiles = json_object_get(latency, "percentile");
    add_bins(totals, json_object_get(latency, "bins"));
}

static void set_whole(json_t *result, const char *column, double value)
{
    if (value >= 0 && value <= (double)MAX_SIZE)
        json_object_set_new(result, column, json_integer((json_int_t)value));
}

/* Percentiles of several threads cannot be merged, except from the bins of json+. */
static double percentile_of(const struct totals *totals, double percent)
{
    char key[32];

    snprintf(key, sizeof key, "%f", percent);
    if (totals->threads == 1 && row_number(totals->percentiles, key) > 0)
        return row_number(totals->percentiles, key);
    return totals->threads_with_bins == totals->threads
               ? (double)histogram_percentile(&totals->bins, percent)
               : (double)NAN;
}

static json_t *buckets_of(const struct totals *totals)
{
    uint64_t most = isnan(totals->latency_max) ? totals->bins.max : (uint64_t)totals->latency_max;
    uint64_t beyond = 0;
    json_t *buckets = json_array();

    /* fio names a bin by its middle, which can be past the maximum. */
    for (unsigned i = HISTOGRAM_BUCKETS; i--;) {
        beyond = MIN(beyond + totals->bins.counts[i], MAX_SIZE);
        if (!beyond || histogram_low(i) > most)
            continue;
        json_array_append_new(buckets, json_pack("[III]", (json_int_t)histogram_low(i),
                                                 (json_int_t)MIN(histogram_high(i), most),
                                                 (json_int_t)beyond));
        beyond = 0;
    }
    return buckets;
}

static json_t *describe(const struct totals *totals, const char *direction)
{
    json_t *result = json_pack("{ss so}", "direction", direction, "lat_mean_ns",
                               number_or_null(totals->latency_sum / totals->ops));

    set_whole(result, "ops", totals->ops);
    set_whole(result, "bytes", totals->bytes);
    set_whole(result, "duration_ns", totals->duration > 0 ? totals->duration : (double)NAN);
    set_whole(result, "lat_max_ns", totals->latency_max);
    for (size_t i = 0; i < COUNT_OF(percentiles); i++) {
        double value = percentile_of(totals, percentiles[i].percent);

        set_whole(result, percentiles[i].column,
                  value > totals->latency_max ? totals->latency_max : value);
    }
    if (totals->threads_with_bins == totals->threads)
        json_object_set_new(result, "buckets", buckets_of(totals));
    return result;
}

static void add_cpu(json_t *results, const json_t *entries)
{
    double cpu = 0, ops = 0;

    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);

        cpu += (row_number(entry, "usr_cpu") + row_number(entry, "sys_cpu")) / 100 *
               row_number(entry, "job_runtime") * 1e6;
    }
    for (size_t i = 0; i < json_array_size(results); i++)
        if (strcmp(row_text(json_array_get(results, i), "direction"), "sync") != 0)
            ops += row_number(json_array_get(results, i), "ops");
    for (size_t i = 0; cpu > 0 && i < json_array_size(results); i++)
        json_object_set_new(json_array_get(results, i), "cpu_ns_per_op", number_or_null(cpu / ops));
}

json_t *fio_figures_merge(const json_t *entries, struct error *err)
{
    const json_t *first = json_array_get(entries, 0);
    struct totals *totals = xcalloc(1, sizeof *totals);
    json_t *results = json_array();
    bool counted = false;

    for (size_t d = 0; d < COUNT_OF(directions) && !totals->absurd; d++) {
        memset(totals, 0, sizeof *totals);
        counted |= json_object_get(json_object_get(first, directions[d]), "total_ios") != NULL;
        /* With unified_rw_reporting=both, "mixed" repeats the others. */
        if (!strcmp(directions[d], "mixed") && json_array_size(results))
            continue;
        for (size_t i = 0; i < json_array_size(entries); i++)
            add_thread(totals, json_array_get(entries, i), directions[d]);
        if (totals->threads && !totals->absurd)
            json_array_append_new(results, describe(totals, directions[d]));
    }
    add_cpu(results, entries);
    if (totals->absurd || !counted) {
        error_set(err, ERROR_FAILED, "%s; import the file as fio wrote it",
                  counted ? "a figure is negative, too large or no number" : "it has no total_ios");
        json_decref(results);
        results = NULL;
    }
    free(totals);
    return results;
}
