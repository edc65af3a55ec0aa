/*
 * The option table. Parsing, help, defaults, stored parameters and case keys all come from it. An
 * option reaches the agent in the field of `Job` that has its name.
 */
#pragma once

#include "controller/plan/values.h"

#define MAX_OPTIONS 160
#define MAX_MEMBERS 32 /* of all families, in one plan */
#define MAX_SLOTS (MAX_OPTIONS + MAX_MEMBERS)

extern const struct option options[];
extern const size_t option_count;

/* By name or alias, in any case and with '-' for '_'; for a member, its family. Or NULL. */
const struct option *option_find(const char *name);

/* The place in the table of the option that this name ends up setting. The name must be a row's. */
size_t option_slot(const char *name);

/* The name under which it is stored. Past its family's prefix, a member's is just as typed. */
const char *option_spell(const struct option *found, const char *typed, struct arena *arena);

/* The options of one plan, by slot: the table's rows, and then the members that it has named. */
struct option_set {
    const struct option *at[MAX_SLOTS];
    size_t count;
};

struct option_set *option_set_new(struct arena *arena);

/* `found` is what option_find made of `typed`. Returns that, or the member; NULL on failure. */
const struct option *option_set_take(struct option_set *set, const struct option *found,
                                     const char *typed, struct arena *arena, struct error *err);

/* As option_slot, for members too. It is `count` if the set has no such name. */
size_t option_set_slot(const struct option_set *set, const char *name);

bool option_is_default(const struct option *option, const struct value *value);

/* Sets the option's field, if it has one, or adds it to its list. */
void option_encode(const struct option *option, const struct value *value, Iolab__Job *job,
                   struct arena *arena);
