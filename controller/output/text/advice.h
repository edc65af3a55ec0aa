/* What to do about a comparison that is left open. It advises only what someone could do. */
#pragma once

#include "controller/model/comparison.h"

/* A clause, about one that is inconclusive. */
const char *advice_for_contrast(const struct contrast *contrast, struct arena *arena);

/* The inconclusive one that is nearest to being decided, or NULL. */
const struct contrast *advice_nearest(const struct comparison *comparison);

/* A sentence, if the sweep has several factors; otherwise NULL. */
const char *advice_for_sweep(const struct comparison *comparison, struct arena *arena);

/* Tells it the value of --db, which every command that is advised must then have too. */
void advice_use_database(const char *path);

/* "iolab resume 3 --more auto". `flags` may be empty. */
const char *advice_command(const char *command, const struct run *run, const char *flags,
                           struct arena *arena);
