#include "controller/fleet/dialling.h"

#include <errno.h>
#include <string.h>

#include "controller/fleet/links.h"
#include "controller/fleet/ssh.h"
#include "proto/frames.h"

/* The name that a link has on the socket. It is new for each dial. */
struct route {
    char mark;
    unsigned char index[sizeof(uint32_t)], dial[sizeof(uint32_t)];
};

static struct route route_of(const struct links *links, size_t index)
{
    struct route route = {.mark = 'm'};

    memcpy(route.index, &(uint32_t){(uint32_t)index}, sizeof route.index);
    memcpy(route.dial, &links->list[index].dial.count, sizeof route.dial);
    return route;
}

/* The links have deadlines of their own, and a tunnel may have to wait for its turn. */
int dialling_open(struct dialling *dialling, const struct keypair *keys, struct error *err)
{
    *dialling = (struct dialling){zmq_ctx_new(), .own_key = keys->public_key};
    if (!dialling->context || !(dialling->socket = zmq_socket(dialling->context, ZMQ_ROUTER)) ||
        frames_configure(dialling->socket) ||
        frames_set_option(dialling->socket, ZMQ_HANDSHAKE_IVL, 0) ||
        !(dialling->monitor = frames_become_client(dialling->context, dialling->socket, keys)))
        return fail(err, "cannot set up ZeroMQ with CURVE: %s", zmq_strerror(errno));
    return 0;
}

void dialling_close(struct dialling *dialling)
{
    frames_close(dialling->context, (void *[]){dialling->socket, dialling->monitor}, 2);
}

int dial_resolve(struct links *links, size_t index, struct error *err)
{
    const struct machine *machine = links->list[index].machine;
    struct dial *dial = &links->list[index].dial;
    struct endpoint found[MAX_ENDPOINTS] = {0};
    struct address address;
    int count = 1;

    if (address_parse(machine->address, &address, err) ||
        (!machine->is_tunnelled && (count = address_resolve(&address, found, err)) < 0))
        return -1;
    dial->endpoints = arena_copy(&links->arena, found, (size_t)count * sizeof *found);
    dial->endpoint_count = count;
    return 0;
}

/* The link that has dialled an endpoint, or links->count. */
static size_t link_at(const struct links *links, const struct endpoint *endpoint)
{
    const size_t *place = map_find(&links->dialling.places, TUPLE(endpoint->text));
    const struct dial *dial = place ? &links->list[*place].dial : NULL;

    return dial && dial->dialled && !strcmp(dial->endpoints[dial->endpoint].text, endpoint->text)
               ? *place
               : links->count;
}

static int connect_link(struct links *links, size_t index, struct error *err)
{
    const struct machine *machine = links->list[index].machine;
    struct dial *dial = &links->list[index].dial;
    struct endpoint *endpoint = &dial->endpoints[dial->endpoint];
    struct route route;
    size_t twin;

    dial->count++;
    route = route_of(links, index);
    if (machine->is_tunnelled && tunnel_open(&dial->tunnel, endpoint, err))
        return -1;
    if ((twin = link_at(links, endpoint)) < links->count)
        return fail(err, "%s is the agent that is also registered as %s; remove one of the two",
                    machine->address, links->list[twin].machine->name);
    if (frames_connect(links->dialling.socket, endpoint, &machine->key, &route, sizeof route))
        return fail(err, "cannot connect to %s: %s", machine->address, zmq_strerror(errno));
    *MAP_ITEM(&links->dialling.places, size_t, TUPLE(endpoint->text), &links->arena) = index;
    dial->dialled = true;
    return 0;
}

void dial_begin(struct links *links, size_t index)
{
    struct link *link = &links->list[index];

    link->dial.endpoint = link->dial.first_choice;
    link->dial.addresses_tried = 0;
    (void)connect_link(links, index, &link->error);
}

void dial_send(struct links *links, size_t index, struct packed request)
{
    struct link *link = &links->list[index];
    struct route route = route_of(links, index);

    if (frames_send(links->dialling.socket, &route, sizeof route, request) && !link->error.text[0])
        error_set(&link->error, ERROR_FAILED, "cannot send to %s: %s", link->machine->address,
                  zmq_strerror(errno));
}

void dial_hang_up(struct links *links, size_t index)
{
    struct dial *dial = &links->list[index].dial;

    /* It fails if libzmq has given up on the connection already. */
    if (dial->dialled)
        (void)zmq_disconnect(links->dialling.socket, dial->endpoints[dial->endpoint].text);
    dial->dialled = dial->reached = false;
    tunnel_close(&dial->tunnel);
}

static void try_next_address(struct links *links, size_t index)
{
    struct link *link = &links->list[index];

    if (++link->dial.addresses_tried == link->dial.endpoint_count) {
        links_drop(links, index,
                   "nothing answers at %s; start iolab-agent there, with a --listen address that "
                   "this machine can reach",
                   link->machine->address);
        return;
    }
    dial_hang_up(links, index);
    link->dial.endpoint = (link->dial.endpoint + 1) % link->dial.endpoint_count;
    links_allow_greeting(links, index);
    (void)connect_link(links, index, &link->error);
}

