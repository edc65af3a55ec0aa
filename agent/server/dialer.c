#include "agent/server/dialer.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/units.h"
#include "proto/bounds.h"
#include "proto/frames.h"

#define LEAST_PAUSE (50 * MILLISECOND)
#define CALL_INTERVAL SECOND

/*
 * TCP itself finds that the controller's machine has gone, in some 15 s, and keeps a NAT's mapping
 * alive. A controller that is only paused is waited for.
 */
static const struct {
    int name, value;
} socket_options[] = {
    {ZMQ_CONNECT_TIMEOUT, 3000}, {ZMQ_RECONNECT_IVL, 3600000 /* so that only this file redials */},
    {ZMQ_TCP_KEEPALIVE_IDLE, 5}, {ZMQ_TCP_KEEPALIVE_INTVL, 2},
    {ZMQ_TCP_KEEPALIVE_CNT, 5},  {ZMQ_TCP_MAXRT, 15000},
};

int dialer_open(struct dialer *dialer, const struct config *config, const struct keypair *keys,
                void *context, void *socket)
{
    *dialer = (struct dialer){config,
                              socket,
                              .own_key = keys->public_key,
                              .pause = LEAST_PAUSE,
                              .last_contact = monotonic_ns(),
                              .jitter = {prng_derive(monotonic_ns(), (uint64_t)getpid())}};
    for (size_t i = 0; i < COUNT_OF(socket_options); i++)
        if (frames_set_option(socket, socket_options[i].name, socket_options[i].value))
            return -1;
    dialer->monitor = frames_become_client(context, socket, config->token ? config->token : keys);
    return dialer->monitor ? 0 : -1;
}

static const struct key *controller_key(const struct dialer *dialer)
{
    return &dialer->config->allowed[dialer->key_turn % dialer->config->allowed_count];
}

/* At random, so that agents which lost their controller together do not come back together. */
static void pause_for(struct dialer *dialer, uint64_t pause)
{
    if (dialer->state != DIALER_PAUSING)
        (void)zmq_disconnect(dialer->socket, dialer->endpoint.text); /* it may have ended */
    dialer->state = DIALER_PAUSING;
    dialer->due = monotonic_ns() + pause - prng_below(&dialer->jitter, pause / 2);
}

void dialer_hang_up(struct dialer *dialer)
{
    dialer->failures = 0;
    dialer->last_contact = monotonic_ns();
    pause_for(dialer, dialer->pause = LEAST_PAUSE);
}

/* The long pause comes once every address has been tried with every key. */
static void fail_to_connect(struct dialer *dialer, const char *why, bool is_usual)
{
    const struct config *config = dialer->config;
    const struct address *address = &config->address;
    bool has_tried_all =
        ++dialer->failures % (MAX(dialer->endpoint_count, 1) * config->allowed_count) == 0;
    struct error trouble;

    error_set(&trouble, ERROR_FAILED, "cannot join a controller at %s: %s",
              address_format(address->host, address->port).text, why);
    if (has_tried_all)
        dialer->pause = MIN(2 * dialer->pause, LONGEST_REDIAL_PAUSE);
    pause_for(dialer, has_tried_all ? dialer->pause : LEAST_PAUSE);
    if (has_tried_all && !is_usual && !config->token &&
        strcmp(trouble.text, dialer->trouble.text) != 0)
        fprintf(stderr, "iolab-agent: %s\n", trouble.text);
    if (has_tried_all || config->token)
        dialer->trouble = trouble;
}

static void dial(struct dialer *dialer)
{
    struct endpoint endpoints[MAX_ENDPOINTS];
    struct error err;
    int count = address_resolve(&dialer->config->address, endpoints, &err);

    if (count < 0) {
        fail_to_connect(dialer, err.text, false);
        return;
    }
    dialer->endpoint_count = (size_t)count;
    dialer->endpoint = endpoints[dialer->endpoint_turn % dialer->endpoint_count];
    dialer->state = DIALER_CONNECTING;
    dialer->due = UINT64_MAX;
    snprintf(dialer->route, sizeof dialer->route, "%u", ++dialer->dials);
    if (frames_connect(dialer->socket, &dialer->endpoint, controller_key(dialer), dialer->route,
                       strlen(dialer->route)))
        fail_to_connect(dialer, zmq_strerror(errno), false);
}

