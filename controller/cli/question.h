/* What a command is asked about stored results: which ones, by which factors and metrics. */
#pragma once

#include "controller/cli/invocation.h"
#include "controller/model/comparison.h"

#define DEFAULT_MARGIN 0.05

/* All of it lives in the dataset's arena. */
struct question {
    struct invocation *call;
    struct dataset dataset;
    size_t metric_count;                        /* those asked for, which are the dataset's first */
    bool has_given_metrics, has_given_baseline; /* on this command line */
    double margin;
    struct factor_names names;
    struct conditions conditions;
    const char *pool;     /* the level that the runs of --against share; or NULL */
    int64_t judged;       /* the run that is set against them */
    struct factor factor; /* once it is paired: that of --by, or else the run or the machine */
};

/* Adds a run's flags, unless they are given anew; --by and --baseline only if it `is_alone`. */
void question_take_defaults(struct invocation *call, const struct inquiry *inquiry, bool is_alone);

/* Reads --metric and --margin. */
int question_read_metrics(struct question *question, struct error *err);

/* An axis is OPTION or JOB.OPTION, and either name may have dots. NULL if it is no option. */
const struct option *question_option_of_axis(const char *axis);

/* Reads --where. Like the next, it needs the names that the runs use. */
int question_read_conditions(struct question *question, struct error *err);

/* Pairs the dataset's results as --by and --baseline ask. *levels says what the factors have. */
int question_pair(struct question *question, struct pairs *pairs, const char **levels,
                  struct error *err);
