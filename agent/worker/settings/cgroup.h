/* A cgroup that is made anew for each trial, and holds only its worker. */
#pragma once

#include "agent/worker/settings/assignments.h"
#include "agent/worker/settings/journal.h"

/* Fails if this process could not make the cgroup of that assignment. */
int cgroup_inspect(const struct assignment *assignment, struct arena *arena, struct error *err);

/*
 * If any assignment is for one, moves this process into it. The limits come apart from that, so
 * that files are made at full speed, and yet their pages and their writeback are charged to it.
 */
int cgroup_enter(struct journal *journal, struct assignments assignments, struct error *err);
int cgroup_limit(struct assignments assignments, struct arena *arena, struct error *err);

/* Fails with ERROR_BUSY if a limit has changed since. */
int cgroup_confirm(struct assignments assignments, struct arena *arena, struct error *err);

/* For an entry of the kind CGROUP or CONTROLLER. */
int cgroup_undo(const Worker__Undo *undo, struct arena *arena, struct error *err);
