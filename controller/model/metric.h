/* What can be measured of a trial: the numeric columns of `results`, phases and counters. */
#pragma once

#include <stdbool.h>

#include "common/error.h"
#include "proto/phase.h"

enum quantity {
    QUANTITY_BYTES_PER_S,
    QUANTITY_BYTES,
    QUANTITY_COUNT,
    QUANTITY_TIME,
    QUANTITY_SHARE, /* a fraction */
};

/* Where the store finds it. */
enum source {
    SOURCE_RESULT,
    SOURCE_PHASE,
    SOURCE_COUNTER,
    SOURCE_TRIAL_OPS,   /* over all the trial's jobs: of one operation, or all that move data */
    SOURCE_TRIAL_BYTES, /* likewise */
    SOURCE_TRIAL_TIME,  /* of its longest job */
    SOURCES,
};

struct metric {
    const char *name, *words;
    enum quantity quantity;
    bool more_is_better;
    bool of_job;        /* it is the same in each of a job's directions */
    bool needs_data;    /* an operation that moves none does not have it */
    bool needs_no_data; /* it is asked only of such operations */
    enum source source;
    const char *item; /* which phase, counter or operation */
};

/* Those that a user can name. */
enum metric_id {
    METRIC_BYTES_PER_S,
    METRIC_IOPS,
    METRIC_OPS,
    METRIC_BYTES,
    METRIC_LAT_MEAN,
    METRIC_LAT_P50,
    METRIC_LAT_P99,
    METRIC_LAT_P999,
    METRIC_LAT_MAX,
    METRIC_SERVICE_P50,
    METRIC_SERVICE_P99,
    METRIC_DURATION,
    METRIC_CPU_PER_OP,
    METRIC_STALL_COUNT,
    METRIC_STALL_TIME,
    METRIC_PHASE, /* plus an enum phase */
    METRICS = METRIC_PHASE + PHASES,
};

extern const struct metric metrics[METRICS];

/* What a job that syncs is judged by first. */
extern const struct metric sync_latency;

#define COUNTER_METRIC(counter) ((struct metric){.source = SOURCE_COUNTER, .item = (counter)})

/* NULL if there is none of that name. */
const struct metric *metric_find(const char *name, struct error *err);

/* By name, since a dataset has copies of its metrics. */
bool metric_is(const struct metric *metric, enum metric_id id);