static void call(struct dialer *dialer)
{
    Iolab__Reply reply = IOLAB__REPLY__INIT;
    Iolab__Call call = IOLAB__CALL__INIT;
    struct key_text key = key_format(&dialer->own_key);
    struct utsname system = {0};
    struct packed packed;

    (void)uname(&system); /* it fails only for a bad pointer */
    call.host = system.nodename;
    call.key = key.text;
    reply.call = &call;
    packed = wire_pack(&reply.base);
    (void)frames_send(dialer->socket, dialer->route, strlen(dialer->route), packed);
    free(packed.data);
    dialer->state = DIALER_CALLING;
    dialer->has_connected = true;
    dialer->due = monotonic_ns() + CALL_INTERVAL;
}

/* A controller listens only while it has work, so finding none is usual. */
static void on_no_answer(struct dialer *dialer)
{
    const struct config *config = dialer->config;
    bool is_over = config->token && address_is_refused(&config->address);

    dialer->endpoint_turn++;
    fail_to_connect(dialer,
                    is_over ? "nothing listens there; check the run's --listen"
                    : config->token
                        ? "nothing answers; check that this machine can reach that address and port"
                        : "nothing answers, as is usual between runs; it keeps trying",
                    dialer->has_connected);
    dialer->state = is_over ? DIALER_DONE : dialer->state;
}

static void on_refusal(struct dialer *dialer)
{
    bool has_token = dialer->config->token;

    dialer->key_turn++;
    fail_to_connect(dialer,
                    has_token ? "its token is of another run; give it this run's"
                              : "it was not admitted; unless it is only left out of that run, give "
                                "the controller the `iolab agents add` line that it printed",
                    false);
    dialer->state = has_token ? DIALER_DONE : dialer->state;
}

static void on_event(struct dialer *dialer, unsigned event)
{
    bool has_ended = event == ZMQ_EVENT_DISCONNECTED || event == ZMQ_EVENT_CONNECT_RETRIED ||
                     event == ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL ||
                     event == ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL;

    if (event == ZMQ_EVENT_CONNECTED) {
        dialer->state = DIALER_SHAKING_HANDS;
    } else if (event == ZMQ_EVENT_HANDSHAKE_SUCCEEDED) {
        call(dialer);
    } else if (event == ZMQ_EVENT_HANDSHAKE_FAILED_AUTH) {
        on_refusal(dialer);
    } else if (has_ended && dialer->state == DIALER_CONNECTING) {
        on_no_answer(dialer);
    } else if (has_ended && dialer->state == DIALER_SHAKING_HANDS) {
        dialer->key_turn++;
        fail_to_connect(dialer, "the handshake failed; give --allow what `iolab key` prints there",
                        false);
    } else if (has_ended) {
        dialer_hang_up(dialer);
    }
}

int dialer_attend(struct dialer *dialer, struct error *err)
{
    const struct config *config = dialer->config;
    struct endpoint unused;

    /* What comes during a pause is of the connection before it. */
    for (unsigned event; (event = frames_take_event(dialer->monitor, &unused));)
        if (dialer->state != DIALER_PAUSING && dialer->state != DIALER_DONE)
            on_event(dialer, event);
    if (dialer->state == DIALER_DONE && !dialer->has_connected)
        return fail(err, "%s", dialer->trouble.text);
    if (dialer->state == DIALER_DONE || monotonic_ns() < dialer->due)
        return 0;
    if (dialer->state == DIALER_CALLING)
        call(dialer);
    else if (config->token && monotonic_ns() > dialer->last_contact + config->lease &&
             dialer->failures)
        return fail(err, "after %s, it %s", format_duration((double)config->lease).text,
                    dialer->trouble.text);
    else
        dial(dialer);
    return 0;
}

const struct key *dialer_hear(struct dialer *dialer, const void *route, size_t route_size)
{
    if (dialer->state == DIALER_PAUSING || dialer->state == DIALER_DONE ||
        route_size != strlen(dialer->route) || memcmp(route, dialer->route, route_size) != 0)
        return NULL;
    dialer->state = DIALER_ANSWERED;
    dialer->due = UINT64_MAX;
    return controller_key(dialer);
}
