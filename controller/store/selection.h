/* Which runs a command line means. */
#pragma once

#include "controller/store/store.h"

/* Each word is a number, `last`, `last~N`, `A..B` or `all`. With no words it is `last`. */
int selection_resolve(struct store *store, struct words words, struct ids *runs,
                      struct arena *arena, struct error *err);
