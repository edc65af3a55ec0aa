#include "controller/fleet/links.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "proto/bounds.h"
#include "proto/frames.h"

#define MONITOR "inproc://monitor"
#define ROUND_INTERVAL (100 * MILLISECOND)
#define GREETING_PATIENCE (3500 * MILLISECOND)
#define GREETING_PATIENCE_EACH (5 * MILLISECOND) /* handshakes cost the controller time too */
#define REDIAL_INTERVAL (500 * MILLISECOND)
#define REDIAL_INTERVAL_EACH (5 * MILLISECOND)
#define PING_INTERVAL SECOND
#define MOST_UNANSWERED 7 /* in pings, so that a pause of our own is not held against it */
#define GUEST_SLOWNESS 8
#define FIRST_PROBES 4
#define MESSAGES_PER_PUMP 256

/* The name that a link has on the socket. It is new for each dial: libzmq aborts on a repeat. */
struct route {
    char mark; /* libzmq keeps names that start with 0 for itself */
    unsigned char index[sizeof(uint32_t)], dial[sizeof(uint32_t)];
};

static struct route route_of(const struct links *links, size_t index)
{
    struct route route = {.mark = 'm'};

    memcpy(route.index, &(uint32_t){(uint32_t)index}, sizeof route.index);
    memcpy(route.dial, &links->list[index].dials, sizeof route.dial);
    return route;
}

static uint64_t greeting_deadline(const struct links *links)
{
    return monotonic_ns() + GREETING_PATIENCE + links->count * GREETING_PATIENCE_EACH;
}

static void hang_up(struct links *links, struct link *link)
{
    /* It fails if libzmq has given up on the connection already. */
    if (link->dialled)
        (void)zmq_disconnect(links->socket, link->endpoints[link->endpoint].text);
    link->dialled = link->reached = false;
}

void links_drop(struct links *links, size_t index, const char *format, ...)
{
    struct link *link = &links->list[index];
    char reason[sizeof link->error.text];
    va_list arguments;

    if (link->state == LINK_DOWN)
        return;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    error_set(&link->error, ERROR_FAILED, "%s", reason);
    link->state = LINK_DOWN;
    link->deadline = monotonic_ns() + REDIAL_INTERVAL + links->count * REDIAL_INTERVAL_EACH;
    hang_up(links, link);
    if (links->handler.changed)
        links->handler.changed(links->handler.context, index);
}

void links_send(struct links *links, size_t index, const Iolab__Request *request)
{
    struct link *link = &links->list[index];
    struct route route = route_of(links, index);
    struct packed packed = wire_pack(&request->base);

    if (link->state != LINK_DOWN && frames_send(links->socket, &route, sizeof route, packed) &&
        !link->error.text[0])
        error_set(&link->error, ERROR_FAILED, "cannot send to %s: %s", link->machine->address,
                  zmq_strerror(errno));
    free(packed.data);
}

void links_ping(struct links *links, size_t index)
{
    Iolab__Request request = IOLAB__REQUEST__INIT;
    Iolab__Ping ping = IOLAB__PING__INIT;

    WIRE_SET(&ping, token, monotonic_ns());
    request.ping = &ping;
    links_send(links, index, &request);
}

static void greet(struct links *links, size_t index)
{
    Iolab__Request request = IOLAB__REQUEST__INIT;
    Iolab__Hello hello = IOLAB__HELLO__INIT;

    links->list[index].state = LINK_GREETING;
    links->list[index].first_choice = links->list[index].endpoint;
    WIRE_SET(&hello, protocol, PROTOCOL_VERSION);
    hello.version = (char[]){IOLAB_VERSION};
    request.hello = &hello;
    links_send(links, index, &request);
}

/* The link that has dialled an endpoint, or links->count. */
static size_t link_at(const struct links *links, const char *endpoint, size_t length)
{
    size_t index = 0;

    for (; index < links->count; index++) {
        const struct link *link = &links->list[index];
        const char *own = link->endpoints[link->endpoint].text;

        if (link->dialled && strlen(own) == length && !memcmp(own, endpoint, length))
            break;
    }
    return index;
}

