/* What two sets of results differ in, besides their numbers. */
#pragma once

#include "controller/analysis/pairs.h"

struct difference {
    enum key_kind kind; /* KEY_FACT, KEY_LABEL or KEY_OPTION */
    const char *name;
    const char *before, *after; /* several values are joined by " or " */
};

struct differences {
    struct difference *list; /* options, the weightiest facts, labels, then the other facts */
    size_t count;
};

/* Those in which the sides have no value in common, and at least one side has only one. */
struct differences differences_between(struct side before, struct side after, struct arena *arena);

/* The same for a pair, less its factor and what follows from that. */
struct differences differences_besides(const struct pair *pair, struct arena *arena);

/* "kernel 6.1.0 → 6.6.2, commit a → b", of the first `most`. */
const char *differences_spell(struct differences differences, size_t most, struct arena *arena);

/* Between two objects of facts. */
struct differences differences_of_facts(json_t *before, json_t *after, struct arena *arena);

/*
 * The weightiest fact that is not the same throughout a side, with its values as `before`; or one
 * with no name. Of several machines, only the kernel counts.
 */
struct difference differences_within(struct side side, bool on_one_machine, struct arena *arena);
