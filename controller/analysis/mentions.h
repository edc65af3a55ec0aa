/* Counting the machines or jobs that something is true of, to name some of them. */
#pragma once

#include <string.h>

#include "controller/model/summary.h"

/* One that is zeroed has none. */
struct mentions {
    struct mention so_far;
    struct map seen;
};

static inline void mentions_add(struct mentions *mentions, const char *name, struct arena *arena)
{
    struct mention *own = &mentions->so_far;

    own->count += map_add(&mentions->seen, TUPLE(name), arena);
    own->first = !own->first || strcmp(name, own->first) < 0 ? name : own->first;
    own->last = !own->last || strcmp(name, own->last) > 0 ? name : own->last;
}
