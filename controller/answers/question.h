/* What compare, explain and history are asked: which results, by which factors and metrics. */
#pragma once

#include "controller/analysis/pairs.h"
#include "controller/answers/invocation.h"

struct question {
    json_t *known; /* the names of the runs' labels, axes and facts */
    struct conditions conditions;
    const char *trials;  /* with conditions and gaps, a JSON array of those that meet them */
    size_t metric_count; /* those asked for, which are the dataset's first */
    double margin;
    bool with_gaps;
    bool unasked; /* nobody asked for a comparison, so there being none goes unsaid */
    struct dataset dataset;
    struct pairs pairs;
};

/* Begins one, from --metric and --margin. Free it whether this succeeds or not. */
int question_read_metrics(struct question *question, struct invocation *call, struct error *err);

/* Reads the results that --where asks for. */
int question_gather(struct question *question, struct invocation *call, struct store *store,
                    const struct selection *runs, struct error *err);

/* Pairs them as --by and --baseline ask. If there is no pair, it tells the user why. */
int question_pair(struct question *question, struct invocation *call, const struct selection *runs,
                  struct error *err);

void question_free(struct question *question);
