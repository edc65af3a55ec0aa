#include "controller/fleet/listener.h"

#include <errno.h>
#include <sodium.h>
#include <string.h>

#include "proto/frames.h"

#define BACKLOG 4096 /* a launcher starts all its agents at once */
#define LONGEST_ROUTE 255

static struct tuple name_of_route(struct packed route, char *room)
{
    return TUPLE(sodium_bin2hex(room, 2 * LONGEST_ROUTE + 1, route.data, route.size));
}

#define ROUTE_NAME(route) name_of_route(route, (char[2 * LONGEST_ROUTE + 1]){0})
#define CALLER_NAME(key, has_token) TUPLE(key_format(key).text, (has_token) ? "token" : "")

static bool same_route(struct packed a, struct packed b)
{
    return a.size == b.size && a.size && !memcmp(a.data, b.data, a.size);
}

static struct caller *add_caller(struct listener *listener, const struct key *key, bool has_token)
{
    struct caller *caller =
        MAP_ITEM(&listener->callers, struct caller, CALLER_NAME(key, has_token), &listener->arena);

    *caller = (struct caller){listener, *key, .has_token = has_token};
    return caller;
}

static int open_sockets(struct listener *listener, struct listener_setup setup, struct error *err)
{
    struct key *allowed =
        arena_calloc(&listener->arena, setup.machines->count + 1, sizeof *allowed);

    listener->admission.allowed = allowed;
    FOR_EACH (machine, *setup.machines)
        if (machine->dials_in)
            allowed[listener->admission.allowed_count++] = machine->key;
    if (setup.with_token && keypair_make(&listener->token, err))
        return -1;
    if (setup.with_token)
        allowed[listener->admission.allowed_count++] = listener->token.public_key;
    if (!(listener->context = zmq_ctx_new()) ||
        !(listener->socket = zmq_socket(listener->context, ZMQ_ROUTER)) ||
        frames_configure(listener->socket) ||
        frames_set_option(listener->socket, ZMQ_BACKLOG, BACKLOG) ||
        admission_open(&listener->admission, listener->context, listener->socket, setup.keys))
        return fail(err, "cannot set up ZeroMQ with CURVE: %s", zmq_strerror(errno));
    return 0;
}

static int bind_to(struct listener *listener, const char *text, const struct address *address,
                   struct error *err)
{
    struct endpoint endpoints[MAX_ENDPOINTS];

    if (address_resolve(address, endpoints, err) < 0)
        return -1;
    if (!frames_bind(listener->socket, endpoints, &listener->port))
        return 0;
    if (errno == EADDRINUSE)
        return busy(err, "another process, perhaps another run, is listening at %s", text);
    return fail(err, "cannot listen at %s: %s; give --listen an address of this machine", text,
                zmq_strerror(errno));
}

/* Returns its trouble, or NULL. A port that is bound at every address serves all who name it. */
static const struct error *listen_at(struct listener *listener, const char *text, struct map *tried)
{
    struct error *trouble = map_find(tried, TUPLE(text)), err;
    struct address address;

    if (address_parse(text, &address, &err))
        return arena_copy(&listener->arena, &err, sizeof err);
    trouble = trouble ? trouble : map_find(tried, TUPLE(address_format("::", address.port).text));
    trouble =
        trouble ? trouble : map_find(tried, TUPLE(address_format("0.0.0.0", address.port).text));
    if (!trouble) {
        trouble = MAP_ITEM(tried, struct error, TUPLE(text), &listener->arena);
        (void)bind_to(listener, text, &address, trouble);
    }
    return trouble->text[0] ? trouble : NULL;
}

static const struct error *listen_for_all(struct listener *listener, struct listener_setup setup)
{
    static const char *const widest_first[] = {"[::]:", "0.0.0.0:", ""};
    struct map tried = {0};
    const struct error *trouble = setup.address ? listen_at(listener, setup.address, &tried) : NULL;

    for (size_t i = 0; i < COUNT_OF(widest_first); i++) {
        FOR_EACH (machine, *setup.machines) {
            struct caller *caller = machine->caller;

            if (caller && text_starts_with(caller->address, widest_first[i]) &&
                (caller->trouble = listen_at(listener, caller->address, &tried)))
                trouble = caller->trouble;
        }
    }
    return trouble;
}

int listener_open(struct listener *listener, struct listener_setup setup, struct error *err)
{
    const struct error *trouble;

    *listener =
        (struct listener){.own_key = setup.keys->public_key, .most_with_token = setup.with_token};
    FOR_EACH (machine, *setup.machines) {
        machine->caller = machine->dials_in ? add_caller(listener, &machine->key, false) : NULL;
        if (machine->caller)
            machine->caller->address = setup.address ? setup.address : machine->address;
    }
    if (!listener->callers.count && !setup.with_token)
        return 0;
    if (open_sockets(listener, setup, err)) {
        for (size_t i = 0; i < listener->callers.count; i++)
            ((struct caller *)listener->callers.items[i])->trouble =
                arena_copy(&listener->arena, err, sizeof *err);
        return -1;
    }
    if ((trouble = listen_for_all(listener, setup)))
        *err = *trouble;
    return trouble ? -1 : 0;
}

