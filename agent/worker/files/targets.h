/*
 * Whether a target is still what it was. A path leads to whatever is mounted there now, so a run
 * pins each target to its filesystem or disk as it begins, and each trial confirms that.
 */
#pragma once

#include <stdbool.h>

#include "agent/worker/worker.pb-c.h"
#include "common/alloc.h"

/* Whether its path now leads to the filesystem underneath the one that it was on. */
bool target_is_unmounted(const Worker__Target *target);

/* Sets its identity; or clears that, if it is unmounted. */
void target_pin(Worker__Target *target, struct arena *arena);

/* Fails with ERROR_BUSY if it is not what was pinned, or a worker is stuck on it. */
int target_confirm(const Worker__Target *target, struct error *err);
