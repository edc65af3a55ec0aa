#include "controller/metrics.h"

#include <strings.h>

#include "controller/plan/suggest.h"
#include "proto/alloc.h"

static const struct metric metrics[] = {
    {"bytes_per_s", "throughput", QUANTITY_BYTES_PER_S, true, false},
    {"iops", "IOPS", QUANTITY_COUNT, true, false},
    {"ops", "the number of operations", QUANTITY_COUNT, true, false},
    {"bytes", "the amount moved", QUANTITY_BYTES, true, false},
    {"lat_mean_ns", "mean latency", QUANTITY_TIME, false, false},
    {"lat_p50_ns", "median latency", QUANTITY_TIME, false, false},
    {"lat_p99_ns", "p99 latency", QUANTITY_TIME, false, false},
    {"lat_p999_ns", "p99.9 latency", QUANTITY_TIME, false, false},
    {"lat_max_ns", "the longest latency", QUANTITY_TIME, false, false},
    {"service_p50_ns", "median service time", QUANTITY_TIME, false, false},
    {"service_p99_ns", "p99 service time", QUANTITY_TIME, false, false},
    {"duration_ns", "the duration", QUANTITY_TIME, false, true},
    {"cpu_ns_per_op", "CPU per operation", QUANTITY_TIME, false, true},
    {"stall_count", "the number of stalls", QUANTITY_COUNT, false, true},
    {"stall_ns", "time stalled", QUANTITY_TIME, false, true},
    {"phase.create", "the create phase's time", QUANTITY_TIME, false, true},
    {"phase.open", "the open phase's time", QUANTITY_TIME, false, true},
    {"phase.allocate", "the allocate phase's time", QUANTITY_TIME, false, true},
    {"phase.map", "the map phase's time", QUANTITY_TIME, false, true},
    {"phase.ramp", "the ramp phase's time", QUANTITY_TIME, false, true},
    {"phase.run", "the run phase's time", QUANTITY_TIME, false, true},
    {"phase.sync", "the sync phase's time", QUANTITY_TIME, false, true},
    {"phase.unmap", "the unmap phase's time", QUANTITY_TIME, false, true},
    {"phase.verify", "the verify phase's time", QUANTITY_TIME, false, true},
};

const struct metric *metric_find(const char *name, struct error *err)
{
    struct suggestion suggestion = {.typed = name};

    for (size_t i = 0; i < COUNT_OF(metrics); i++) {
        if (!strcasecmp(metrics[i].name, name))
            return &metrics[i];
        suggestion_offer(&suggestion, metrics[i].name);
    }
    error_set(err, ERROR_FAILED, "--metric: '%s' is not a metric; %s", name,
              suggestion_or(&suggestion, "`iolab compare --help` lists them"));
    return NULL;
}
