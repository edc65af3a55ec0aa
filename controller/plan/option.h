/* One row of the option table. */
#pragma once

#include <stdbool.h>

#include "proto/alloc.h"
#include "proto/iolab.pb-c.h"

struct value;
struct value_type;

enum option_trait {
    NOT_WORK = 1 << 0, /* it leaves the work as it is, and so is no part of a case key */
    NO_SWEEP = 1 << 1, /* it shapes the run itself */
    ADDED = 1 << 2,    /* fio does not have it */
};

/* The jobs on which an option has any effect. */
struct scope {
    bool (*holds)(const Iolab__Job *job);
    const char *needs;
    bool strict; /* setting it where it has no effect is an error, and not only a note */
};

struct option {
    const char *name;
    const struct value_type *type;
    const char *fallback; /* the default, in canonical text; NULL if it is simply unset */
    const char *help;

    const char *aliases;
    const char *choices; /* in the order of the protobuf enum; "a|b" are one, called a */
    const char *lacking; /* choices that only fio has */
    const char *alias_note;
    uint64_t least, most; /* `most` 0 is no limit of its own */
    unsigned traits;
    const struct scope *scope;

    /* For another way of writing an option: which, and that option's text for a value of this. */
    const char *stands_for;
    const char *(*translate)(const struct value *value, struct arena *arena);
};
