/* Results in memory, as the store hands them to the analysis. They keep the experiment's design. */
#pragma once

#include "controller/model/metric.h"
#include "controller/model/run.h"
#include "proto/operation.h"

/* A stretch of a run in which one machine neither rebooted nor changed. */
struct period {
    int64_t id;
    const char *boot_id; /* NULL if it is not known */
};

/* Two that are the same are one object. */
struct facts {
    struct properties of_machine, of_target;
};

struct trial {
    int64_t id;
    uint32_t round, attempt;
};

/* The ok trials of one job and operation of a case, on one machine in one period. */
struct batch {
    const struct run *run;
    const struct run_case *run_case; /* with no jobs */
    const struct job *job;
    int64_t case_id;
    unsigned case_position, job_position;
    const char *machine, *target; /* the target may be NULL */
    struct period period;
    const struct facts *facts;
    const struct operation *operation;
    struct trial *trials; /* by round */
    size_t count;
    double *values; /* for each trial, one for each metric; NAN where it has none */

    /* Only of a fleet's totals, whose trials are rounds. */
    size_t machines;
    int64_t *members; /* for each round, the trial of each machine */
};

/* One whose parts are all there and empty, to stand for the keys of a table with no rows. */
extern const struct batch blank_batch;

/* Some batches, in the dataset's order. */
struct batches {
    const struct batch **list;
    size_t count;
};

/* Trials that ended alike, with no result. One that failed has samples, so it is a gap alone. */
struct gap {
    struct batch batch; /* it has their count, and no trials, target or operation */
    struct ending ending;
    int64_t first_trial;
    bool is_repeat; /* these are the trials of an earlier gap, under another job of their case */
};

/* One that is zeroed is empty. All of it lives in its arena. */
struct dataset {
    struct arena arena;
    struct metric *metrics;
    size_t metric_count;
    struct job_kinds kinds;               /* of its runs, whatever the conditions leave out */
    struct properties option_defaults;    /* "unset" for an option that has none */
    struct properties incidental_options; /* those that leave the work as it is */

    struct {
        struct run *list; /* oldest first */
        size_t count;
    } runs;
    struct batch *list; /* by run, case, job, period and operation */
    size_t count;
    struct {
        struct gap *list;
        size_t count;
    } gaps;

    /* Only of fleets' totals. Their gaps are still those of the machines. */
    struct dataset *parts; /* what was added up */
    size_t short_rounds;   /* left out, since not all of the fleet ran them together */
};

/* The column of a metric. Before the dataset is gathered, one that it lacks is added. */
size_t dataset_column(struct dataset *dataset, struct metric metric);

/* Adds the columns that say most of its programs: their duration, their CPU time and captures. */
void dataset_request_programs(struct dataset *dataset);

static inline bool batch_is_program(const struct batch *batch)
{
    return batch->operation == &operations[DIR_EXEC];
}

/* Whether it makes sense to ask this of its job and operation. */
bool batch_has_metric(const struct batch *batch, const struct metric *metric);

static inline double batch_value(const struct dataset *dataset, const struct batch *batch,
                                 size_t trial, size_t column)
{
    return batch->values[trial * dataset->metric_count + column];
}

/* The part that one run has, which shares all with the whole. Give it the part before, if any. */
struct dataset dataset_next_run(const struct dataset *whole, const struct dataset *before);

/* Whether two batches are of one job of one case, on one machine in one period. */
bool batches_share_trials(const struct batch *a, const struct batch *b);

/* NULL if there is none. */
const char *facts_get(const struct facts *facts, const char *name);

/* The trials that have results or samples in it, sorted. */
struct ids dataset_trial_ids(const struct dataset *dataset, struct arena *arena);
