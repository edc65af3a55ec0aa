/* Which runs a command line means. */
#pragma once

#include "controller/store/store.h"

/* A word is a number, `last`, `last~N`, `A..B`, `all` or a label, `KEY=VALUE`. None is `last`. */
int selection_resolve(struct store *store, struct words words, struct ids *runs,
                      struct arena *arena, struct error *err);
