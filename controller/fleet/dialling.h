/* The part of the links that dials listening agents, directly or by a tunnel, all on one socket. */
#pragma once

#include "common/map.h"
#include "controller/fleet/tunnel.h"
#include "proto/wire.h"

struct links;

struct dialling {
    void *context, *socket, *monitor;
    struct key own_key;
    struct map places; /* of the links, by the endpoints that they have dialled */
};

/* One link's. */
struct dial {
    struct endpoint *endpoints;
    int endpoint_count, endpoint, addresses_tried;
    int first_choice;      /* the endpoint that last worked, which a redial begins with */
    bool dialled, reached; /* a connection was asked for; and TCP made it */
    uint32_t count;
    struct tunnel tunnel;
};

int dialling_open(struct dialling *dialling, const struct keypair *keys, struct error *err);
void dialling_close(struct dialling *dialling);

/* A name is resolved once: later, a slow name server would hold up every other link. */
int dial_resolve(struct links *links, size_t index, struct error *err);

/* Each of these leaves a failure in the link's error. */
void dial_begin(struct links *links, size_t index);
void dial_send(struct links *links, size_t index, struct packed request);
void dial_hang_up(struct links *links, size_t index);

/* It has not come up in time. */
void dial_give_up(struct links *links, size_t index);

/* Starts the ssh of as many tunnels as may be logging in at once. */
void dialling_start_tunnels(struct links *links);

/* Each handles one, and returns false if none was waiting. */
bool dialling_read_message(struct links *links);
bool dialling_read_event(struct links *links);
