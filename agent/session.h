/* Answers requests, and keeps track of the one run that holds the agent. It does no file I/O. */
#pragma once

#include "agent/gate.h"
#include "agent/steward.h"

struct session {
    const struct gate *gate;
    struct steward *steward;
    Iolab__Welcome *welcome; /* all but who holds the agent */
    uint64_t usual_lease;

    /* The run. `run` is NULL when there is none. */
    char *run, *controller;
    struct peer holder;
    uint64_t lease, heard;
    bool closing;
    unsigned closes_to_ignore; /* begun before its controller came back */

    /* The latest trial, whether or not it has finished. */
    struct arena trial_arena;
    Iolab__TrialId *trial;
    bool trial_in_hand;
};

/* `request` is NULL for a message that could not be read. */
void session_answer(struct session *session, const struct peer *peer,
                    const Iolab__Request *request);

/* Passes on whatever the steward has to say. */
void session_relay(struct session *session);

/* Lets the run go if its controller has been silent too long. Returns when to call again. */
uint64_t session_check_lease(struct session *session);

/* Cancels the trial in hand, and frees what the session holds. */
void session_end(struct session *session);
