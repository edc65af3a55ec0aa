/* Which runs a command line means. */
#pragma once

#include "controller/store/store.h"

struct selection {
    char *ids; /* a JSON array, as the statements take it */
    size_t count;
};

/* Each word is a number, `last`, `last~N`, `A..B` or `all`. With no words it is `last`. */
int selection_resolve(struct store *store, const char *const *words, size_t word_count,
                      struct selection *selection, struct arena *arena, struct error *err);
