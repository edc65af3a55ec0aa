/* HOST:PORT as people write it, turned into ZeroMQ endpoints. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "common/error.h"

#define MAX_ENDPOINTS 8

struct address {
    char host[256];
    unsigned port;
};

struct endpoint {
    char text[96]; /* numeric, as in tcp://[::1]:7465 */
    bool ipv6;
};

/* Takes HOST:PORT, [IPV6]:PORT, or a host alone for the default port. */
int address_parse(const char *text, struct address *address, struct error *err);

/*
 * Fills up to MAX_ENDPOINTS, IPv4 first, and returns how many. Names are resolved here because
 * libzmq would block its I/O thread on them, and report no failure.
 */
int address_resolve(const struct address *address, struct endpoint *endpoints, struct error *err);
