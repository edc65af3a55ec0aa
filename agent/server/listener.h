/* The agent's listening socket. Only controllers whose keys are allowed get a message through. */
#pragma once

#include "agent/server/admission.h"
#include "proto/address.h"
#include "proto/wire.h"

struct listener {
    void *context, *socket;
    struct admission admission;
    unsigned port; /* the one that it is bound to, even if 0 was asked for */
};

/* A connection. A peer can choose its own routing id, so only its key identifies it. */
struct peer {
    struct key key;
    uint8_t route[255];
    size_t route_size;
};

int listener_open(struct listener *listener, const struct address *address,
                  const struct keypair *own, const struct key *allowed, size_t allowed_count,
                  struct error *err);
void listener_close(struct listener *listener);

/* False if nothing is waiting. *request is NULL if the message was not one. */
bool listener_receive(const struct listener *listener, struct peer *peer, Iolab__Request **request,
                      struct arena *arena);

/* Returns false, and drops the message, if the peer has gone or is not reading. */
bool listener_send(const struct listener *listener, const struct peer *peer, struct packed reply);
