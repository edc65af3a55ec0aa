/* Named values that are open to additions: labels, facts, options and the levels of a sweep. */
#pragma once

#include "common/text.h"

struct property {
    const char *name, *value;
    bool is_number; /* the value is a whole number, and is stored and shown as one */
};

/* One that is zeroed is empty. It holds the strings that it is given, and copies none. */
struct properties {
    struct property *list;
    size_t count;
};

/* NULL if there is none. */
const char *properties_get(struct properties properties, const char *name);

/* Replaces the value, or adds it at the end. */
struct property *properties_set(struct properties *properties, const char *name, const char *value,
                                struct arena *arena);

/* "a=1 b=2", as a variant is written. */
char *properties_spell(struct properties properties, struct arena *arena);
