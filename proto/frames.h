/*
 * Messages on ZeroMQ sockets. Both ends are ROUTERs, and a message is one frame after the route.
 * What fails returns -1 with errno.
 */
#pragma once

#include <zmq.h>

#include "proto/address.h"
#include "proto/keys.h"
#include "proto/wire.h"

int frames_set_option(void *socket, int option, int value);

/*
 * Changes the defaults under which a socket would hang on closing, drop a message silently, or
 * accept one of any size.
 */
int frames_configure(void *socket);

/* Makes it a CURVE client, and returns a socket on which its events arrive; or NULL. */
void *frames_become_client(void *context, void *socket, const struct keypair *own);

/* libzmq aborts if a route is ever used twice on one socket, and keeps those that start with 0. */
int frames_connect(void *socket, const struct endpoint *endpoint, const struct key *server,
                   const void *route, size_t route_size);

/* Gives the port that it got. */
int frames_bind(void *socket, const struct endpoint *endpoint, unsigned *port);

/* Takes one waiting event, as a ZMQ_EVENT_ and where it happened. Returns 0 if there is none. */
unsigned frames_take_event(void *monitor, struct endpoint *endpoint);

/* Queues a message for one peer, without waiting. */
int frames_send(void *socket, const void *route, size_t route_size, struct packed message);

/*
 * Takes one waiting message, keeps its first `most` frames, and returns how many it had: 0 if none
 * was waiting. In every case, all `most` must be released.
 */
size_t frames_receive(void *socket, zmq_msg_t *frames, size_t most);
void frames_release(zmq_msg_t *frames, size_t count);

/* Closes the sockets, of which the first may be monitored, and the context. Any may be NULL. */
void frames_close(void *context, void *const *sockets, size_t count);
