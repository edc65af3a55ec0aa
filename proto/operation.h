/* The kinds of operation. A result calls its kind a `direction`. */
#pragma once

#include <stdbool.h>

/* Those that agents do come first, with the values of Iolab__Direction. */
enum direction {
    DIR_READ,
    DIR_WRITE,
    DIR_SYNC,
    DIR_EXEC, /* a run of someone's program */
    DIR_TRIM,
    DIR_CREATE, /* these three are of a file, which their offset numbers */
    DIR_STAT,
    DIR_DELETE,
    DIR_MAP,
    DIR_UNMAP,
    DIRECTIONS,
    DIR_MIXED = DIRECTIONS, /* it comes only from imports */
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
    bool is_main;     /* a job exists to do it: it counts against limits, and shares the CPU time */
    bool moves_data;  /* it has a size and a throughput */
    bool has_buffer;  /* its data comes from, or goes to, a buffer of the job's */
    bool modifies;    /* it changes the target, and so needs every permission that a write does */
    enum half half;
};

extern const struct operation operations[OPERATIONS];

/* NULL if there is none of that name. */
const struct operation *operation_find(const char *name);
