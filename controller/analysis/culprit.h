/* Finds the kernel function that a change of time is under, and what the kernel was doing there. */
#pragma once

#include "controller/model/cause.h"

struct search_for_culprit {
    struct stack_changes stacks;
    double total;         /* the change that is to be accounted for, which is not 0 */
    bool has_two_kernels; /* so that a function may have been renamed, or inlined */

    /* The change under the stacks that are flagged, with its interval. Optional. */
    struct time_change (*judge)(const bool *flags, const void *context);
    const void *context;
};

struct culprit culprit_find(struct search_for_culprit search, struct arena *arena);
