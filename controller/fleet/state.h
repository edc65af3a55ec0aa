/* The state of a dispatch, which dispatch.c, member.c and turns.c each keep a part of. */
#pragma once

#include "controller/fleet/links.h"
#include "controller/plan/outcome.h"
#include "proto/wake.h"

enum member_state {
    MEMBER_CONNECTING,
    MEMBER_WAITING, /* for another controller to let it go, or for its turn to be asked */
    MEMBER_CHECKING,
    MEMBER_IDLE,
    MEMBER_PREPARING,
    MEMBER_READY,
    MEMBER_RUNNING,
    MEMBER_STORING, /* its result, or its facts, are not yet committed */
    MEMBER_CLOSING,
    MEMBER_AWAY, /* its link is down, and is tried again and again */
    MEMBER_GONE, /* closed, or given up */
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
    const Iolab__Opened *opened;  /* the latest; NULL if it never checked the plan */
    const Iolab__Opened *first;   /* as the run began; NULL before then */
    struct clearance *clearances; /* one for each case, if it did */
    char *facts_digest;
    const char *loss;  /* why it is not taking part, if it is not */
    uint8_t *statuses; /* of each turn */
    size_t next;       /* its turn in hand, or the next one */
    size_t ok_count;
    uint64_t stall_count; /* of its finished trials */

    uint64_t began; /* of the turn in hand */

    Iolab__Progress progress; /* the latest, without its id */
    double rate;              /* bytes a second, since the one before; -1 at first */

    struct arena arena;
    Iolab__TrialId id;
    enum trial_status chain_status; /* of the first case of the chain in hand that was not ok */
    uint64_t heard, retry_at, owed_pong;
    unsigned refusals;    /* of the turn in hand, for reasons that may pass */
    uint64_t waits_until; /* for such a reason to pass; 0 if it is not waiting */
    bool has_waited_in_vain;
    bool close_sent;
};

/* What is waiting for the next commit, and the results that their agents will then be told of. */
struct unstored {
    struct arena arena;
    struct outcome *outcomes;
    size_t count;
    struct receipt {
        struct member *member;
        Iolab__TrialId *id;
    } * receipts;
    size_t receipt_count;
};

struct dispatch_hooks {
    /* Commits them all, or none. With ERROR_BUSY it is asked again. */
    int (*store)(void *context, const struct outcome *outcomes, size_t count, struct error *err);

    /* Something that the user should hear now, about a machine. */
    void (*trouble)(void *context, const char *machine, const char *text);

    void (*joined)(void *context, const struct member *member); /* late, or again */
    void (*tick)(void *context);       /* a few times a second, while trials run */
    bool (*is_stopped)(void *context); /* by another process, which counts as an interrupt */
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
    uint32_t attempt;
    uint64_t lease; /* 0 leaves it to each agent */
    bool destroy_data;
    bool waits;                    /* for agents that another controller holds */
    bool only_collects;            /* takes what the agents have kept, and lets them go */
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
    uint32_t *turn_of;        /* by round, then by case */
    struct unstored unstored;
    bool under_way, closing;
    uint64_t next_watch;
};
