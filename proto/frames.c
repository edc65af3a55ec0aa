#include "proto/frames.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "proto/bounds.h"

#define MONITOR "inproc://monitor"
#define CURVE_OVERHEAD 33 /* ZMQ_MAXMSGSIZE counts it */

int frames_set_option(void *socket, int option, int value)
{
    return zmq_setsockopt(socket, option, &value, sizeof value);
}

int frames_configure(void *socket)
{
    int64_t largest = MAX_MESSAGE_BYTES + CURVE_OVERHEAD;

    /* No ZMQ_HEARTBEAT_IVL: with a full queue and a departing peer, it aborts libzmq 4.3.4. */
    if (frames_set_option(socket, ZMQ_LINGER, 0) ||
        frames_set_option(socket, ZMQ_ROUTER_MANDATORY, 1) ||
        frames_set_option(socket, ZMQ_TCP_KEEPALIVE, 1) ||
        frames_set_option(socket, ZMQ_TCP_KEEPALIVE_IDLE, 60))
        return -1;
    return zmq_setsockopt(socket, ZMQ_MAXMSGSIZE, &largest, sizeof largest);
}

void *frames_become_client(void *context, void *socket, const struct keypair *own)
{
    void *monitor;

    if (zmq_setsockopt(socket, ZMQ_CURVE_PUBLICKEY, own->public_key.bytes, KEY_BYTES) ||
        zmq_setsockopt(socket, ZMQ_CURVE_SECRETKEY, own->secret_key.bytes, KEY_BYTES) ||
        zmq_socket_monitor(socket, MONITOR, ZMQ_EVENT_ALL) ||
        !(monitor = zmq_socket(context, ZMQ_PAIR)))
        return NULL;
    /* With a limit, a full one would block libzmq. */
    if (!frames_set_option(monitor, ZMQ_RCVHWM, 0) && !zmq_connect(monitor, MONITOR))
        return monitor;
    zmq_close(monitor);
    return NULL;
}

/* libzmq takes the options as they stand at each connect, so one socket serves every key. */
int frames_connect(void *socket, const struct endpoint *endpoint, const struct key *server,
                   const void *route, size_t route_size)
{
    if (zmq_setsockopt(socket, ZMQ_CURVE_SERVERKEY, server->bytes, KEY_BYTES) ||
        zmq_setsockopt(socket, ZMQ_CONNECT_ROUTING_ID, route, route_size) ||
        frames_set_option(socket, ZMQ_IPV6, endpoint->ipv6))
        return -1;
    return zmq_connect(socket, endpoint->text);
}

int frames_bind(void *socket, const struct endpoint *endpoint, unsigned *port)
{
    char bound[256];
    size_t size = sizeof bound;

    if (frames_set_option(socket, ZMQ_IPV6, endpoint->ipv6) || zmq_bind(socket, endpoint->text) ||
        zmq_getsockopt(socket, ZMQ_LAST_ENDPOINT, bound, &size))
        return -1;
    *port = (unsigned)strtoul(strrchr(bound, ':') + 1, NULL, 10);
    return 0;
}

unsigned frames_take_event(void *monitor, struct endpoint *endpoint)
{
    zmq_msg_t frames[2];
    uint16_t event = 0;

    if (frames_receive(monitor, frames, 2) == 2 && zmq_msg_size(&frames[0]) >= sizeof event) {
        memcpy(&event, zmq_msg_data(&frames[0]), sizeof event);
        snprintf(endpoint->text, sizeof endpoint->text, "%.*s", (int)zmq_msg_size(&frames[1]),
                 (const char *)zmq_msg_data(&frames[1]));
    }
    frames_release(frames, 2);
    return event;
}

static int send_frame(void *socket, const void *data, size_t size, int flags)
{
    while (zmq_send(socket, data, size, flags | ZMQ_DONTWAIT) < 0)
        if (errno != EINTR)
            return -1;
    return 0;
}

int frames_send(void *socket, const void *route, size_t route_size, struct packed message)
{
    if (message.size > MAX_MESSAGE_BYTES) {
        errno = EMSGSIZE; /* the peer would hang up without a word */
        return -1;
    }
    if (send_frame(socket, route, route_size, ZMQ_SNDMORE))
        return -1;
    return send_frame(socket, message.data, message.size, 0);
}

size_t frames_receive(void *socket, zmq_msg_t *frames, size_t most)
{
    size_t count = 0;
    zmq_msg_t surplus;

    zmq_msg_init(&surplus);
    for (size_t i = 0; i < most; i++)
        zmq_msg_init(&frames[i]);
    for (bool more = true; more;) {
        zmq_msg_t *frame = count < most ? &frames[count] : &surplus;

        if (zmq_msg_recv(frame, socket, ZMQ_DONTWAIT) < 0) {
            more = errno == EINTR;
        } else {
            more = zmq_msg_more(frame);
            count++;
        }
    }
    zmq_msg_close(&surplus);
    return count;
}

void frames_release(zmq_msg_t *frames, size_t count)
{
    for (size_t i = 0; i < count; i++)
        zmq_msg_close(&frames[i]);
}

void frames_close(void *context, void *const *sockets, size_t count)
{
    /* An event with nobody to take it would block libzmq's thread. */
    if (sockets[0])
        zmq_socket_monitor(sockets[0], NULL, 0);
    for (size_t i = 0; i < count; i++)
        if (sockets[i])
            zmq_close(sockets[i]);
    while (context && zmq_ctx_term(context) && errno == EINTR)
        continue;
}
