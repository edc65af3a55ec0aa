/*
 * Where agents dial in. It admits the keys of the machines that it is given, and one token. A
 * connection serves a link once: when that goes down, the agent is told to dial again.
 */
#pragma once

#include "common/map.h"
#include "controller/fleet/inventory.h"
#include "proto/admission.h"
#include "proto/wire.h"

/* An agent that is expected to dial in, or that has done so with the token. */
struct caller {
    struct listener *listener;
    struct key key;
    bool has_token;
    const char *host;            /* of one with the token, as it says itself */
    const char *address;         /* where it is listened for */
    const struct error *trouble; /* why it cannot be listened for, or NULL */
    size_t link;                 /* its place among the links, once there are any */

    struct packed route, waiting; /* the connection in use, and one that has not been answered */
};

struct listener {
    void *context, *socket;
    struct admission admission;
    struct keypair token;
    struct key own_key;
    unsigned port; /* the last that it was bound to, even if 0 was asked for */

    struct map callers, routes;
    struct {
        struct caller **list;
        size_t count;
    } with_token;
    size_t most_with_token;
    bool had_surplus; /* more came with the token than that, and are left waiting */
    struct arena arena;
};

struct listener_setup {
    const struct keypair *keys;
    struct machines *machines; /* each that dials in gets its `caller` */
    const char *address;       /* in the place of theirs, or NULL */
    size_t with_token;         /* how many others to take there */
};

/*
 * It fails with ERROR_BUSY if a port is taken. Even then it serves the other addresses, and each
 * caller has its own trouble. Close it either way; one that is zeroed may be closed too.
 */
int listener_open(struct listener *listener, struct listener_setup setup, struct error *err);
void listener_close(struct listener *listener);

/*
 * Answers handshakes, and takes one message; false if none is waiting. *from is NULL if it is to be
 * ignored. Otherwise *reply is NULL if it was not one, and a Call leaves its caller waiting.
 */
bool listener_receive(struct listener *listener, struct caller **from, Iolab__Reply **reply,
                      struct arena *arena);

/* Starts to use the connection that is waiting. False if none is. */
bool caller_answer(struct caller *caller);

/* Returns -1 with errno. */
int caller_send(const struct caller *caller, struct packed request);
void caller_hang_up(struct caller *caller);

/* Why it may not have dialled in, and what to do. */
void caller_explain_absence(const struct caller *caller, struct error *err);