/* Returns false if it has no tunnel, or its ssh has had nothing to say. */
static bool drop_for_tunnel(struct links *links, size_t index, const char *otherwise)
{
    const struct link *link = &links->list[index];
    struct arena arena = {0};
    const char *said = link->dial.tunnel.ssh ? tunnel_complaint(&link->dial.tunnel, &arena) : "";
    bool is_dropped = *said || (link->dial.tunnel.ssh && otherwise);

    if (strstr(said, "connect failed"))
        links_drop(links, index,
                   "ssh reaches %s, but nothing answers at %s there; deploy its agent again",
                   link->machine->ssh, link->machine->address);
    else if (is_dropped)
        links_drop(links, index,
                   "the tunnel to %s failed: %s; check that ssh can log in there with no password, "
                   "and may forward",
                   link->machine->ssh, *said ? said : otherwise);
    arena_free(&arena);
    return is_dropped;
}

/* An address that drops packets gives no event. */
void dial_give_up(struct links *links, size_t index)
{
    if (!links->list[index].dial.reached)
        try_next_address(links, index);
    else if (!drop_for_tunnel(links, index, "nothing came through in time"))
        links_drop(links, index,
                   "%s takes the connection but does not answer; it is frozen, or no agent",
                   links->list[index].machine->address);
}

void dialling_start_tunnels(struct links *links)
{
    size_t logging_in = 0;

    FOR_EACH (link, *links)
        logging_in += link->dial.tunnel.ssh && link->state == LINK_CONNECTING;
    for (size_t i = 0; i < links->count; i++) {
        struct link *link = &links->list[i];

        if (!link->dial.tunnel.is_open || !link->dial.reached || link->dial.tunnel.ssh)
            continue;
        links_allow_greeting(links, i);
        if (logging_in++ < SSH_AT_A_TIME)
            (void)tunnel_start(&link->dial.tunnel, link->machine, &link->error);
    }
}

/* A send succeeds whatever became of the handshake: only the monitor tells. */
static void on_event(struct links *links, size_t index, unsigned event)
{
    struct link *link = &links->list[index];
    const char *address = link->machine->address;
    bool has_failed = event == ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL ||
                      event == ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL ||
                      event == ZMQ_EVENT_CONNECT_RETRIED ||
                      (event == ZMQ_EVENT_DISCONNECTED && link->machine->is_tunnelled);

    if (event == ZMQ_EVENT_CONNECTED) {
        link->dial.reached = true;
    } else if (event == ZMQ_EVENT_HANDSHAKE_SUCCEEDED && link->state == LINK_CONNECTING) {
        link->dial.first_choice = link->dial.endpoint;
        links_greet(links, index);
    } else if (event == ZMQ_EVENT_HANDSHAKE_FAILED_AUTH) {
        links_drop(
            links, index,
            "the agent at %s does not allow this controller's key; restart it with --allow %s",
            address, key_format(&links->dialling.own_key).text);
    } else if (event == ZMQ_EVENT_DISCONNECTED && link->state != LINK_CONNECTING) {
        links_drop(links, index, "the connection to %s was lost; see that agent's log",
                   link->machine->is_tunnelled ? link->machine->ssh : address);
    } else if (event == ZMQ_EVENT_CONNECT_RETRIED && !link->dial.reached) {
        try_next_address(links, index);
    } else if (has_failed && !drop_for_tunnel(links, index, NULL)) {
        links_drop(links, index,
                   "the handshake with %s failed: its key is not the one registered, or it is no "
                   "agent; run the `iolab agents add` line that it printed",
                   address);
    }
}

bool dialling_read_event(struct links *links)
{
    struct endpoint endpoint;
    unsigned event = frames_take_event(links->dialling.monitor, &endpoint);
    size_t index = event ? link_at(links, &endpoint) : links->count;

    if (index < links->count)
        on_event(links, index, event);
    return event != 0;
}

bool dialling_read_message(struct links *links)
{
    zmq_msg_t frames[2];
    size_t count = frames_receive(links->dialling.socket, frames, 2);
    struct arena arena = {0};
    struct route route;
    uint32_t index;

    if (count == 2 && zmq_msg_size(&frames[0]) == sizeof route) {
        memcpy(&route, zmq_msg_data(&frames[0]), sizeof route);
        memcpy(&index, route.index, sizeof index);
        if (index < links->count && links->list[index].state != LINK_DOWN &&
            !memcmp(route.dial, &links->list[index].dial.count, sizeof route.dial))
            links_take_reply(links, index,
                             wire_unpack(&arena, &iolab__reply__descriptor,
                                         zmq_msg_data(&frames[1]), zmq_msg_size(&frames[1])),
                             &arena);
    }
    arena_free(&arena);
    frames_release(frames, 2);
    return count > 0;
}
