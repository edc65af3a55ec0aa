/*
 * Agents that someone else's program starts for one run, such as srun or mpirun. They dial in with
 * a token that only this process admits, and end when it stops listening.
 */
#pragma once

#include "controller/fleet/listener.h"
#include "controller/fleet/process.h"
#include "proto/address.h"

#define MAX_LAUNCHED_AGENTS 16384

struct launch_setup {
    const char *command;       /* for a shell; or NULL, if the user will start them */
    struct listener *listener; /* open, and with a token for as many as are wanted */
    struct address address;    /* that it was asked to listen at */
    struct words flags;        /* the agents' targets and grants */
    uint64_t patience;         /* for all of them to come; 0 for the usual */
};

/* One that is zeroed has not been started. */
struct launch {
    struct launch_setup setup;
    struct words agent; /* the command line of each. It holds no secret */
    const char *token_file;
    struct process launcher;
    uint64_t began, last_news;
    size_t arrived;
    bool is_whole; /* all have come */
};

/* Whether it succeeds or not, call launch_stop afterwards. */
int launch_start(struct launch *launch, struct launch_setup setup, struct arena *arena,
                 struct error *err);

/* Waits a moment, or until `fd` is readable. Returns whether all have dialled in; or -1. */
int launch_poll(struct launch *launch, int fd, struct error *err);

/* Adds them, each named after its host. Several on one host are numbered, in a lasting order. */
void launch_add_machines(const struct launch *launch, struct machines *machines,
                         struct arena *arena);

/* The last lines of the launcher's output, with no token in them. */
struct words launch_output(struct launch *launch, struct arena *arena);

/* Close the listener first. It waits while the agents clean up, and then ends the launcher. */
void launch_stop(struct launch *launch);
