/* What a run has still to cost: by the machines' checks of its cases, and by the trials so far. */
#pragma once

#include "controller/fleet/state.h"
#include "proto/units.h"

struct forecast {
    bool known;   /* false while there is nothing to go by */
    bool at_most; /* it rests on a runtime that a job may not need */
    uint64_t time;
};

struct forecast forecast_time_left(const struct dispatch *dispatch);

/* "about 12 s", or "at most 12 s". */
struct number_text forecast_spell(struct forecast forecast);

/* Of a whole run, on one machine. Sums are doubles, since a plan may be absurd. */
struct cost {
    size_t trials; /* that it can run */
    double time;   /* at most, of the cases that have a runtime */
    double create_bytes;
    double read_bytes, write_bytes; /* at most, of the jobs that are not time based */
    double space, free_space;
    bool has_untimed, has_time_based;
};

struct cost forecast_cost(const struct dispatch *dispatch, const struct member *member);

/* Whether the run would be complete if every trial that passed its check succeeded. */
bool forecast_is_complete(const struct dispatch *dispatch);
