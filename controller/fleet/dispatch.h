/*
 * Takes a plan through a set of machines: has each check it, runs its trials by the schedule, and
 * accounts for every one of them. It stores nothing and prints nothing itself.
 */
#pragma once

#include "controller/fleet/links.h"
#include "controller/plan/rounds.h"
#include "proto/wake.h"

enum member_state {
    MEMBER_CONNECTING,
    MEMBER_CHECKING,
    MEMBER_IDLE,
    MEMBER_PREPARING,
    MEMBER_READY,
    MEMBER_RUNNING,
    MEMBER_STORING, /* its result is not yet committed */
    MEMBER_CLOSING,
    MEMBER_GONE, /* closed, or lost */
    MEMBER_STATES,
};

/* Whether a case can run on a machine. */
struct clearance {
    enum trial_status status;
    const char *error;
};

/* A machine's part in the run. */
struct member {
    const struct link *link;
    enum member_state state;
    const Iolab__Opened *opened;  /* NULL if it never checked the plan */
    struct clearance *clearances; /* one for each case, if it did */
    const char *loss;             /* why it dropped out, if it did */
    size_t next;                  /* its turn in hand, or the next one */
    size_t ok_count;
    uint64_t began;           /* of the turn in hand */
    Iolab__Progress progress; /* the latest, without its id */
    double rate;              /* bytes a second, since the one before */

    struct arena arena, result_arena;
    Iolab__TrialId id;
    enum trial_status chain_status; /* of the first case of the chain in hand that was not ok */
    bool close_sent;
};

struct dispatch_hooks {
    /* Commits them all, or none. With ERROR_BUSY it is asked again. */
    int (*store)(void *context, const struct outcome *outcomes, size_t count, struct error *err);

    /* Something that the user should hear now, about a machine. */
    void (*trouble)(void *context, const char *machine, const char *text);

    void (*tick)(void *context); /* a few times a second, while trials run */
    void *context;
};

struct dispatch_setup {
    const struct plan *plan;
    const struct turn *turns;
    const struct machines *machines;
    const struct keypair *keys;
    const struct wake *interrupt;
    char *uuid, *controller;
    uint64_t seed;
    bool destroy_data;
    const char *working_directory; /* see plan_anchor_directories; NULL leaves it to the agent */
    struct dispatch_hooks hooks;
};

struct dispatch {
    struct dispatch_setup setup;
    struct member *members; /* in the machines' order */
    size_t count, turn_count;
    size_t tally[TRIAL_STATUSES];
    bool interrupted, impatient; /* once; and again */

    uint64_t *trial_time; /* for each case, how long one has been taking; 0 before the first */

    struct links links;
    struct arena arena;
    size_t in_state[MEMBER_STATES];
    size_t turn, turn_member; /* where a schedule that keeps machines in step has got to */
    struct outcome *unstored;
    size_t unstored_count, unstored_capacity;
};

/* Connects, and returns when every machine has checked the plan or is lost. */
int dispatch_check(struct dispatch *dispatch, const struct dispatch_setup *setup,
                   struct error *err);

/* Calls `work` with the hooks' context until it is not ERROR_BUSY, and keeps the agents meanwhile.
 */
int dispatch_persist(struct dispatch *dispatch, int (*work)(void *context, struct error *err),
                     struct error *err);

/* Returns when every trial has an outcome. It fails only if they cannot be stored. */
int dispatch_run(struct dispatch *dispatch, struct error *err);

/* Lets the agents go, and waits while they clean up. */
void dispatch_release(struct dispatch *dispatch);

void dispatch_free(struct dispatch *dispatch);
