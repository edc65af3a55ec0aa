/* A command line, made over into the arguments for another run of the same plan. */
#pragma once

#include "controller/cli/invocation.h"

/* Adds --NAME=VALUE for each of the command's own flags that is among `names`. */
void recipe_add_flags(struct invocation *call, const char *names, struct words *arguments);

/* Adds the plan's flags and sections, but not `repeat`, its source or a program. */
void recipe_add_plan_flags(struct invocation *call, struct words *arguments);

/* For someone else, on another machine. It never has --destroy-data. */
struct recipe recipe_of(struct invocation *call, const struct plan *plan);
