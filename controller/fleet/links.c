#include "controller/fleet/links.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/clock.h"
#include "proto/bounds.h"

#define ROUND_INTERVAL (100 * MILLISECOND)
#define GREETING_PATIENCE (3500 * MILLISECOND)
#define GREETING_PATIENCE_EACH (5 * MILLISECOND) /* handshakes cost the controller time too */
#define LOGIN_PATIENCE (20 * SECOND)
#define REDIAL_INTERVAL (500 * MILLISECOND)
#define REDIAL_INTERVAL_EACH (5 * MILLISECOND)
#define LOGIN_INTERVAL (5 * SECOND) /* a jump host may ban those who try more often */
#define PING_INTERVAL SECOND
#define MOST_UNANSWERED 7 /* in pings, so that a pause of our own is not held against it */
#define GUEST_SLOWNESS 8
#define FIRST_PROBES 4
#define MESSAGES_PER_PUMP 256

void links_allow_greeting(struct links *links, size_t index)
{
    struct link *link = &links->list[index];

    link->deadline = monotonic_ns() + GREETING_PATIENCE + links->count * GREETING_PATIENCE_EACH +
                     (link->machine->is_tunnelled ? LOGIN_PATIENCE
                      : link->machine->caller     ? LONGEST_REDIAL_PAUSE
                                                  : 0);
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
    link->deadline = monotonic_ns() + links->count * REDIAL_INTERVAL_EACH +
                     (link->machine->is_tunnelled ? LOGIN_INTERVAL : REDIAL_INTERVAL);
    if (link->machine->caller)
        caller_hang_up(link->machine->caller);
    else
        dial_hang_up(links, index);
    if (links->handler.changed)
        links->handler.changed(links->handler.context, index);
}

