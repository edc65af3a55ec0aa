/* A command line that has been read, and what commands get from it. */
#pragma once

#include "controller/output/text/table.h"
#include "controller/plan/plan.h"
#include "controller/store/store.h"

/* All of it lives in the arena. */
struct invocation {
    struct arena arena;
    const char *command_line; /* as a shell would take it */
    struct words operands;
    struct plan_request plan; /* if the command takes one */
    const struct format *format;
    bool has_own_format;   /* the command's, and then `format` is the default */
    bool asks_for_effects; /* it is about the whole experiment, and has defaults to suit that */

    struct plan_flag *flags; /* the command's own */
    size_t flag_count;
};

/* NULL if it was not given. A switch that was has an empty value. */
const char *invocation_value(const struct invocation *call, const char *flag);
struct words invocation_values(struct invocation *call, const char *flag);

/* The same, or `otherwise` if it was not given. */
struct words invocation_values_or(struct invocation *call, const char *flag,
                                  struct words otherwise);

/* Gives a flag a value, unless it has one or that is NULL. */
void invocation_default(struct invocation *call, const char *flag, const char *value);

/* Leaves *number as it is if the flag was not given. */
int invocation_number(const struct invocation *call, const char *flag, uint64_t least,
                      uint64_t most, uint64_t *number, struct error *err);

/* The same for a percentage under 100, such as 5% or 2.5, which it gives as a fraction. */
int invocation_percent(struct invocation *call, const char *flag, double *fraction,
                       struct error *err);

/* Each KEY=VALUE of a flag. */
int invocation_pairs(struct invocation *call, const char *flag, struct properties *pairs,
                     struct error *err);

/* The same of any words. A message calls them by their `place`. */
int invocation_read_pairs(struct invocation *call, const char *place, struct words given,
                          struct properties *pairs, struct error *err);

/* The file that -o names, or NULL. */
const char *invocation_output(const struct invocation *call, const char *example,
                              struct error *err);

/* The one that --db names, or else the controller's own. */
struct store *invocation_open_store(struct invocation *call, enum store_mode mode,
                                    struct error *err);

/* Opens the store, and has `work` read the runs that the operands name. Returns what that does. */
int invocation_with_runs(struct invocation *call,
                         int (*work)(struct invocation *call, struct store *store, struct ids runs,
                                     struct error *err),
                         struct error *err);

/* Loads the plan, and passes on its notes. Free it afterwards, whether this succeeds or not. */
int invocation_load_plan(const struct invocation *call, struct plan *plan, struct error *err);
