/*
 * The option table. Parsing, help, defaults, stored parameters and case keys all come from it. An
 * option reaches the agent in the field of `Job` that has its name.
 */
#pragma once

#include "controller/plan/values.h"
#include "proto/iolab.pb-c.h"

#define MAX_OPTIONS 96

enum option_trait {
    NOT_WORK = 1 << 0,  /* it leaves the work as it is, and so is no part of a case key */
    NO_SWEEP = 1 << 1,  /* it shapes the run itself */
    PLAN_WIDE = 1 << 2, /* it has one value in all jobs */
    ADDED = 1 << 3,     /* fio does not have it */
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

extern const struct option options[];
extern const size_t option_count;

/* By name or alias, in any case and with '-' for '_'. NULL if there is none. */
const struct option *option_find(const char *name);

/* The place in the table of the option that this name ends up setting. The name must exist. */
size_t option_slot(const char *name);

bool option_is_default(const struct option *option, const struct value *value);

/* "a, b, c" */
const char *option_list_choices(const struct option *option, struct arena *arena);

/* Sets the option's field, if it has one. */
void option_encode(const struct option *option, const struct value *value, Iolab__Job *job);
