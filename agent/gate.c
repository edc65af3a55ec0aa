#include "agent/gate.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "proto/frames.h"

/* The frames of a ZAP request. */
enum {
    ZAP_VERSION,
    ZAP_SEQUENCE,
    ZAP_DOMAIN,
    ZAP_ADDRESS,
    ZAP_ROUTE,
    ZAP_MECHANISM,
    ZAP_KEY,
    ZAP_FRAMES,
};

static bool is_allowed(const struct gate *gate, const struct key *key)
{
    for (size_t i = 0; i < gate->allowed_count; i++)
        if (key_equal(&gate->allowed[i], key))
            return true;
    return false;
}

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

static int listen_on(struct gate *gate, const struct address *address, const struct keypair *own,
                     struct error *err)
{
    struct endpoint endpoints[MAX_ENDPOINTS];
    char bound[256];
    size_t size = sizeof bound;

    if (address_resolve(address, endpoints, err) < 0)
        return -1;
    gate->context = zmq_ctx_new();
    /* Without a handler already bound, a CURVE server admits every key. */
    if (!gate->context || !(gate->doorman = zmq_socket(gate->context, ZMQ_REP)) ||
        frames_set_option(gate->doorman, ZMQ_LINGER, 0) ||
        zmq_bind(gate->doorman, "inproc://zeromq.zap.01") ||
        !(gate->socket = zmq_socket(gate->context, ZMQ_ROUTER)) ||
        configure(gate->socket, own, endpoints[0].ipv6))
        return fail(err, "cannot set up ZeroMQ with CURVE: %s", zmq_strerror(errno));
    if (zmq_bind(gate->socket, endpoints[0].text) ||
        zmq_getsockopt(gate->socket, ZMQ_LAST_ENDPOINT, bound, &size))
        return fail(err, "cannot listen on %s port %u: %s; choose another with --listen HOST:PORT",
                    address->host, address->port, zmq_strerror(errno));
    gate->port = (unsigned)strtoul(strrchr(bound, ':') + 1, NULL, 10);
    return 0;
}

int gate_open(struct gate *gate, const struct address *address, const struct keypair *own,
              const struct key *allowed, size_t allowed_count, struct error *err)
{
    *gate = (struct gate){.allowed = allowed, .allowed_count = allowed_count};
    if (!listen_on(gate, address, own, err))
        return 0;
    gate_close(gate);
    return -1;
}

void gate_close(struct gate *gate)
{
    frames_close(gate->context, (void *[]){gate->socket, gate->doorman}, 2);
}

static void send_text(void *socket, const char *text, int flags)
{
    zmq_send(socket, text, strlen(text), flags); /* if it fails, the handshake times out */
}

void gate_answer_doorman(const struct gate *gate)
{
    zmq_msg_t frames[ZAP_FRAMES];
    size_t count = frames_receive(gate->doorman, frames, ZAP_FRAMES);
    struct key key = {0};
    bool admitted = false;

    if (count == ZAP_FRAMES && zmq_msg_size(&frames[ZAP_KEY]) == KEY_BYTES) {
        memcpy(key.bytes, zmq_msg_data(&frames[ZAP_KEY]), KEY_BYTES);
        admitted = is_allowed(gate, &key);
        if (!admitted)
            fprintf(stderr, "iolab-agent: refused %.*s, whose key %s is not in --allow\n",
                    (int)zmq_msg_size(&frames[ZAP_ADDRESS]),
                    (const char *)zmq_msg_data(&frames[ZAP_ADDRESS]), key_format(&key).text);
    }
    if (count) {
        send_text(gate->doorman, "1.0", ZMQ_SNDMORE);
        zmq_msg_send(&frames[ZAP_SEQUENCE], gate->doorman, ZMQ_SNDMORE);
        send_text(gate->doorman, admitted ? "200" : "400", ZMQ_SNDMORE);
        send_text(gate->doorman, admitted ? "OK" : "key not allowed", ZMQ_SNDMORE);
        send_text(gate->doorman, admitted ? key_format(&key).text : "", ZMQ_SNDMORE);
        send_text(gate->doorman, "", 0);
    }
    frames_release(frames, ZAP_FRAMES);
}

static bool identify(const struct gate *gate, zmq_msg_t *frames, struct peer *peer)
{
    const char *user = zmq_msg_gets(&frames[1], "User-Id");
    struct error ignored;

    peer->route_size = zmq_msg_size(&frames[0]);
    if (!user || key_parse(user, &peer->key, &ignored) || !is_allowed(gate, &peer->key) ||
        peer->route_size > sizeof peer->route)
        return false;
    memcpy(peer->route, zmq_msg_data(&frames[0]), peer->route_size);
    return true;
}

bool gate_receive(const struct gate *gate, struct peer *peer, Iolab__Request **request,
                  struct arena *arena)
{
    bool known = false;

    for (size_t count = 1; count && !known;) {
        zmq_msg_t frames[2];

        count = frames_receive(gate->socket, frames, 2);
        known = count >= 2 && identify(gate, frames, peer);
        *request = NULL;
        if (known && count == 2)
            *request = wire_unpack(arena, &iolab__request__descriptor, zmq_msg_data(&frames[1]),
                                   zmq_msg_size(&frames[1]));
        frames_release(frames, 2);
    }
    return known;
}

bool gate_send(const struct gate *gate, const struct peer *peer, struct packed reply)
{
    if (!frames_send(gate->socket, peer->route, peer->route_size, reply))
        return true;
    if (errno == EMSGSIZE)
        fprintf(stderr, "iolab-agent: a reply of %zu bytes is too large to send\n", reply.size);
    return false;
}
