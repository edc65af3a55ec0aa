/*
 * Which peers may connect to a listening socket: those whose public keys are listed. libzmq asks
 * about each key during the CURVE handshake, by the ZeroMQ Authentication Protocol (ZAP).
 */
#pragma once

#include <stddef.h>
#include <zmq.h>

#include "proto/keys.h"

struct admission {
    const struct key *allowed;
    size_t allowed_count;
    void *socket; /* on which libzmq asks; the caller closes it */

    struct key refused_key; /* the latest */
    char refused_address[64];
};

/* Makes `guarded` a CURVE server that admits only those. Bind it afterwards. -1 with errno. */
int admission_open(struct admission *admission, void *context, void *guarded,
                   const struct keypair *own);

/* Answers libzmq's question, if it has one. Returns -1 if it refused a peer, or else how many. */
int admission_answer(struct admission *admission);

/* The key that a message's sender was admitted with. False if there is none. */
bool admission_identify(const zmq_msg_t *frame, struct key *key);