/* A listener hears of a connection's end only when it cannot send there. */
void links_send(struct links *links, size_t index, const Iolab__Request *request)
{
    struct link *link = &links->list[index];
    const struct caller *caller = link->machine->caller;
    struct packed packed = wire_pack(&request->base);

    if (link->state != LINK_DOWN && !caller)
        dial_send(links, index, packed);
    else if (link->state != LINK_DOWN && caller_send(caller, packed) && !link->error.text[0])
        error_set(&link->error, ERROR_FAILED, "its connection %s; see that agent's log",
                  errno == EHOSTUNREACH ? "was lost" : "takes no more");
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

void links_greet(struct links *links, size_t index)
{
    Iolab__Request request = IOLAB__REQUEST__INIT;
    Iolab__Hello hello = IOLAB__HELLO__INIT;

    links->list[index].state = LINK_GREETING;
    WIRE_SET(&hello, protocol, PROTOCOL_VERSION);
    hello.version = (char[]){IOLAB_VERSION};
    request.hello = &hello;
    links_send(links, index, &request);
}

static void come_up(struct links *links, size_t index)
{
    links->list[index].state = LINK_UP;
    links->list[index].next_ping = monotonic_ns() + links->ping_interval;
    if (links->handler.changed)
        links->handler.changed(links->handler.context, index);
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
        if (links->list[index].machine->is_local)
            come_up(links, index);
        else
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
    if (link->state == LINK_GREETING && link->clock.count < FIRST_PROBES)
        links_ping(links, index);
    else if (link->state == LINK_GREETING)
        come_up(links, index);
}

struct clock_estimate link_clock(const struct link *link, uint64_t now)
{
    return link->machine->is_local ? (struct clock_estimate){0} : clock_estimate(&link->clock, now);
}

void links_take_reply(struct links *links, size_t index, Iolab__Reply *reply, struct arena *arena)
{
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
        links->handler.reply(links->handler.context, index, reply, arena);
}

static void answer_if_calling(struct links *links, size_t index)
{
    struct link *link = &links->list[index];

    if (link->state == LINK_CONNECTING && link->machine->caller &&
        caller_answer(link->machine->caller)) {
        links_allow_greeting(links, index);
        links_greet(links, index);
    }
}

/*
 * A new call does not end a connection that is in use, or two copies of one agent would take turns
 * for ever. The ping finds out whether that is still there.
 */
static bool read_from_caller(struct links *links)
{
    struct arena arena = {0};
    struct caller *from = NULL;
    Iolab__Reply *reply;
    bool any = links->listener && listener_receive(links->listener, &from, &reply, &arena);

    if (from && from->link < links->count && links->list[from->link].machine->caller == from) {
        if (!reply || !reply->call)
            links_take_reply(links, from->link, reply, &arena);
        else if (from->route.size)
            links_ping(links, from->link);
        answer_if_calling(links, from->link);
    }
    arena_free(&arena);
    return any;
}

static void connect_anew(struct links *links, size_t index)
{
    struct link *link = &links->list[index];

    arena_free(&link->arena);
    link->welcome = NULL;
    link->clock = (struct remote_clock){0};
    link->error.text[0] = '\0';
    link->state = LINK_CONNECTING;
    link->unanswered = 0;
    links_allow_greeting(links, index);
    if (link->machine->caller)
        answer_if_calling(links, index);
    else
        dial_begin(links, index);
}

static void give_up(struct links *links, size_t index)
{
    struct link *link = &links->list[index];

    if (!link->machine->caller) {
        dial_give_up(links, index);
    } else if (link->state == LINK_GREETING) {
        links_drop(links, index, "it has dialled in, but does not answer; check that machine");
    } else {
        caller_explain_absence(link->machine->caller, &link->error);
        links_drop(links, index, "%s", link->error.text);
    }
}

static void watch(struct links *links, size_t index, uint64_t now)
{
    struct link *link = &links->list[index];

    if (link->state == LINK_DOWN) {
        if ((link->redial ? link->redial == REDIAL_ALWAYS : links->redials) && link->is_possible &&
            now > link->deadline)
            connect_anew(links, index);
    } else if (link->error.text[0]) {
        links_drop(links, index, "%s", link->error.text);
    } else if (link->state != LINK_UP) {
        if (now > link->deadline)
            give_up(links, index);
    } else if (now >= link->next_ping) {
        link->next_ping = now + links->ping_interval;
        if (link->unanswered++ == link->most_unanswered)
            links_drop(
                links, index, "%s has not answered for %u s; check that machine, and the network",
                link->machine->caller || link->machine->is_tunnelled ? "it"
                                                                     : link->machine->address,
                (unsigned)(link->most_unanswered * links->ping_interval / SECOND));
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

static void await_anything(const struct links *links, int fd)
{
    zmq_pollitem_t items[5] = {{.socket = links->dialling.socket},
                               {.socket = links->dialling.monitor}};
    int count = 2;

    if (links->listener) {
        items[count++].socket = links->listener->socket;
        items[count++].socket = links->listener->admission.socket;
    }
    if (fd >= 0)
        items[count++].fd = fd;
    for (int i = 0; i < count; i++)
        items[i].events = ZMQ_POLLIN;
    /* It fails only when interrupted, and then the caller has something to look at. */
    (void)zmq_poll(items, count, milliseconds_until(links->next_round));
}

void links_pump(struct links *links, int fd)
{
    size_t messages = 0;
    uint64_t now;

    await_anything(links, fd);
    while (messages < MESSAGES_PER_PUMP && dialling_read_message(links))
        messages++;
    /* Messages first: what an agent sent before it went away still counts. */
    while (messages < MESSAGES_PER_PUMP && dialling_read_event(links))
        continue;
    for (messages = 0; messages < MESSAGES_PER_PUMP && read_from_caller(links);)
        messages++;
    now = monotonic_ns();
    if (now < links->next_round)
        return;
    if (now > links->next_round + ROUND_INTERVAL)
        excuse_own_pause(links, now - links->next_round);
    links->next_round = now + ROUND_INTERVAL;
    dialling_start_tunnels(links);
    for (size_t i = 0; i < links->count; i++)
        watch(links, i, now);
}

/* An error here is left for the first pump to report. */
static void begin_link(struct links *links, size_t index)
{
    struct link *link = &links->list[index];
    struct caller *caller = link->machine->caller;

    link->most_unanswered = MOST_UNANSWERED * (link->machine->keeper ? GUEST_SLOWNESS : 1);
    if (caller && caller->trouble) {
        link->error = *caller->trouble;
        return;
    }
    if (caller) {
        caller->link = index;
        links->listener = caller->listener;
    }
    link->is_possible = caller || !dial_resolve(links, index, &link->error);
    if (link->is_possible)
        connect_anew(links, index);
}

int links_open(struct links *links, const struct machines *machines, const struct keypair *keys,
               struct link_handler handler, struct error *err)
{
    *links = (struct links){.ping_interval = PING_INTERVAL, .handler = handler};
    if (dialling_open(&links->dialling, keys, err)) {
        links_close(links);
        return -1;
    }
    links->count = machines->count;
    links->list = arena_calloc(&links->arena, links->count, sizeof *links->list);
    for (size_t i = 0; i < links->count; i++) {
        links->list[i].machine = &machines->list[i];
        begin_link(links, i);
    }
    for (size_t i = 0; i < links->count; i++)
        links_allow_greeting(links, i);
    links->next_round = monotonic_ns();
    return 0;
}

int links_greet_all(struct links *links, struct machines *machines, const struct keypair *keys,
                    struct error *err)
{
    struct listener *listener = xcalloc(1, sizeof *listener);
    int status;

    (void)listener_open(listener, (struct listener_setup){keys, .machines = machines}, err);
    status = links_open(links, machines, keys, (struct link_handler){0}, err);
    links->own_listener = listener;
    for (size_t i = 0; i < links->count; i++)
        while (links->list[i].state != LINK_UP && links->list[i].state != LINK_DOWN)
            links_pump(links, -1);
    if (status)
        links_close(links);
    return status;
}

void links_close(struct links *links)
{
    dialling_close(&links->dialling);
    FOR_EACH (link, *links) {
        tunnel_close(&link->dial.tunnel);
        arena_free(&link->arena);
    }
    if (links->own_listener)
        listener_close(links->own_listener);
    free(links->own_listener);
    arena_free(&links->arena);
    *links = (struct links){0};
}
