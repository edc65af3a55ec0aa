/*
 * Runs worker processes, one at a time, and keeps track of those that have not exited. A worker
 * that is stuck in the kernel may wake and write at any time, so its targets are not used until it
 * is gone. Every call blocks, and all must come from one thread: workers die with that thread.
 */
#pragma once

#include "agent/supervisor/trial.h"

#define MAX_STRAGGLERS 64

/* Set `machine` and `needs_cleaning`, and zero the rest. */
struct supervisor {
    Worker__Machine *machine; /* as the latest check found it */
    bool needs_cleaning;      /* scratch files are to be removed as soon as no worker is left */

    struct words unrestored; /* a sentence for each setting that could not be put back */
    bool has_news;           /* of those. The caller clears it */

    struct arena machine_arena, unrestored_arena;
    struct straggler stragglers[MAX_STRAGGLERS];
    size_t straggler_count;
};

/* Has a worker check every case of a run. NULL if the worker could not answer. */
Iolab__Opened *supervisor_check_run(struct supervisor *supervisor, Iolab__Open *open,
                                    struct arena *arena, struct error *err);

/* Fails with ERROR_BUSY while a stuck worker rules out starting any other. */
int supervisor_check_ready(struct supervisor *supervisor, struct error *err);

/* Call supervisor_check_ready first. A trial that goes wrong has a result too, which says how. */
Iolab__Result *supervisor_run_trial(struct supervisor *supervisor, const struct trial_setup *setup,
                                    struct arena *arena);

/* Puts settings back, and removes the scratch files. Returns why some files remain, or NULL. */
char *supervisor_clean(struct supervisor *supervisor, struct arena *arena);

/*
 * Reaps workers that have exited, and cleans up if that was waiting for them. Returns the timeout
 * for poll() after which to call it again.
 */
int supervisor_poll(struct supervisor *supervisor);

/* Waits a moment for workers that are still exiting, and frees what the supervisor holds. */
void supervisor_end(struct supervisor *supervisor);
