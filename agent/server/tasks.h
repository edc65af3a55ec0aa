/*
 * The server's second thread. It carries out the requests that take time, one after another:
 * checks, trials, the spool and cleaning up. That leaves the main thread free to answer pings.
 */
#pragma once

#include "agent/supervisor/supervisor.h"

/* The kinds of message in `tasks`, and what each holds. */
enum {
    TASK_OPEN,        /* Open */
    TASK_TRIAL,       /* Prepare */
    TASK_ACKNOWLEDGE, /* TrialId */
    TASK_CLOSE,       /* Close */
    TASK_QUIT,
};

struct task_thread {
    struct message_queue tasks, signals;
    struct message_queue replies; /* each holds a Reply. A Welcome is news for the session alone */

    struct supervisor supervisor;
    const char *spool;
    pthread_t id;
};

/* It begins by undoing what an earlier agent process left: settings, and scratch files. */
int task_thread_start(struct task_thread *thread, Worker__Machine *machine, const char *spool,
                      struct error *err);

/* Waits for the tasks already posted, and removes scratch files. */
void task_thread_stop(struct task_thread *thread);
