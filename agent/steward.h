/*
 * The thread that does all of the agent's slow work, one task at a time: checks, trials, the spool
 * and cleaning up. That leaves the main thread free to answer.
 */
#pragma once

#include "agent/trial.h"

/* The kinds of letter in `tasks`, and what each holds. */
enum {
    TASK_OPEN,        /* Open */
    TASK_TRIAL,       /* Prepare */
    TASK_ACKNOWLEDGE, /* TrialId */
    TASK_CLOSE,       /* Close */
    TASK_QUIT,
};

#define MAX_STRAGGLERS 64

struct steward {
    struct mailbox tasks, signals;
    struct mailbox replies; /* each holds a Reply */

    Worker__Site *site; /* as the latest check found it */
    struct arena site_arena;
    const char *spool;
    pthread_t thread;
    struct straggler stragglers[MAX_STRAGGLERS];
    size_t straggler_count;
    bool clean_owed; /* as soon as no worker is left */
};

/* Its first task is to clear what an earlier life of this agent left behind. */
int steward_start(struct steward *steward, Worker__Site *site, const char *spool,
                  struct error *err);

/* Waits for the tasks already posted, and removes scratch files. */
void steward_stop(struct steward *steward);
