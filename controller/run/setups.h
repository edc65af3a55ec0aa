/*
 * The groups with role=setup. They are no trials: a machine runs them before the first trial that
 * it is handed, and again whenever what they left may have gone.
 */
#pragma once

#include "controller/run/dispatch.h"

/* The setup that must come before the trial in hand; or else that trial's own slot. */
struct slot setups_next(struct dispatch *dispatch, size_t machine);

/* The machine has joined, or booted. */
void setups_forget(struct dispatch *dispatch, size_t machine);

/* Its setup has ended so. Returns how the trial in hand ends for that, or ok if it goes on. */
struct ending setups_take(struct dispatch *dispatch, size_t machine, struct ending ending);

/* Starts those that are ready. Returns whether any machine is still being set up. */
bool setups_start(struct dispatch *dispatch);
