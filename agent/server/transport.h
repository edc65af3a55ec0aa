/*
 * The agent's socket, which listens or dials. Either way, only controllers whose keys are allowed
 * get a message through.
 */
#pragma once

#include "agent/server/dialer.h"
#include "proto/admission.h"
#include "proto/wire.h"

struct transport {
    void *context, *socket;
    void *events; /* a socket to poll, for transport_attend */
    bool dials;
    struct dialer dialer;
    struct admission admission;
    unsigned port; /* the one that it listens on, even if 0 was asked for */
};

/* A connection. A peer can choose its own routing id, so only its key identifies it. */
struct peer {
    struct key key;
    uint8_t route[255];
    size_t route_size;
};

int transport_open(struct transport *transport, const struct config *config,
                   const struct keypair *own, struct error *err);
void transport_close(struct transport *transport);

/* Admits or dials. Call it when `events` is readable, and when transport_due says. */
int transport_attend(struct transport *transport, struct error *err);
uint64_t transport_due(const struct transport *transport);

/* Whether no controller can ever come again. */
bool transport_is_done(const struct transport *transport);

/* False if nothing is waiting. *request is NULL if the message was not one. */
bool transport_receive(struct transport *transport, struct peer *peer, Iolab__Request **request,
                       struct arena *arena);

/* Returns false, and drops the message, if the peer has gone or is not reading. */
bool transport_send(const struct transport *transport, const struct peer *peer,
                    struct packed reply);
