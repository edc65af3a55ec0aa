/*
 * The machines of a run, as the protocol sees them: what each is sent, and what its replies mean.
 * They know nothing of plans or schedules, and leave every decision to their handler.
 */
#pragma once

#include "controller/fleet/links.h"

enum member_state {
    MEMBER_CONNECTING,
    MEMBER_WAITING, /* for another controller to let it go, or for its turn to be asked */
    MEMBER_CHECKING,
    MEMBER_BOOTING, /* or has just crashed */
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

struct member {
    size_t index;
    const struct link *link;
    enum member_state state;
    const char *loss;  /* why it is not taking part, if it is not */
    Iolab__TrialId id; /* of its latest trial */

    uint64_t began;           /* that trial */
    Iolab__Progress progress; /* the latest, without its id */
    double rate;              /* bytes a second, since the one before; -1 at first */

    uint64_t heard, patience, retry_at, owed_pong;
    bool close_sent;
    bool is_left_changed; /* a setting of its could not be put back */
    bool may_be_down;     /* it is booting, or failed to, so a link that is down is no loss */
    bool has_own_time;    /* its clock counts instructions, so no instant can be agreed with it */
};

/* Those that get an arena may move it, to keep the message. */
struct member_handler {
    int (*add_cases)(void *context, const struct member *member, Iolab__Open *open,
                     struct arena *arena, struct error *err);
    void (*checked)(void *context, struct member *member, const Iolab__Opened *opened,
                    struct arena *arena);
    void (*result)(void *context, struct member *member, const Iolab__Result *result,
                   struct arena *arena);
    bool (*crashed)(void *context, struct member *member); /* if so, its link is no loss */
    void (*lost)(void *context, struct member *member);    /* before it leaves its state */
    void (*trouble)(void *context, const struct member *member, const char *text);
    void *context;
};

struct members_setup {
    const struct machines *machines;
    const struct keypair *keys;
    char *uuid, *controller;
    uint64_t lease; /* 0 leaves it to each agent */
    bool destroy_data;
    bool waits;         /* for agents that another controller holds */
    bool only_collects; /* takes what the agents have kept, and lets them go */
};

struct members {
    struct member *list; /* in the machines' order */
    size_t count, in_state[MEMBER_STATES];
    bool under_way; /* from now on, a busy agent is not waited for */

    struct members_setup setup;
    struct member_handler handler;
    struct links links;
    struct arena arena;
};

/* Starts to connect. Free them whether this succeeds or not. */
int members_open(struct members *members, struct members_setup setup, struct member_handler handler,
                 struct error *err);
void members_free(struct members *members);

/* The handler of their links, whose context is the members. */
void members_take_reply(void *context, size_t index, Iolab__Reply *reply, struct arena *arena);

/* Asks the next that is waiting, if it is time. Returns whether any has yet to check the cases. */
bool members_are_checking(struct members *members);

/* Gives up on agents that answer pings, and yet have long owed a reply. */
void members_watch(struct members *members, uint64_t now);

void member_set_state(struct members *members, struct member *member, enum member_state state);
bool member_has_trial_in_hand(const struct member *member);

/* The trial is member->id. `patience` is how long its worker may get nothing done. */
void member_prepare(struct members *members, struct member *member, Iolab__Prepare prepare,
                    uint64_t patience);

/* `at` is on the controller's monotonic clock; 0 is at once. */
void member_start(struct members *members, struct member *member, uint64_t at);

/* A result of its is committed. */
void member_acknowledge(struct members *members, struct member *member, Iolab__TrialId *id);

/*
 * A boot: it is awaited; called, until its agent has checked the cases; and then ended, or no
 * longer awaited. The handler says which answer is the new boot's, and gives it its next state.
 */
void member_await_boot(struct members *members, struct member *member);
void member_call(struct members *members, struct member *member);
void member_end_boot(struct members *members, struct member *member);
void member_stop_awaiting(struct members *members, struct member *member);

void member_close(struct members *members, struct member *member);

/* Loses it for good, and lets its agent go. */
void member_dismiss(struct members *members, struct member *member, const char *why);
