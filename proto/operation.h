/* The kinds of operation. A result calls its kind a `direction`. */
#pragma once

#include <stdbool.h>

/* Those that agents do come first, with the values of Iolab__Direction. */
enum direction {
    DIR_READ,
    DIR_WRITE,
    DIR_SYNC,
    DIR_EXEC, /* a run of someone's program */
    DIRECTIONS,
    DIR_TRIM = DIRECTIONS, /* from here on, they come only from imports */
    DIR_MIXED,
    OPERATIONS,
};

#define OPERATION_BIT(direction) (1u << (direction))

/* Options such as bs=4k,64k have two halves. Each operation that has a size obeys one of them. */
enum half {
    READ_HALF,
    WRITE_HALF,
};

struct operation {
    const char *name;
    const char *verb; /* what a job that does it did */
    bool moves_data;  /* it has a size and a throughput, and a job's CPU time is shared among it */
    bool has_buffer;  /* its data comes from, or goes to, a buffer of the job's */
    bool modifies;    /* it changes the target, and so needs every permission that a write does */
    enum half half;
};

extern const struct operation operations[OPERATIONS];

/* NULL if there is none of that name. */
const struct operation *operation_find(const char *name);
