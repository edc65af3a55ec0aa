#include "controller/analysis/metrics.h"

#include <strings.h>

#include "controller/plan/suggest.h"
#include "proto/alloc.h"

static const struct metric metrics[] = {
    {"bytes_per_s", QUANTITY_BYTES_PER_S, true, false},
    {"iops", QUANTITY_COUNT, true, false},
    {"ops", QUANTITY_COUNT, true, false},
    {"bytes", QUANTITY_BYTES, true, false},
    {"lat_mean_ns", QUANTITY_TIME, false, false},
    {"lat_p50_ns", QUANTITY_TIME, false, false},
    {"lat_p99_ns", QUANTITY_TIME, false, false},
    {"lat_p999_ns", QUANTITY_TIME, false, false},
    {"lat_max_ns", QUANTITY_TIME, false, false},
    {"service_p50_ns", QUANTITY_TIME, false, false},
    {"service_p99_ns", QUANTITY_TIME, false, false},
    {"duration_ns", QUANTITY_TIME, false, true},
    {"cpu_ns_per_op", QUANTITY_TIME, false, true},
    {"stall_count", QUANTITY_COUNT, false, true},
    {"stall_ns", QUANTITY_TIME, false, true},
    {"phase.create", QUANTITY_TIME, false, true},
    {"phase.open", QUANTITY_TIME, false, true},
    {"phase.allocate", QUANTITY_TIME, false, true},
    {"phase.map", QUANTITY_TIME, false, true},
    {"phase.ramp", QUANTITY_TIME, false, true},
    {"phase.run", QUANTITY_TIME, false, true},
    {"phase.sync", QUANTITY_TIME, false, true},
    {"phase.unmap", QUANTITY_TIME, false, true},
    {"phase.verify", QUANTITY_TIME, false, true},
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
