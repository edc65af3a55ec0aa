/*
 * Reaches an agent through the user's ssh, and so through any jump hosts. Each connection has an
 * `ssh -W` of its own, which ends when that does, and so also with the controller.
 */
#pragma once

#include <sys/types.h>

#include "controller/fleet/inventory.h"
#include "proto/address.h"

/* One that is zeroed is closed. */
struct tunnel {
    bool is_open;
    int entrance, complaints;
    pid_t ssh; /* 0 until it is started */
};

/* Gives the place on loopback to connect to. */
int tunnel_open(struct tunnel *tunnel, struct endpoint *endpoint, struct error *err);

/* Once something has connected there, has ssh carry that to the machine's address. */
int tunnel_start(struct tunnel *tunnel, const struct machine *machine, struct error *err);

/* What ssh has said, on one line. It may be empty. */
char *tunnel_complaint(const struct tunnel *tunnel, struct arena *arena);

void tunnel_close(struct tunnel *tunnel);
