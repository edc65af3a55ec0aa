/* Results in memory, as the store hands them to the analysis; and the keys that sort them. */
#pragma once

#include <stdbool.h>

#include "controller/metrics.h"
#include "controller/row.h"
#include "proto/alloc.h"

/* The ok trials of one job and direction of a case, on one machine in one period of a run. */
struct batch {
    int64_t run_id;
    int64_t period; /* numbers the stretches of time with one run, one boot and one set of facts */
    json_t *run;    /* a row: run, plan, tool, started_at, labels, plan_key */
    json_t *job;    /* a row: job, variant, levels, axes, options, case_key */
    json_t *facts;  /* the machine's and its target's */
    const char *machine, *boot_id, *target, *direction;

    size_t count;
    int64_t *trial_ids;
    double *values; /* for each trial, one for each metric; NAN where it has none */
};

/* Trials that gave no result. Their batch has their ids, and no values, target or direction. */
struct gap {
    struct batch batch;
    const char *status;
};

/* One that is zeroed is empty. */
struct dataset {
    struct arena arena;
    json_t *kept; /* holds the references of the batches */
    const struct metric *metrics;
    size_t metric_count;
    struct batch *batches; /* by run, then as the plan and the run had them */
    size_t count;
    struct gap *gaps;
    size_t gap_count;
};

/* Whether a run's row is of iolab's own measuring, and not an import of fio's. */
bool run_is_ours(const json_t *run);

void dataset_free(struct dataset *dataset);

/* As a JSON array, with those of its gaps. A trial may be there more than once. */
char *dataset_trial_ids(const struct dataset *dataset, struct arena *arena);

enum key_kind {
    KEY_MACHINE,
    KEY_TARGET,
    KEY_DIRECTION,
    KEY_OF_RUN,
    KEY_OF_JOB,
    KEY_LABEL,
    KEY_OPTION, /* swept or not */
    KEY_FACT,
    KEY_LABEL_OR_FACT, /* the label where a run has it */
};

/* A FACTOR or a KEY of the command line. */
struct factor {
    enum key_kind kind;
    const char *name;
};

/* `known` has the objects "labels", "axes" and "facts", whose keys are the names in use. */
int factor_resolve(const char *name, json_t *known, struct factor *factor, struct error *err);

/* NULL if the batch has none. It reads only the part of the batch that the kind names. */
const char *factor_level(struct factor factor, const struct batch *batch);

/* Whether it is an axis of the batch's run, which need not have reached the batch's job. */
bool factor_is_swept(struct factor factor, const struct batch *batch);

/* What the batch's job calls that axis: OPTION or JOB.OPTION; NULL if it did not reach the job. */
const char *factor_axis_name(struct factor factor, const struct batch *batch);

/* A level as it is stored: for an option, 4096 becomes 4k. */
const char *factor_spell_level(struct factor factor, const char *typed, struct arena *arena);

/* A batch is kept if, for each key, it has one of the levels given. */
struct condition {
    struct factor key;
    const char **levels; /* sorted */
    size_t count;
};

struct conditions {
    struct condition *list; /* one for each key */
    size_t count;
};

void conditions_allow(struct conditions *conditions, struct factor key, const char *level,
                      struct arena *arena);

/* `kinds` is a set of 1 << key_kind. Conditions of other kinds are passed over. */
bool conditions_hold(struct conditions conditions, unsigned kinds, const struct batch *batch);