/* libzmq takes the options as they stand at each connect, so one socket serves every key. */
static int dial(struct links *links, size_t index, struct error *err)
{
    struct link *link = &links->list[index];
    const struct endpoint *endpoint = &link->endpoints[link->endpoint];
    size_t twin = link_at(links, endpoint->text, strlen(endpoint->text));
    struct route route;

    link->dials++;
    route = route_of(links, index);
    if (twin < links->count)
        return fail(err, "%s is the agent that is also registered as %s; remove one of the two",
                    link->machine->address, links->list[twin].machine->name);
    if (zmq_setsockopt(links->socket, ZMQ_CURVE_SERVERKEY, link->machine->key.bytes, KEY_BYTES) ||
        zmq_setsockopt(links->socket, ZMQ_CONNECT_ROUTING_ID, &route, sizeof route) ||
        frames_set_option(links->socket, ZMQ_IPV6, endpoint->ipv6) ||
        zmq_connect(links->socket, endpoint->text))
        return fail(err, "cannot connect to %s: %s", link->machine->address, zmq_strerror(errno));
    link->dialled = true;
    return 0;
}

static void drop_unreachable(struct links *links, size_t index)
{
    links_drop(links, index,
               "nothing answers at %s; start iolab-agent there, with a --listen address that this "
               "machine can reach",
               links->list[index].machine->address);
}

static void try_next_address(struct links *links, size_t index)
{
    struct link *link = &links->list[index];

    if (++link->addresses_tried == link->endpoint_count) {
        drop_unreachable(links, index);
        return;
    }
    hang_up(links, link);
    link->endpoint = (link->endpoint + 1) % link->endpoint_count;
    link->deadline = greeting_deadline(links);
    (void)dial(links, index, &link->error);
}

/* A send succeeds whatever became of the handshake: only the monitor tells. */
static void on_event(struct links *links, size_t index, unsigned event)
{
    struct link *link = &links->list[index];
    const char *address = link->machine->address;

    if (event == ZMQ_EVENT_CONNECTED)
        link->reached = true;
    else if (event == ZMQ_EVENT_HANDSHAKE_SUCCEEDED && link->state == LINK_CONNECTING)
        greet(links, index);
    else if (event == ZMQ_EVENT_HANDSHAKE_FAILED_AUTH)
        links_drop(
            links, index,
            "the agent at %s does not allow this controller's key; restart it with --allow %s",
            address, key_format(&links->own_key).text);
    else if (event == ZMQ_EVENT_DISCONNECTED && link->state != LINK_CONNECTING)
        links_drop(links, index, "the connection to %s was lost; see that agent's log", address);
    else if (event == ZMQ_EVENT_CONNECT_RETRIED && !link->reached)
        try_next_address(links, index);
    else if (event == ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL ||
             event == ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL || event == ZMQ_EVENT_CONNECT_RETRIED)
        links_drop(links, index,
                   "the handshake with %s failed: its key is not the one registered, or it is no "
                   "agent; run the `iolab agents add` line that it printed",
                   address);
}

static bool read_event(struct links *links)
{
    zmq_msg_t frames[2];
    size_t count = frames_receive(links->monitor, frames, 2), index = links->count;
    uint16_t event = 0;

    if (count == 2 && zmq_msg_size(&frames[0]) >= sizeof event) {
        memcpy(&event, zmq_msg_data(&frames[0]), sizeof event);
        index = link_at(links, zmq_msg_data(&frames[1]), zmq_msg_size(&frames[1]));
    }
    frames_release(frames, 2);
    if (index < links->count)
        on_event(links, index, event);
    return count > 0;
}

static void on_welcome(struct links *links, size_t index, const Iolab__Welcome *welcome)
{
    if (welcome->protocol != PROTOCOL_VERSION) {
        links_drop(links, index,
                   "its agent, version %s, speaks protocol %u, and this is %d; upgrade the older",
                   welcome->version ? welcome->version : "unknown", welcome->protocol,
                   PROTOCOL_VERSION);
    } else if (!links->list[index].welcome) {
        links->list[index].welcome = wire_clone(&links->list[index].arena, &welcome->base);
        links_ping(links, index);
    }
}

