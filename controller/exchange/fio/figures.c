#include "controller/exchange/fio/figures.h"

#include <stdio.h>

#include "proto/bounds.h"
#include "proto/histogram.h"

static const enum direction directions[] = {DIR_READ, DIR_WRITE,  DIR_TRIM, DIR_MIXED,
                                            DIR_SYNC, DIR_CREATE, DIR_STAT, DIR_DELETE,
                                            DIR_MAP,  DIR_UNMAP};

/* Of one direction, over the threads. A figure is NAN if any thread lacks it. */
struct totals {
    double ops, bytes, duration, latency_sum, latency_max;
    size_t threads, threads_with_bins;
    const json_t *percentiles; /* of the last thread */
    struct histogram bins;
    bool is_invalid;
};

static double figure(struct totals *totals, const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    double number = member_number(object, key);

    totals->is_invalid |= value && !(number >= 0 && number <= (double)MAX_SIZE);
    return number;
}

static bool has_distribution(const json_t *latency)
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

    return !has_distribution(whole) && has_distribution(completion) &&
                   member_number(completion, "max") > 0
               ? completion
               : whole;
}

double fio_submission_share(const json_t *entry)
{
    double most = 0;

    for (size_t d = 0; d < COUNT_OF(directions); d++) {
        const json_t *part = json_object_get(entry, operations[directions[d]].name);

        most = fmax(most, 1 - member_number(latency_of(part), "mean") /
                                  member_number(json_object_get(part, "lat_ns"), "mean"));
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

        if (!totals->is_invalid)
            *bucket = MIN(*bucket + (uint64_t)count, MAX_SIZE);
        totals->bins.max = MAX(totals->bins.max, value);
    }
}

static double larger(double a, double b)
{
    return isnan(a) || isnan(b) ? (double)NAN : MAX(a, b);
}

static void add_thread(struct totals *totals, const json_t *entry, enum direction direction)
{
    const json_t *part = json_object_get(entry, operations[direction].name);
    const json_t *latency = latency_of(part);
    bool syncs = direction == DIR_SYNC;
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

static double whole(double value)
{
    return value >= 0 && value <= (double)MAX_SIZE ? trunc(value) : (double)NAN;
}

/* Percentiles of several threads cannot be merged, except from the bins of json+. */
static double percentile_of(const struct totals *totals, double percent)
{
    char key[32];
    double value = NAN;

    snprintf(key, sizeof key, "%f", percent);
    if (totals->threads == 1 && member_number(totals->percentiles, key) > 0)
        value = member_number(totals->percentiles, key);
    else if (totals->threads_with_bins == totals->threads)
        value = (double)histogram_percentile(&totals->bins, percent);
    return whole(value > totals->latency_max ? totals->latency_max : value);
}

static int by_low_end(const void *a, const void *b)
{
    return COMPARE(((const struct bucket *)a)->low_ns, ((const struct bucket *)b)->low_ns);
}

static void add_buckets(struct imported_result *result, const struct totals *totals,
                        struct arena *arena)
{
    uint64_t most = isnan(totals->latency_max) ? totals->bins.max : (uint64_t)totals->latency_max;
    uint64_t count = 0;

    /* fio names a bin by its middle. If that is past the maximum, its count moves down. */
    for (unsigned i = HISTOGRAM_BUCKETS; i--;) {
        count = MIN(count + totals->bins.counts[i], MAX_SIZE);
        if (!count || histogram_low(i) > most)
            continue;
        *ARENA_PUSH(arena, result->buckets.list, result->buckets.count) = (struct bucket){
            (int64_t)histogram_low(i), (int64_t)MIN(histogram_high(i), most), (int64_t)count};
        count = 0;
    }
    SORT(result->buckets, by_low_end);
}

static struct imported_result result_of(const struct totals *totals, enum direction direction,
                                        struct arena *arena)
{
    struct imported_result result = {.operation = &operations[direction]};
    double *figures = result.figures;

    for (size_t m = 0; m < METRICS; m++)
        figures[m] = NAN;
    figures[METRIC_OPS] = whole(totals->ops);
    figures[METRIC_BYTES] = whole(totals->bytes);
    figures[METRIC_DURATION] = totals->duration > 0 ? whole(totals->duration) : (double)NAN;
    figures[METRIC_LAT_MEAN] = totals->latency_sum / totals->ops;
    figures[METRIC_LAT_P50] = percentile_of(totals, 50);
    figures[METRIC_LAT_P99] = percentile_of(totals, 99);
    figures[METRIC_LAT_P999] = percentile_of(totals, 99.9);
    figures[METRIC_LAT_MAX] = whole(totals->latency_max);
    if (totals->threads_with_bins == totals->threads)
        add_buckets(&result, totals, arena);
    return result;
}

static void add_cpu(struct fio_job *job)
{
    double cpu = 0, ops = 0;

    FOR_EACH (entry, *job)
        cpu += (member_number(*entry, "usr_cpu") + member_number(*entry, "sys_cpu")) / 100 *
               member_number(*entry, "job_runtime") * 1e6;
    FOR_EACH (result, job->results)
        ops += result->operation->is_main ? result->figures[METRIC_OPS] : 0;
    FOR_EACH (result, job->results)
        result->figures[METRIC_CPU_PER_OP] =
            cpu > 0 && isfinite(cpu / ops) ? cpu / ops : (double)NAN;
}

/* Those of iolab's own export, which fio's JSON rounds or has no place for. */
static void take_own_figures(struct fio_job *job)
{
    FOR_EACH (result, job->results) {
        const json_t *own =
            json_object_get(json_object_get(job->list[0], result->operation->name), OWN_KEY);

        for (size_t m = METRIC_OPS; own && m < METRIC_PHASE; m++) {
            double figure = member_number(own, metrics[m].name);

            result->figures[m] =
                isnan(whole(figure)) || !(m == METRIC_CPU_PER_OP || m == METRIC_LAT_MEAN)
                    ? whole(figure)
                    : figure;
        }
    }
}

int fio_figures_read(struct fio_job *job, struct arena *arena, struct error *err)
{
    bool has_counts = false, is_invalid = false;

    for (size_t d = 0; d < COUNT_OF(directions) && !is_invalid; d++) {
        const json_t *part = json_object_get(job->list[0], operations[directions[d]].name);
        struct totals totals = {0};

        has_counts |= json_object_get(part, "total_ios") != NULL;
        /* With unified_rw_reporting=both, "mixed" repeats the others. */
        if (directions[d] == DIR_MIXED && job->results.count)
            continue;
        FOR_EACH (entry, *job)
            add_thread(&totals, *entry, directions[d]);
        is_invalid = totals.is_invalid;
        if (totals.threads && !is_invalid)
            *ARENA_PUSH(arena, job->results.list, job->results.count) =
                result_of(&totals, directions[d], arena);
    }
    if (is_invalid || !has_counts)
        return fail(err, "%s; import the file as fio wrote it",
                    has_counts ? "a figure is negative, too large or no number"
                               : "it has no total_ios");
    add_cpu(job);
    if (job->count == 1)
        take_own_figures(job);
    return 0;
}
