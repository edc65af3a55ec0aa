/* The search for the commit that changed a figure. docs/statistics.md gives the reasoning. */
#pragma once

#include "controller/model/dataset.h"
#include "controller/model/effect.h"

/* Labels of the run that confirmed the culprit. */
#define LABEL_OF_CULPRIT "culprit"
#define LABEL_OF_COMMAND "bisect_command"

#define SHORT_COMMIT 12 /* digits, as the kernel's logs have them */

/* A step runs these in turns. Only one that judges a commit has all three. */
enum role {
    ROLE_GOOD,
    ROLE_BAD,
    ROLE_TRIED,
    ROLES,
};

struct step {
    const char *commits[ROLES];
};

/* One metric of one job in a step: the logarithm that each role had, in each turn. */
struct turns {
    const char *job, *operation, *held;
    struct metric metric;
    double *logs[ROLES];
    size_t count;
};

struct readings {
    struct turns *list;
    size_t count;
    int64_t run_id;
    bool is_emulated;
    const char *failures[ROLES]; /* why a role has no figure at all; or NULL */
};

enum standing {
    STANDING_OPEN,
    STANDING_GOOD,
    STANDING_BAD,
    STANDING_SKIPPED,
};

struct tried_commit {
    const char *commit, *title; /* the second is as in a Fixes: tag */
    enum standing standing;
    const char *why; /* it was skipped */
    double ratio;    /* against the good end; NAN if it was skipped */
    size_t turns;
    int64_t run_id;
};

enum bisect_outcome {
    BISECT_ENDS_SAME,
    BISECT_ENDS_UNDECIDED,
    BISECT_AMONG_SKIPPED,
    BISECT_UNCONFIRMED,
    BISECT_SPREAD, /* the suspect has only a part of the change */
    BISECT_FOUND,
};

struct bisection {
    enum bisect_outcome outcome;
    struct turns followed;   /* at the ends */
    struct answer ends, own; /* bad against good; and the suspect against its parent */
    struct {
        struct tried_commit *list; /* the good end, the bad end, then in the order of the search */
        size_t count;
    } tried;
    size_t suspect; /* the earliest of those that is bad */
    size_t left;    /* commits that it may still be */
    int64_t run_id; /* of the last step */
    bool is_emulated;
};
