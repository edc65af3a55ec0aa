/*
 * Takes a plan through a set of machines: has each check it, runs its trials by the schedule, and
 * accounts for every one of them. It stores nothing and prints nothing itself.
 */
#pragma once

#include "controller/fleet/state.h"

/* Starts to connect. Free the dispatch whether this succeeds or not. */
int dispatch_open(struct dispatch *dispatch, const struct dispatch_setup *setup, struct error *err);

/* Returns when every machine has checked the plan or is lost. */
void dispatch_check(struct dispatch *dispatch);

/* Calls `work` with the hooks' context until it is not ERROR_BUSY, keeping the agents meanwhile. */
int dispatch_persist(struct dispatch *dispatch, int (*work)(void *context, struct error *err),
                     struct error *err);

/* Gives every trial an outcome, and lets the agents go. It fails only if that cannot be stored. */
int dispatch_run(struct dispatch *dispatch, struct error *err);

/* Lets them go if that has not been done, and waits while they clean up. */
void dispatch_release(struct dispatch *dispatch);

void dispatch_free(struct dispatch *dispatch);
