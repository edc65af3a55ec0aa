/* What can be measured of a trial: the numeric columns of `results`, phases, counters, and
 * what is captured from a program's output. */
#pragma once

#include <stdbool.h>

#include "common/text.h"
#include "controller/model/properties.h"
#include "proto/phase.h"

enum quantity {
    QUANTITY_BYTES_PER_S,
    QUANTITY_BYTES,
    QUANTITY_COUNT,
    QUANTITY_TIME,
    QUANTITY_SHARE,  /* a fraction */
    QUANTITY_FIGURE, /* of a program's, in whatever unit it printed */
};

/* Where the store finds it. */
enum source {
    SOURCE_RESULT,
    SOURCE_PHASE,
    SOURCE_COUNTER,
    SOURCE_CAPTURE,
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
    bool needs_no_data; /* it is asked only of such operations ... */
    bool needs_main;    /* ... and then of those that are main ones, or else of the others */
    bool needs_program; /* likewise, of programs that run to their own end */
    enum source source;
    const char *item; /* which phase, counter, capture or operation */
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

/* And one that creates, stats or deletes files. */
extern const struct metric file_rate;

/* The figures of one run of a program, or those of proto/findings.h. */
struct captures {
    struct capture_value {
        const char *name; /* without "capture." */
        double value;
    } * list;
    size_t count;
};

/* What a program is judged by first. */
extern const struct metric program_duration;

/* What kinds of job some runs have, and so which metrics say anything of them. */
struct job_kinds {
    bool has_io, has_programs, names_files;
    bool has_timed_programs; /* which are not time_based, so that their durations are their own */
    struct words captures;   /* each as capture.NAME */
};

/* Counts in a job with these options. */
void job_kinds_add(struct job_kinds *kinds, struct properties options, struct arena *arena);

/* `name` is capture.NAME. Less is better, unless NAME ends in a word for a rate. */
struct metric metric_of_capture(const char *name);

#define COUNTER_METRIC(counter) ((struct metric){.source = SOURCE_COUNTER, .item = (counter)})

/* By name, since a dataset has copies of its metrics. */
bool metric_is(const struct metric *metric, enum metric_id id);

static inline bool metric_is_of_stalls(const struct metric *metric)
{
    return metric_is(metric, METRIC_STALL_TIME) || metric_is(metric, METRIC_STALL_COUNT);
}

/* A capture's name may end in :higher or :lower, to say which is better. */
int metric_find(const char *name, const struct job_kinds *kinds, struct metric *found,
                struct error *err);
