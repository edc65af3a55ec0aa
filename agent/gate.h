/* The agent's listening socket. Only controllers whose keys are allowed get a message through. */
#pragma once

#include "proto/address.h"
#include "proto/keys.h"
#include "proto/wire.h"

struct gate {
    void *context, *socket;
    void *doorman; /* libzmq asks it about each key: see gate_answer_doorman */
    const struct key *allowed;
    size_t allowed_count;
    unsigned port; /* the one that it got */
};

/* A connection. A peer may choose its own route, so who it is comes from the key. */
struct peer {
    struct key key;
    uint8_t route[255];
    size_t route_size;
};

int gate_open(struct gate *gate, const struct address *address, const struct keypair *own,
              const struct key *allowed, size_t allowed_count, struct error *err);
void gate_close(struct gate *gate);

/* Call it when gate->doorman is readable. */
void gate_answer_doorman(const struct gate *gate);

/* False if nothing is waiting. *request is NULL if the message was not one. */
bool gate_receive(const struct gate *gate, struct peer *peer, Iolab__Request **request,
                  struct arena *arena);

/* A peer that is gone, or does not read, loses the message; and then it returns false. */
bool gate_send(const struct gate *gate, const struct peer *peer, struct packed reply);
