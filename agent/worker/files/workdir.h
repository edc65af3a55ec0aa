/*
 * The directory that one copy of a program runs in, or that holds a set of files. It is in iolab's
 * own directory, has a label as a file would, and is new for each trial. Whoever may still have a
 * process there holds a lock on it.
 */
#pragma once

#include "agent/worker/board.h"
#include "agent/worker/files/policy.h"

#define WORKDIR_SUFFIX ".iolab-work"

/* Where it goes, for a job's thread `clone`, which is the case's thread `number`. */
int workdir_locate(struct policy *policy, const Iolab__Job *job, unsigned clone, size_t number,
                   struct place *place, struct error *err);

/* Returns a descriptor for it, which holds the lock; or -1. */
int workdir_create(const struct policy *policy, struct place place, struct error *err);

/*
 * Waits a while for the lock, and removes it with all that it holds. It follows no link and enters
 * no mount. `board` may be NULL. Returns -1 with errno.
 */
int workdir_remove(int scratch_fd, const char *name, struct board *board);

/* After a trial: removes it and its label, and syncs that, so that the next trial does not pay. */
int workdir_settle(struct place place, struct board *board, struct error *err);
