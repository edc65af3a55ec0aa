/* Answers requests, and keeps track of the one run that holds the agent. It does no file I/O. */
#pragma once

#include "agent/server/tasks.h"
#include "agent/server/transport.h"

struct session {
    const struct transport *transport;
    struct task_thread *task_thread;
    Iolab__Welcome *welcome; /* complete, except for `holder` */
    struct arena news_arena; /* of its `unrestored` */
    uint64_t default_lease;

    /* The run. `run` is NULL when there is none. */
    char *run, *controller;
    struct peer holder;
    uint64_t lease, last_heard;
    bool closing;
    unsigned closes_to_ignore; /* clean-ups under way from before its controller reconnected */

    /* The latest trial, whether or not it has finished. */
    struct arena trial_arena;
    Iolab__TrialId *trial;
    bool trial_in_progress;
};

/* `request` is NULL for a message that could not be read. */
void session_answer(struct session *session, const struct peer *peer,
                    const Iolab__Request *request);

/* Sends the task thread's replies to the controller. */
void session_relay(struct session *session);

/* Closes the run if its controller has been silent for a lease. Returns when to call again. */
uint64_t session_check_lease(struct session *session);

/* Cancels the current trial, and frees what the session holds. */
void session_end(struct session *session);
