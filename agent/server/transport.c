#include "agent/server/transport.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "proto/frames.h"

static int listen_on(struct transport *transport, const struct address *address, struct error *err)
{
    struct endpoint endpoints[MAX_ENDPOINTS];

    if (address_resolve(address, endpoints, err) < 0)
        return -1;
    if (frames_bind(transport->socket, endpoints, &transport->port))
        return fail(err, "cannot listen on %s port %u: %s; choose another with --listen HOST:PORT",
                    address->host, address->port, zmq_strerror(errno));
    return 0;
}

static int open_sockets(struct transport *transport, const struct config *config,
                        const struct keypair *own)
{
    if (!(transport->context = zmq_ctx_new()) ||
        !(transport->socket = zmq_socket(transport->context, ZMQ_ROUTER)) ||
        frames_configure(transport->socket))
        return -1;
    if (transport->dials)
        return dialer_open(&transport->dialer, config, own, transport->context, transport->socket);
    if (admission_open(&transport->admission, transport->context, transport->socket, own))
        return -1;
    return frames_set_option(transport->socket, ZMQ_ROUTER_HANDOVER, 1);
}

int transport_open(struct transport *transport, const struct config *config,
                   const struct keypair *own, struct error *err)
{
    int status;

    *transport = (struct transport){
        .dials = config->dials,
        .admission = {.allowed = config->allowed, .allowed_count = config->allowed_count}};
    status = open_sockets(transport, config, own)
                 ? fail(err, "cannot set up ZeroMQ with CURVE: %s", zmq_strerror(errno))
                 : 0;
    transport->events = transport->dials ? transport->dialer.monitor : transport->admission.socket;
    if (!status && (transport->dials || !listen_on(transport, &config->address, err)))
        return 0;
    transport_close(transport);
    return -1;
}

void transport_close(struct transport *transport)
{
    frames_close(transport->context, (void *[]){transport->socket, transport->events}, 2);
}

int transport_attend(struct transport *transport, struct error *err)
{
    struct admission *admission = &transport->admission;

    if (transport->dials)
        return dialer_attend(&transport->dialer, err);
    if (admission_answer(admission) < 0)
        fprintf(stderr, "iolab-agent: refused %s, whose key %s is not in --allow\n",
                admission->refused_address, key_format(&admission->refused_key).text);
    return 0;
}

uint64_t transport_due(const struct transport *transport)
{
    return transport->dials ? transport->dialer.due : UINT64_MAX;
}

bool transport_is_done(const struct transport *transport)
{
    return transport->dials && transport->dialer.state == DIALER_DONE;
}

static bool identify(struct transport *transport, zmq_msg_t *frames, struct peer *peer)
{
    const struct key *dialled;

    peer->route_size = zmq_msg_size(&frames[0]);
    if (peer->route_size > sizeof peer->route)
        return false;
    memcpy(peer->route, zmq_msg_data(&frames[0]), peer->route_size);
    if (!transport->dials)
        return admission_identify(&frames[1], &peer->key);
    dialled = dialer_hear(&transport->dialer, peer->route, peer->route_size);
    if (dialled)
        peer->key = *dialled;
    return dialled != NULL;
}

bool transport_receive(struct transport *transport, struct peer *peer, Iolab__Request **request,
                       struct arena *arena)
{
    bool known = false;

    for (size_t count = 1; count && !known;) {
        zmq_msg_t frames[2];

        count = frames_receive(transport->socket, frames, 2);
        known = count >= 2 && identify(transport, frames, peer);
        *request = NULL;
        if (known && count == 2)
            *request = wire_unpack(arena, &iolab__request__descriptor, zmq_msg_data(&frames[1]),
                                   zmq_msg_size(&frames[1]));
        frames_release(frames, 2);
    }
    if (!transport->dials || !*request || !(*request)->hang_up)
        return known;
    dialer_hang_up(&transport->dialer);
    return false;
}

bool transport_send(const struct transport *transport, const struct peer *peer, struct packed reply)
{
    if (!frames_send(transport->socket, peer->route, peer->route_size, reply))
        return true;
    if (errno == EMSGSIZE)
        fprintf(stderr, "iolab-agent: a reply of %zu bytes is too large to send\n", reply.size);
    return false;
}
