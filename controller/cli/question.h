/* What a command is asked about stored results: which ones, by which factors and metrics. */
#pragma once

#include "controller/cli/invocation.h"
#include "controller/model/comparison.h"

/* All of it lives in the dataset's arena. */
struct question {
    struct invocation *call;
    struct dataset dataset;
    size_t metric_count; /* those asked for, which are the dataset's first */
    double margin;
    struct factor_names names;
    struct conditions conditions;
};

/* Reads --metric and --margin. */
int question_read_metrics(struct question *question, struct error *err);

/* Reads --where. Like the next, it needs the names that the runs use. */
int question_read_conditions(struct question *question, struct error *err);

/* Pairs the dataset's results as --by and --baseline ask. *levels says what the factors have. */
int question_pair(struct question *question, struct pairs *pairs, const char **levels,
                  struct error *err);
