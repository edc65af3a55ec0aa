#include "controller/model/metric.h"

#include <strings.h>

#include "common/suggest.h"
#include "common/text.h"

#define PHASE_METRIC(constant, phase)                                                           \
    [METRIC_PHASE + (constant)] = {"phase." phase, "the " phase " phase's time", QUANTITY_TIME, \
                                   .of_job = true, .source = SOURCE_PHASE,       .item = (phase)},

/* clang-format off */
const struct metric metrics[METRICS] = {
    [METRIC_BYTES_PER_S] = {"bytes_per_s", "throughput", QUANTITY_BYTES_PER_S,
                            .more_is_better = true, .needs_data = true},
    [METRIC_IOPS] = {"iops", "IOPS", QUANTITY_COUNT, .more_is_better = true},
    [METRIC_OPS] = {"ops", "the number of operations", QUANTITY_COUNT, .more_is_better = true},
    [METRIC_BYTES] = {"bytes", "the amount moved", QUANTITY_BYTES, .more_is_better = true},
    [METRIC_LAT_MEAN] = {"lat_mean_ns", "mean latency", .quantity = QUANTITY_TIME},
    [METRIC_LAT_P50] = {"lat_p50_ns", "median latency", .quantity = QUANTITY_TIME},
    [METRIC_LAT_P99] = {"lat_p99_ns", "p99 latency", .quantity = QUANTITY_TIME},
    [METRIC_LAT_P999] = {"lat_p999_ns", "p99.9 latency", .quantity = QUANTITY_TIME},
    [METRIC_LAT_MAX] = {"lat_max_ns", "the longest latency", .quantity = QUANTITY_TIME},
    [METRIC_SERVICE_P50] = {"service_p50_ns", "median service time", .quantity = QUANTITY_TIME},
    [METRIC_SERVICE_P99] = {"service_p99_ns", "p99 service time", .quantity = QUANTITY_TIME},
    [METRIC_DURATION] = {"duration_ns", "the duration", QUANTITY_TIME, .of_job = true},
    [METRIC_CPU_PER_OP] = {"cpu_ns_per_op", "CPU per operation", QUANTITY_TIME, .of_job = true},
    [METRIC_STALL_COUNT] = {"stall_count", "the number of stalls", QUANTITY_COUNT, .of_job = true},
    [METRIC_STALL_TIME] = {"stall_ns", "time stalled", QUANTITY_TIME, .of_job = true},
    EACH_PHASE(PHASE_METRIC)
};
/* clang-format on */

const struct metric sync_latency = {"lat_p50_ns", "median latency", QUANTITY_TIME,
                                    .needs_no_data = true};

const struct metric *metric_find(const char *name, struct error *err)
{
    struct suggestion suggestion = {.typed = name};

    for (const struct metric *one = metrics; one < metrics + METRICS; one++) {
        if (!strcasecmp(one->name, name))
            return one;
        suggestion_offer(&suggestion, one->name);
    }
    error_set(err, ERROR_FAILED, "'%s' is not a metric; %s", name,
              suggestion_or(&suggestion, "`iolab compare --help` lists them"));
    return NULL;
}

bool metric_is(const struct metric *metric, enum metric_id id)
{
    return text_equal(metric->name, metrics[id].name);
}
