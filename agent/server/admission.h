/*
 * Which controllers may connect: those whose public keys were given with --allow. libzmq asks about
 * each key during the CURVE handshake, by the ZeroMQ Authentication Protocol (ZAP).
 */
#pragma once

#include <stddef.h>

#include "proto/keys.h"

struct admission {
    const struct key *allowed;
    size_t allowed_count;
    void *socket; /* on which libzmq asks; the caller closes it */
};

/*
 * Call it before any CURVE socket of the context is bound: until then, libzmq admits every key.
 * Returns -1 with errno.
 */
int admission_open(struct admission *admission, void *context);

/* Answers libzmq's question. Call it when the socket is readable. */
void admission_answer(const struct admission *admission);

bool admission_allows(const struct admission *admission, const struct key *key);
