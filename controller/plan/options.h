/*
 * The option table. Parsing, help, defaults, stored parameters and case keys all come from it. An
 * option reaches the agent in the field of `Job` that has its name.
 */
#pragma once

#include "controller/plan/values.h"

#define MAX_OPTIONS 96

extern const struct option options[];
extern const size_t option_count;

/* By name or alias, in any case and with '-' for '_'. NULL if there is none. */
const struct option *option_find(const char *name);

/* The place in the table of the option that this name ends up setting. The name must exist. */
size_t option_slot(const char *name);

bool option_is_default(const struct option *option, const struct value *value);

/* Sets the option's field, if it has one. */
void option_encode(const struct option *option, const struct value *value, Iolab__Job *job);
