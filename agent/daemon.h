/* The agent as a process: locking its state directory, and running in the background. */
#pragma once

#include "common/alloc.h"

/* Fails if another agent has the lock: the two would share a key, a spool and scratch files. */
int daemon_lock_state(const char *state, struct error *err);

/* Locks the first of PARENT/1, PARENT/2 and so on that no agent has, and returns that. */
char *daemon_lock_free_state(const char *parent, struct arena *arena, struct error *err);

/* Ends the agent that holds a state, if one does, and waits while it cleans up. */
int daemon_stop(const char *state, struct error *err);

/*
 * Returns in a child that has a session of its own, with a descriptor for daemon_detach. The parent
 * exits with 0 once that is called, or else as the child does. Call it before any thread starts.
 */
int daemon_fork(struct error *err);

/* Redirects all further output to the file `log` in the state, and lets the parent exit. */
int daemon_detach(int parent_fd, const char *state, struct error *err);
