/* What compare is asked: which results, by which factors and metrics. */
#pragma once

#include "controller/analysis/pairs.h"
#include "controller/commands/command.h"

struct question {
    json_t *known; /* the names of the runs' labels, axes and facts */
    struct conditions conditions;
    struct dataset dataset;
    struct pairs pairs;
};

/* Reads the results that --where and --metric ask for. Free it whether this succeeds or not. */
int question_gather(struct question *question, struct invocation *call, struct store *store,
                    const struct selection *runs, struct error *err);

/* Pairs them as --by and --baseline ask. If there is no pair, it tells the user why. */
int question_pair(struct question *question, struct invocation *call, const struct selection *runs,
                  struct error *err);

void question_free(struct question *question);
