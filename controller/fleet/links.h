/*
 * Connections to agents, whichever end dials. A link comes up once its agent has said hello and its
 * clock is known. It is watched from then on, and when it goes down it says why.
 */
#pragma once

#include "controller/fleet/clock.h"
#include "controller/fleet/dialling.h"
#include "controller/fleet/listener.h"

enum link_state {
    LINK_CONNECTING,
    LINK_GREETING,
    LINK_UP,
    LINK_DOWN,
};

struct link {
    const struct machine *machine;
    enum link_state state;
    const Iolab__Welcome *welcome; /* once it is up */
    struct remote_clock clock;
    struct error error; /* once it is down */

    struct dial dial; /* unless its machine dials in */
    bool is_possible; /* its address resolves, or can be listened at */
    uint64_t deadline, next_ping;
    uint64_t answered; /* when the latest ping that it has answered was sent */
    unsigned unanswered, most_unanswered;
    enum {
        REDIAL_WITH_THE_REST,
        REDIAL_NEVER,
        REDIAL_ALWAYS,
    } redial;
    struct arena arena; /* for its welcome */
};

struct link_handler {
    void (*changed)(void *context, size_t index); /* it has come up, or gone down */

    /* Any other reply, with its text made safe. The handler may move the arena, to keep it. */
    void (*reply)(void *context, size_t index, Iolab__Reply *reply, struct arena *arena);
    void *context;
};

struct links {
    struct link *list; /* in the machines' order */
    size_t count;
    bool redials;           /* a link that is down is tried again, and may come up anew */
    uint64_t ping_interval; /* a second, unless the caller lengthens it */

    struct link_handler handler;
    struct dialling dialling;
    struct listener *listener;     /* NULL if no machine dials in */
    struct listener *own_listener; /* the one that links_greet_all opened, or NULL */
    struct arena arena;
    uint64_t next_round;
};

/*
 * Each machine that dials in must have its caller. The handler, whose functions may be NULL, is
 * called only from links_pump and links_drop.
 */
int links_open(struct links *links, const struct machines *machines, const struct keypair *keys,
               struct link_handler handler, struct error *err);

/* Opens them with no handler and a listener of their own, and returns once each is up or down. */
int links_greet_all(struct links *links, struct machines *machines, const struct keypair *keys,
                    struct error *err);
void links_close(struct links *links);

/* Handles what has arrived. If nothing has, it waits a little, or until `fd` is readable. */
void links_pump(struct links *links, int fd);

/* If it cannot be sent, the link goes down at the next pump. */
void links_send(struct links *links, size_t index, const Iolab__Request *request);

void links_ping(struct links *links, size_t index);

/* Of one that is up. */
struct clock_estimate link_clock(const struct link *link, uint64_t now);

/* Takes a link down, for the reason given. */
void links_drop(struct links *links, size_t index, const char *format, ...) PRINTF(3);

/* The rest are for dialling.c. */

/* Gives it anew the time that a link has to come up. */
void links_allow_greeting(struct links *links, size_t index);

/* Its handshake has succeeded. */
void links_greet(struct links *links, size_t index);

/* `reply` is NULL for a message that could not be read. */
void links_take_reply(struct links *links, size_t index, Iolab__Reply *reply, struct arena *arena);
