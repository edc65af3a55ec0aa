/* One row of the option table. */
#pragma once

#include <stdbool.h>

#include "common/alloc.h"
#include "proto/job_bounds.h"

struct value;
struct value_type;

enum option_trait {
    NOT_WORK = 1 << 0, /* it does not change the I/O, so it is not in the case key */
    NO_SWEEP = 1 << 1, /* it shapes the run itself */
    ADDED = 1 << 2,    /* fio does not have it */
    PROSE = 1 << 3,    /* it is for people, so any text will do, braces and all */
    SLOW = 1 << 4,     /* an agent takes long to change it, and keeps it from trial to trial */
    LATE = 1 << 5, /* the first release lacked it, so an import keeps it as written, for its key */
    CHOOSES_FILES = 1 << 6, /* a sweep of it reaches a job with role=setup too */
    VERBATIM = 1 << 7,      /* its case and spacing matter, even beside $ncpus or the like */
};

/* The jobs on which an option has any effect. */
struct scope {
    bool (*holds)(const Iolab__Job *job);
    const char *needs;
    bool strict; /* setting it where it has no effect is an error, and not only a note */
};

/*
 * A row whose name ends in ".*" is a family. Each name that a plan puts in place of the star is a
 * member: a copy of the row under that name, which is then an option like any other.
 */
struct option {
    const char *name;
    const struct value_type *type;
    const char *fallback; /* the default, in canonical text; NULL if it is simply unset */
    const char *help;

    const char *aliases;
    /* By enum value, the choices that are not written as in iolab.proto. "a|b" is a, or also b. */
    const char *const *spellings;
    size_t spelling_count;
    const char *lacking; /* choices that only fio has */
    const char *alias_note;
    struct bounds bounds; /* only for an option that is not a field of Job */
    unsigned traits;
    const struct scope *scope;
    const char *list; /* the field of Job that carries it as an Entry, if it has none of its own */

    /* For another way of writing an option: which, and that option's text for a value of this. */
    const char *stands_for;
    const char *(*translate)(const struct value *value, struct arena *arena);
};