static void on_pong(struct links *links, size_t index, const Iolab__Pong *pong)
{
    struct link *link = &links->list[index];
    uint64_t now = monotonic_ns();

    if (pong->token > now || !link->welcome)
        return;
    link->answered = pong->token;
    clock_add(&link->clock, (struct clock_probe){pong->token, now, pong->monotonic});
    if (link->state == LINK_GREETING && link->clock.count < FIRST_PROBES) {
        links_ping(links, index);
    } else if (link->state == LINK_GREETING) {
        link->state = LINK_UP;
        link->next_ping = now + PING_INTERVAL;
        if (links->handler.changed)
            links->handler.changed(links->handler.context, index);
    }
}

static void on_message(struct links *links, size_t index, zmq_msg_t *frame)
{
    struct arena arena = {0};
    Iolab__Reply *reply =
        wire_unpack(&arena, &iolab__reply__descriptor, zmq_msg_data(frame), zmq_msg_size(frame));

    links->list[index].unanswered = 0;
    if (reply)
        wire_scrub(&reply->base);
    if (!reply)
        links_drop(links, index, "it sent something that is not an iolab message; upgrade it");
    else if (reply->welcome)
        on_welcome(links, index, reply->welcome);
    else if (reply->pong)
        on_pong(links, index, reply->pong);
    else if (links->list[index].state == LINK_UP && links->handler.reply)
        links->handler.reply(links->handler.context, index, reply, &arena);
    arena_free(&arena);
}

static bool read_message(struct links *links)
{
    zmq_msg_t frames[2];
    size_t count = frames_receive(links->socket, frames, 2);
    struct route route;
    uint32_t index;

    if (count == 2 && zmq_msg_size(&frames[0]) == sizeof route) {
        memcpy(&route, zmq_msg_data(&frames[0]), sizeof route);
        memcpy(&index, route.index, sizeof index);
        if (index < links->count && links->list[index].state != LINK_DOWN &&
            !memcmp(route.dial, &links->list[index].dials, sizeof route.dial))
            on_message(links, index, &frames[1]);
    }
    frames_release(frames, 2);
    return count > 0;
}

/* It keeps the addresses that it had: a slow name server would hold up every other link. */
static void redial(struct links *links, size_t index)
{
    struct link *link = &links->list[index];

    arena_free(&link->arena);
    link->welcome = NULL;
    link->clock = (struct remote_clock){0};
    link->error.text[0] = '\0';
    link->state = LINK_CONNECTING;
    link->endpoint = link->first_choice;
    link->addresses_tried = 0;
    link->unanswered = 0;
    link->deadline = greeting_deadline(links);
    (void)dial(links, index, &link->error);
}

static void watch(struct links *links, size_t index, uint64_t now)
{
    struct link *link = &links->list[index];
    const char *address = link->machine->address;

    if (link->state == LINK_DOWN) {
        if ((link->redial ? link->redial == REDIAL_ALWAYS : links->redials) &&
            link->endpoint_count > 0 && now > link->deadline)
            redial(links, index);
    } else if (link->error.text[0]) {
        links_drop(links, index, "%s", link->error.text);
    } else if (link->state != LINK_UP) {
        if (now > link->deadline && !link->reached)
            try_next_address(links, index); /* one that drops packets gives no event */
        else if (now > link->deadline)
            links_drop(links, index,
                       "%s takes the connection but does not answer; it is frozen, or no agent",
                       address);
    } else if (now >= link->next_ping) {
        link->next_ping = now + PING_INTERVAL;
        if (link->unanswered++ == link->most_unanswered)
            links_drop(links, index,
                       "%s has not answered for %u s; check that machine, and the network", address,
                       link->most_unanswered);
        else
            links_ping(links, index);
    }
}

/* A greeting takes several turns of ours, so a pause of our own is not held against the agent. */
static void excuse_own_pause(struct links *links, uint64_t pause)
{
    for (struct link *link = links->list; link < links->list + links->count; link++)
        if (link->state == LINK_CONNECTING || link->state == LINK_GREETING)
            link->deadline += pause;
}

