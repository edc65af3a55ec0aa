/* Where a noisy series steps to a new level and stays there. */
#pragma once

#include "proto/alloc.h"

struct change {
    size_t at;               /* the first value of the new level */
    size_t earliest, latest; /* where else it could well be */
    double before, after;    /* the levels */
};

struct changes {
    struct change *list;
    size_t count;
};

/*
 * A level lasts at least two values, so one wild value is no change. A step must be significant,
 * allowing for having looked everywhere, and be beyond `least_fall` or `least_rise`.
 */
struct changes changes_find(const double *values, size_t count, double least_fall,
                            double least_rise, struct arena *arena);
