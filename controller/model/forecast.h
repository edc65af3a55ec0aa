/* What a run has still to cost. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct forecast {
    bool known;   /* false while there is nothing to go by */
    bool at_most; /* it rests on a runtime that a job may not need */
    uint64_t time;
};

/* Of a whole run, on one machine. Sums are doubles, since a plan may be absurd. */
struct cost {
    const char *machine;
    bool is_checked;        /* it is not, on a machine that could not be reached */
    size_t planned, trials; /* and of those, the ones that it can run */
    double time;            /* at most, of the cases that have a runtime */
    double create_bytes;
    double read_bytes, write_bytes; /* at most, of the jobs that are not time based */
    double space, free_space;
    bool has_untimed, has_time_based;
};
