#include "agent/server/listener.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "proto/frames.h"

static int configure(void *socket, const struct keypair *own, bool ipv6)
{
    return frames_configure(socket) || frames_set_option(socket, ZMQ_CURVE_SERVER, 1) ||
                   zmq_setsockopt(socket, ZMQ_CURVE_SECRETKEY, own->secret_key.bytes, KEY_BYTES) ||
                   zmq_setsockopt(socket, ZMQ_ZAP_DOMAIN, "iolab", strlen("iolab")) ||
                   frames_set_option(socket, ZMQ_ROUTER_HANDOVER, 1) ||
                   frames_set_option(socket, ZMQ_IPV6, ipv6)
               ? -1
               : 0;
}

static int listen_on(struct listener *listener, const struct address *address,
                     const struct keypair *own, struct error *err)
{
    struct endpoint endpoints[MAX_ENDPOINTS];
    char bound[256];
    size_t size = sizeof bound;

    if (address_resolve(address, endpoints, err) < 0)
        return -1;
    listener->context = zmq_ctx_new();
    if (!listener->context || admission_open(&listener->admission, listener->context) ||
        !(listener->socket = zmq_socket(listener->context, ZMQ_ROUTER)) ||
        configure(listener->socket, own, endpoints[0].ipv6))
        return fail(err, "cannot set up ZeroMQ with CURVE: %s", zmq_strerror(errno));
    if (zmq_bind(listener->socket, endpoints[0].text) ||
        zmq_getsockopt(listener->socket, ZMQ_LAST_ENDPOINT, bound, &size))
        return fail(err, "cannot listen on %s port %u: %s; choose another with --listen HOST:PORT",
                    address->host, address->port, zmq_strerror(errno));
    listener->port = (unsigned)strtoul(strrchr(bound, ':') + 1, NULL, 10);
    return 0;
}

int listener_open(struct listener *listener, const struct address *address,
                  const struct keypair *own, const struct key *allowed, size_t allowed_count,
                  struct error *err)
{
    *listener = (struct listener){.admission = {allowed, allowed_count, NULL}};
    if (!listen_on(listener, address, own, err))
        return 0;
    listener_close(listener);
    return -1;
}

void listener_close(struct listener *listener)
{
    frames_close(listener->context, (void *[]){listener->socket, listener->admission.socket}, 2);
}

static bool identify(const struct listener *listener, zmq_msg_t *frames, struct peer *peer)
{
    const char *user = zmq_msg_gets(&frames[1], "User-Id");
    struct error ignored;

    peer->route_size = zmq_msg_size(&frames[0]);
    if (!user || key_parse(user, &peer->key, &ignored) ||
        !admission_allows(&listener->admission, &peer->key) ||
        peer->route_size > sizeof peer->route)
        return false;
    memcpy(peer->route, zmq_msg_data(&frames[0]), peer->route_size);
    return true;
}

bool listener_receive(const struct listener *listener, struct peer *peer, Iolab__Request **request,
                      struct arena *arena)
{
    bool known = false;

    for (size_t count = 1; count && !known;) {
        zmq_msg_t frames[2];

        count = frames_receive(listener->socket, frames, 2);
        known = count >= 2 && identify(listener, frames, peer);
        *request = NULL;
        if (known && count == 2)
            *request = wire_unpack(arena, &iolab__request__descriptor, zmq_msg_data(&frames[1]),
                                   zmq_msg_size(&frames[1]));
        frames_release(frames, 2);
    }
    return known;
}

bool listener_send(const struct listener *listener, const struct peer *peer, struct packed reply)
{
    if (!frames_send(listener->socket, peer->route, peer->route_size, reply))
        return true;
    if (errno == EMSGSIZE)
        fprintf(stderr, "iolab-agent: a reply of %zu bytes is too large to send\n", reply.size);
    return false;
}