void links_pump(struct links *links, int fd)
{
    zmq_pollitem_t items[] = {
        {.socket = links->socket, .events = ZMQ_POLLIN},
        {.socket = links->monitor, .events = ZMQ_POLLIN},
        {.fd = fd, .events = ZMQ_POLLIN},
    };
    size_t messages = 0;
    uint64_t now;

    /* It fails only when interrupted, and then the caller has something to look at. */
    (void)zmq_poll(items, fd < 0 ? 2 : 3, milliseconds_until(links->next_round));
    while (messages < MESSAGES_PER_PUMP && read_message(links))
        messages++;
    /* Messages first: what an agent sent before it went away still counts. */
    while (messages < MESSAGES_PER_PUMP && read_event(links))
        continue;
    now = monotonic_ns();
    if (now < links->next_round)
        return;
    if (now > links->next_round + ROUND_INTERVAL)
        excuse_own_pause(links, now - links->next_round);
    links->next_round = now + ROUND_INTERVAL;
    for (size_t i = 0; i < links->count; i++)
        watch(links, i, now);
}

static int open_sockets(struct links *links, const struct keypair *keys, struct error *err)
{
    links->context = zmq_ctx_new();
    if (!links->context || !(links->socket = zmq_socket(links->context, ZMQ_ROUTER)) ||
        frames_configure(links->socket) ||
        zmq_setsockopt(links->socket, ZMQ_CURVE_PUBLICKEY, keys->public_key.bytes, KEY_BYTES) ||
        zmq_setsockopt(links->socket, ZMQ_CURVE_SECRETKEY, keys->secret_key.bytes, KEY_BYTES) ||
        zmq_socket_monitor(links->socket, MONITOR, ZMQ_EVENT_ALL) ||
        !(links->monitor = zmq_socket(links->context, ZMQ_PAIR)) ||
        frames_set_option(links->monitor, ZMQ_RCVHWM, 0) || /* or a full one blocks libzmq */
        zmq_connect(links->monitor, MONITOR))
        return fail(err, "cannot set up ZeroMQ with CURVE: %s", zmq_strerror(errno));
    return 0;
}

int links_open(struct links *links, const struct machines *machines, const struct keypair *keys,
               struct link_handler handler, struct error *err)
{
    *links = (struct links){.handler = handler, .own_key = keys->public_key};
    if (open_sockets(links, keys, err)) {
        links_close(links);
        return -1;
    }
    links->list = arena_calloc(&links->arena, machines->count, sizeof *links->list);
    while (links->count < machines->count) {
        struct link *link = &links->list[links->count];
        struct address address;

        /* An error here is left for the first pump to report. */
        link->machine = &machines->list[links->count++];
        link->most_unanswered = MOST_UNANSWERED * (link->machine->keeper ? GUEST_SLOWNESS : 1);
        if (!address_parse(link->machine->address, &address, &link->error) &&
            (link->endpoint_count = address_resolve(&address, link->endpoints, &link->error)) > 0)
            (void)dial(links, links->count - 1, &link->error);
    }
    for (size_t i = 0; i < links->count; i++)
        links->list[i].deadline = greeting_deadline(links);
    links->next_round = monotonic_ns();
    return 0;
}

int links_greet_all(struct links *links, const struct machines *machines,
                    const struct keypair *keys, struct error *err)
{
    if (links_open(links, machines, keys, (struct link_handler){0}, err))
        return -1;
    for (size_t i = 0; i < links->count; i++)
        while (links->list[i].state != LINK_UP && links->list[i].state != LINK_DOWN)
            links_pump(links, -1);
    return 0;
}

void links_close(struct links *links)
{
    /* Stopped first, since an event with nobody to take it would block libzmq's thread. */
    if (links->monitor)
        zmq_socket_monitor(links->socket, NULL, 0);
    frames_close(links->context, (void *[]){links->socket, links->monitor}, 2);
    for (size_t i = 0; i < links->count; i++)
        arena_free(&links->list[i].arena);
    arena_free(&links->arena);
    *links = (struct links){0};
}
