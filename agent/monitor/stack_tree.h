/* Named stacks, seen as a tree of calls. */
#pragma once

#include "common/alloc.h"

struct branch {
    const char *frames; /* names from the root, each followed by ';' */
    double time, stalled;
};

/* One stack may be there several times. The functions below put them in order. */
struct branches {
    struct branch *list;
    size_t count;
};

/*
 * Keeps those that have the time or the stalled time of `least`. The others are gathered under the
 * deepest caller where they together have that much, as its callee OTHER_FRAME. So the sum stays,
 * and a caller loses little of its own. All begin with the frames of `least`, which stay too.
 */
struct branches stack_tree_prune(struct branches all, struct branch least, struct arena *arena);

/* The longest path from the root that holds a third of the time. NULL if there is none. */
char *stack_tree_trunk(struct branches all, struct arena *arena);