void listener_close(struct listener *listener)
{
    frames_close(listener->context, (void *[]){listener->socket, listener->admission.socket}, 2);
    arena_free(&listener->arena);
    *listener = (struct listener){0};
}

static bool is_token(const struct listener *listener, const struct key *key)
{
    return listener->most_with_token && key_equal(key, &listener->token.public_key);
}

/* One that has the token is taken at its word for which of them it is. */
static struct caller *find_or_enrol(struct listener *listener, const struct key *admitted,
                                    const Iolab__Call *call)
{
    struct caller *caller;
    struct key claimed;

    if (!is_token(listener, admitted))
        return map_find(&listener->callers, CALLER_NAME(admitted, false));
    if (!call->key || !call->host || key_parse(call->key, &claimed, &(struct error){0}))
        return NULL;
    if ((caller = map_find(&listener->callers, CALLER_NAME(&claimed, true))))
        return caller;
    if (listener->with_token.count == listener->most_with_token) {
        listener->had_surplus = true;
        return NULL;
    }
    caller = add_caller(listener, &claimed, true);
    caller->host = arena_strndup(&listener->arena, call->host, LONGEST_ROUTE);
    return *ARENA_PUSH(&listener->arena, listener->with_token.list, listener->with_token.count) =
               caller;
}

static void send_hang_up(const struct listener *listener, struct packed route)
{
    Iolab__Request request = IOLAB__REQUEST__INIT;
    Iolab__HangUp hang_up = IOLAB__HANG_UP__INIT;
    struct packed packed;

    request.hang_up = &hang_up;
    packed = wire_pack(&request.base);
    (void)frames_send(listener->socket, route.data, route.size, packed); /* it may have gone */
    free(packed.data);
}

/* A peer can choose its route, and so take one that another has had. The key settles it. */
static struct caller *sender_of(struct listener *listener, struct packed route,
                                const struct key *admitted, const Iolab__Reply *reply)
{
    struct caller **known = map_find(&listener->routes, ROUTE_NAME(route));
    struct caller *caller = known ? *known : NULL;
    bool is_call = reply && reply->call;

    if (caller && same_route(caller->route, route) &&
        (caller->has_token ? is_token(listener, admitted) : key_equal(&caller->key, admitted)))
        return is_call ? NULL : caller;
    if (!is_call) {
        send_hang_up(listener, route);
        return NULL;
    }
    caller = find_or_enrol(listener, admitted, reply->call);
    if (caller && !same_route(caller->waiting, route))
        caller->waiting =
            (struct packed){arena_copy(&listener->arena, route.data, route.size), route.size};
    return caller;
}

bool listener_receive(struct listener *listener, struct caller **from, Iolab__Reply **reply,
                      struct arena *arena)
{
    bool has_answered = admission_answer(&listener->admission);
    zmq_msg_t frames[2];
    size_t count = frames_receive(listener->socket, frames, 2);
    struct packed route = {zmq_msg_data(&frames[0]), zmq_msg_size(&frames[0])};
    struct key admitted;

    *from = NULL;
    if (count == 2 && route.size <= LONGEST_ROUTE && admission_identify(&frames[1], &admitted)) {
        *reply = wire_unpack(arena, &iolab__reply__descriptor, zmq_msg_data(&frames[1]),
                             zmq_msg_size(&frames[1]));
        *from = sender_of(listener, route, &admitted, *reply);
    }
    frames_release(frames, 2);
    return count || has_answered;
}

bool caller_answer(struct caller *caller)
{
    struct listener *listener = caller->listener;

    if (!caller->waiting.size)
        return false;
    caller->route = caller->waiting;
    caller->waiting = (struct packed){0};
    *MAP_ITEM(&listener->routes, struct caller *, ROUTE_NAME(caller->route), &listener->arena) =
        caller;
    return true;
}

int caller_send(const struct caller *caller, struct packed request)
{
    return frames_send(caller->listener->socket, caller->route.data, caller->route.size, request);
}

void caller_hang_up(struct caller *caller)
{
    if (caller->route.size)
        send_hang_up(caller->listener, caller->route);
    caller->route = (struct packed){0};
}

void caller_explain_absence(const struct caller *caller, struct error *err)
{
    const struct admission *admission = &caller->listener->admission;

    if (caller->has_token)
        error_set(err, ERROR_FAILED, "it has not dialled in again; see its launcher's output");
    else
        error_set(err, ERROR_FAILED,
                  "it has not dialled in at %s; start iolab-agent there, with --connect to this "
                  "machine and --allow %s",
                  caller->address, key_format(&caller->listener->own_key).text);
    if (!caller->has_token && admission->refused_address[0])
        error_set(err, ERROR_FAILED, "%s. An agent at %s was turned away, whose key is %s",
                  err->text, admission->refused_address, key_format(&admission->refused_key).text);
}
