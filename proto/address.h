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

/* As address_parse takes it. */
struct address_text {
    char text[sizeof "[]:65535" + 256];
};

struct address_text address_format(const char *host, unsigned port);

/* Whether it stands for every address of the machine. */
bool address_is_wildcard(const struct address *address);

/* Whether its machine says that nothing listens there. It may wait a second for each address. */
bool address_is_refused(const struct address *address);

/*
 * Fills up to MAX_ENDPOINTS, IPv4 first, and returns how many. Names are resolved here because
 * libzmq would block its I/O thread on them, and report no failure.
 */
int address_resolve(const struct address *address, struct endpoint *endpoints, struct error *err);
