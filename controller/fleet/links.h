/*
 * Connections to agents, all on one socket. A link comes up once its agent has said hello and its
 * clock is known. It is watched from then on, and when it goes down it says why.
 */
#pragma once

#include "controller/fleet/clock.h"
#include "controller/fleet/inventory.h"
#include "proto/address.h"
#include "proto/iolab.pb-c.h"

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

    struct endpoint endpoints[MAX_ENDPOINTS];
    int endpoint_count, endpoint, addresses_tried;
    int first_choice;      /* the endpoint that last worked, which a redial begins with */
    bool dialled, reached; /* a connection was asked for; and TCP made it */
    uint64_t deadline, next_ping;
    uint64_t answered; /* when the latest ping that it has answered was sent */
    unsigned unanswered, most_unanswered;
    enum {
        REDIAL_WITH_THE_REST,
        REDIAL_NEVER,
        REDIAL_ALWAYS,
    } redial;
    uint32_t dials;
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
    bool redials; /* a link that is down is tried again, and may come up anew */

    struct link_handler handler;
    struct key own_key;
    struct arena arena;
    void *context, *socket, *monitor;
    uint64_t next_round;
};

/* The handler, whose functions may be NULL, is called only from links_pump and links_drop. */
int links_open(struct links *links, const struct machines *machines, const struct keypair *keys,
               struct link_handler handler, struct error *err);

/* Opens them with no handler, and returns once each is up or down. */
int links_greet_all(struct links *links, const struct machines *machines,
                    const struct keypair *keys, struct error *err);
void links_close(struct links *links);

/* Handles what has arrived. If nothing has, it waits a little, or until `fd` is readable. */
void links_pump(struct links *links, int fd);

/* If it cannot be sent, the link goes down at the next pump. */
void links_send(struct links *links, size_t index, const Iolab__Request *request);

void links_ping(struct links *links, size_t index);

/* Takes a link down, for the reason given. */
void links_drop(struct links *links, size_t index, const char *format, ...) PRINTF(3);
