/* A model of the whole experiment, from compare's pairs. docs/statistics.md gives the reasoning. */
#pragma once

#include "controller/model/effect.h"

struct effects_request {
    size_t metric_count; /* the dataset's first */
    double margin;
    double drift;                  /* as --drift gives it, or NAN */
    const struct comparison *rows; /* of the same pairs and metrics, for odd cases; or NULL */
    bool is_gate;                  /* each pair is a question alone: is it worse? */
};

struct effects effects_make(const struct dataset *dataset, const struct pairs *pairs,
                            struct effects_request request, struct arena *arena);

/* With nothing to compare: whether each figure is known within the margin, allowing for looks. */
bool effects_know_figures(const struct dataset *dataset, struct effects_request request);
