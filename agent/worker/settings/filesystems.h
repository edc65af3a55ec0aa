/* Filesystems that are made on device targets, and mounted within the agent's state. */
#pragma once

#include "agent/worker/settings/assignments.h"
#include "agent/worker/settings/journal.h"

/* Each fails if the assignment's filesystem could not be made: for its type, and for its device. */
int filesystem_check_type(const struct assignment *assignment, struct arena *arena,
                          struct error *err);
int filesystem_check_device(const struct assignment *assignment, struct error *err);

/* Unmounts those that are not as assigned. */
int filesystems_drop_others(struct journal *journal, struct assignments assignments,
                            struct error *err);

/* Makes those that are not there, and points each target at its filesystem. */
int filesystems_apply(struct journal *journal, struct assignments assignments, struct error *err);

/* From now on, jobs see the device as this directory. */
void filesystem_take_over(Worker__Target *target, const char *directory, struct arena *arena);

int filesystem_undo(const Worker__Undo *undo, struct error *err);
