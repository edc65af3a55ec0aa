/* Anything that results can be told apart by: a FACTOR of --by, or a KEY of --where. */
#pragma once

#include "common/map.h"
#include "controller/model/dataset.h"

/* In the order in which they become known, as a dataset is read from the top down. */
enum factor_kind {
    FACTOR_RUN,
    FACTOR_PLAN,
    FACTOR_TOOL,
    FACTOR_LABEL,
    FACTOR_JOB,
    FACTOR_VARIANT,
    FACTOR_CASE_KEY,
    FACTOR_OPTION, /* swept or not */
    FACTOR_MACHINE,
    FACTOR_FACT,
    FACTOR_LABEL_OR_FACT, /* the label, where a run has it */
    FACTOR_TARGET,
    FACTOR_DIRECTION,
    FACTOR_KINDS,
};

/* Of the kinds that are one factor each. The others have none. */
extern const char *const factor_names[FACTOR_KINDS];

struct factor {
    enum factor_kind kind;
    const char *name;
    const char *fallback; /* of an option: its level where a job does not set it */
};

struct factor factor_of_kind(enum factor_kind kind);
struct factor factor_of_option(const struct dataset *dataset, const char *name);

/* Whether an option, or an axis such as JOB.OPTION, changes the machine's settings or its boot. */
bool option_sets_machine(const char *name);

/* The names that some runs use. */
struct factor_names {
    struct words labels, axes, facts;
    struct words columns; /* those of them that came from CSV files, and mean nothing to iolab */
};

/* NULL if the batch has none. It reads only the parts of the batch that are known by then. */
const char *factor_level(struct factor factor, const struct batch *batch);

/* Those that a dataset has, in the order in which they are met. */
struct words factor_levels(struct factor factor, const struct dataset *dataset,
                           struct arena *arena);

/* Whether it is an axis of the batch's run, which need not have reached the batch's job. */
bool factor_is_swept(struct factor factor, const struct batch *batch);

/* What the batch's job calls that axis: OPTION or JOB.OPTION; NULL if it did not reach the job. */
const char *factor_axis_name(struct factor factor, const struct batch *batch);

/* A batch is kept if, for each factor, it has one of the levels given. */
struct condition {
    struct factor factor;
    struct map levels;
};

struct conditions {
    struct condition *list;
    size_t count;
};

void conditions_allow(struct conditions *conditions, struct factor factor, const char *level,
                      struct arena *arena);

/* Only those of the kinds from `first` to `last` are looked at. */
bool conditions_hold(struct conditions conditions, enum factor_kind first, enum factor_kind last,
                     const struct batch *batch);

/* The runs that surely meet them, of a dataset that was gathered under them. */
struct ids conditions_runs(struct conditions conditions, const struct dataset *dataset,
                           struct arena *arena);
