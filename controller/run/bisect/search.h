/* A bisection's steps: the ends, the commits between, and then the suspect and its parent. */
#pragma once

#include "controller/model/bisection.h"

/* It does no I/O itself. Whatever these return must last as long as the bisection. */
struct search_hooks {
    /* The next commit to try, or NULL; and how many the culprit may still be among. */
    int (*choose)(void *context, const struct bisection *so_far, const char **commit, size_t *left,
                  struct error *err);
    const char *(*parent_of)(void *context, const char *commit, struct error *err);
    /* Sees that a step has had so many turns, and reads those. */
    int (*measure)(void *context, struct step step, size_t turns, struct readings *readings,
                   struct error *err);
    /* The last of those that were tried has its standing. */
    void (*judged)(void *context, struct bisection *so_far);
    void *context;
};

/* It fails if a hook does, or if an end gives no figure. */
int search_run(struct bisection *found, struct step ends, double margin, struct search_hooks hooks,
               struct arena *arena, struct error *err);
