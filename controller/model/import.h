/* Another tool's results, as exchange/ reads them and the store takes them. */
#pragma once

#include "controller/model/metric.h"
#include "controller/model/run.h"
#include "proto/operation.h"

struct bucket {
    int64_t low_ns, high_ns, count;
};

/* One row of `results`. What the tool did not record is NAN, or NULL. */
struct imported_result {
    size_t job; /* its place in the case */
    const struct operation *operation;
    const char *target;
    double figures[METRICS]; /* a rate that is NAN is worked out from the others, if it can be */
    struct captures captures;
    struct {
        struct bucket *list;
        size_t count;
    } buckets;
};

struct imported_results {
    struct imported_result *list;
    size_t count;
};

struct imported_trial {
    struct run_case run_case; /* as its source describes it */
    size_t case_index;        /* among the run's cases, once sources have been merged */
    const char *machine;      /* NULL if its source names none */
    struct properties facts;  /* of that machine, the same in each of its trials */
    const char *error;        /* NULL unless it failed, and then it has no results */
    unsigned round;           /* from 1 */
    double time_ms;           /* since 1970; NAN if it is not known */
    struct imported_results results;
};

struct imported_trials {
    struct imported_trial *list;
    size_t count;
};

/* What is imported whole or not at all, such as one run of fio. It has at least one trial. */
struct imported_source {
    const char *digest;  /* of its contents, by which it is recognised if it comes again */
    const char *version; /* of the tool */
    struct words warnings;
    struct imported_trials trials;
};

struct imported_sources {
    struct imported_source *list;
    size_t count;
};

/* Some sources, merged into one run. */
struct import {
    struct run run;       /* with its cases and warnings. The store gives it its id and times */
    struct words digests; /* of the sources */
    struct imported_trials trials;
};
