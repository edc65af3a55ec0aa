#include "agent/server/session.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uuid/uuid.h>

#include "common/units.h"
#include "proto/bounds.h"

/* A controller pings each second, so one that is silent for longer than this has gone. */
#define LONGEST_SILENCE (3 * SECOND)

/* Returns whether the peer is still connected. */
static bool send_reply(const struct session *session, const struct peer *peer,
                       const Iolab__Reply *reply)
{
    struct packed packed = wire_pack(&reply->base);
    bool sent = transport_send(session->transport, peer, packed);

    free(packed.data);
    return sent;
}

static void send_refusal(const struct session *session, const struct peer *peer,
                         Iolab__Refusal__Reason reason, const char *message)
{
    Iolab__Refusal refusal = IOLAB__REFUSAL__INIT;
    Iolab__Reply reply = IOLAB__REPLY__INIT;

    WIRE_SET(&refusal, reason, reason);
    refusal.message = xstrdup(message);
    reply.refusal = &refusal;
    send_reply(session, peer, &reply);
    free(refusal.message);
}

static bool is_uuid(const char *text)
{
    uuid_t parsed;

    return text && !uuid_parse(text, parsed);
}

static bool holds(const struct session *session, const struct peer *peer, const char *run)
{
    return session->run && run && !strcmp(session->run, run) &&
           key_equal(&session->holder.key, &peer->key);
}

static bool same_route(const struct peer *a, const struct peer *b)
{
    return a->route_size == b->route_size && !memcmp(a->route, b->route, a->route_size);
}

/*
 * Whether the run is held over another connection, by a controller that is still there. Two can
 * have one run and one key, if one was given a copy of the other's database.
 */
static bool is_held_by_another_connection(const struct session *session, const struct peer *peer)
{
    Iolab__Progress nothing = IOLAB__PROGRESS__INIT;
    Iolab__Reply probe = IOLAB__REPLY__INIT;

    probe.progress = &nothing;
    return session->holder.route_size && !same_route(&session->holder, peer) &&
           monotonic_ns() < session->last_heard + LONGEST_SILENCE &&
           send_reply(session, &session->holder, &probe);
}

static void signal_trial(struct session *session, int kind)
{
    Iolab__Start start = IOLAB__START__INIT;

    start.id = session->trial;
    if (session->trial_in_progress)
        message_queue_push(&session->task_thread->signals, kind, &start.base);
}

static void forget_run(struct session *session)
{
    free(session->run);
    free(session->controller);
    arena_free(&session->trial_arena);
    session->run = session->controller = NULL;
    session->trial = NULL;
    session->trial_in_progress = session->closing = false;
}

/* The run still holds the agent until the task thread has cleaned up after it. */
static void close_run(struct session *session, int signal_kind)
{
    Iolab__Close close = IOLAB__CLOSE__INIT;

    signal_trial(session, signal_kind);
    close.run = session->run;
    if (!session->closing)
        message_queue_push(&session->task_thread->tasks, TASK_CLOSE, &close.base);
    session->closing = true;
}

static void on_hello(const struct session *session, const struct peer *peer)
{
    Iolab__Welcome welcome = *session->welcome;
    Iolab__Reply reply = IOLAB__REPLY__INIT;

    welcome.holder = session->controller;
    reply.welcome = &welcome;
    send_reply(session, peer, &reply);
}

static void on_ping(const struct session *session, const struct peer *peer, const Iolab__Ping *ping)
{
    Iolab__Pong pong = IOLAB__PONG__INIT;
    Iolab__Reply reply = IOLAB__REPLY__INIT;

    WIRE_SET(&pong, token, ping->token);
    WIRE_SET(&pong, monotonic, monotonic_ns());
    reply.pong = &pong;
    send_reply(session, peer, &reply);
}

static int check_open(const Iolab__Open *open, struct error *err)
{
    Iolab__Open bare = *open;
    size_t jobs = 0;

    for (size_t i = 0; i < open->n_cases; i++)
        jobs += open->cases[i]->n_jobs;
    if (!is_uuid(open->run) || open->n_cases > MAX_CASES || jobs > MAX_JOBS_IN_ALL_CASES)
        return fail(err, "a run needs a UUID, and has at most %d cases with %d jobs in all",
                    MAX_CASES, MAX_JOBS_IN_ALL_CASES);
    bare.n_cases = 0; /* an unknown field in a case makes only that case unsupported */
    return wire_check_known(&bare.base, err);
}

static void refuse_as_busy(const struct session *session, const struct peer *peer)
{
    char *message = xprintf("it is serving a run for %s", session->controller);

    send_refusal(session, peer, IOLAB__REFUSAL__REASON__BUSY, message);
    free(message);
}

/* Takes ownership of `controller`. */
static void take_run(struct session *session, const struct peer *peer, const Iolab__Open *open,
                     char *controller)
{
    bool replaces = session->run && !same_route(&session->holder, peer);

    free(session->controller);
    session->controller = controller;
    /* A trial that was prepared over the old connection, and not started, never will be. */
    if (replaces)
        signal_trial(session, SIGNAL_CANCEL_UNLESS_STARTED);
    /* The old controller may only be paused. Tell it, or it would wait for replies for ever. */
    if (replaces && session->holder.route_size)
        refuse_as_busy(session, &session->holder);
    if (!session->run)
        session->run = xstrdup(open->run);
    session->holder = *peer;
    session->closes_to_ignore += session->closing;
    session->closing = false;
    session->lease =
        MIN(open->has_lease ? MAX(open->lease, LEAST_LEASE) : session->default_lease, MAX_LEASE);
    session->last_heard = monotonic_ns();
    message_queue_push(&session->task_thread->tasks, TASK_OPEN, &open->base);
}

static void on_open(struct session *session, const struct peer *peer, const Iolab__Open *open)
{
    char *controller = xprintf("%.200s", open->controller ? open->controller : "a controller");
    struct error err;

    text_scrub(controller);
    if (check_open(open, &err)) {
        send_refusal(session, peer,
                     err.kind == ERROR_UNSUPPORTED ? IOLAB__REFUSAL__REASON__UNSUPPORTED
                                                   : IOLAB__REFUSAL__REASON__INVALID,
                     err.text);
    } else if (session->run && (!holds(session, peer, open->run) ||
                                (strcmp(controller, session->controller) != 0 &&
                                 is_held_by_another_connection(session, peer)))) {
        refuse_as_busy(session, peer);
    } else {
        take_run(session, peer, open, controller);
        return;
    }
    free(controller);
}

static bool may_command(const struct session *session, const struct peer *peer,
                        const Iolab__TrialId *id)
{
    if (!id || !id->machine)
        send_refusal(session, peer, IOLAB__REFUSAL__REASON__INVALID, "the request names no trial");
    else if (!holds(session, peer, id->run) || session->closing)
        send_refusal(
            session, peer, IOLAB__REFUSAL__REASON__NOT_OPEN,
            "the agent is not serving this run: it restarted, or gave up on its controller");
    else if (!same_route(&session->holder, peer))
        refuse_as_busy(session, peer);
    else
        return true;
    return false;
}

static void on_prepare(struct session *session, const struct peer *peer,
                       const Iolab__Prepare *prepare)
{
    if (!may_command(session, peer, prepare->id) || wire_same_trial(prepare->id, session->trial))
        return;
    if (session->trial_in_progress) {
        send_refusal(session, peer, IOLAB__REFUSAL__REASON__BUSY, "it has another trial in hand");
        return;
    }
    arena_free(&session->trial_arena);
    session->trial = wire_clone(&session->trial_arena, &prepare->id->base);
    session->trial_in_progress = true;
    message_queue_push(&session->task_thread->tasks, TASK_TRIAL, &prepare->base);
}

static void on_start(struct session *session, const struct peer *peer, const Iolab__Start *start)
{
    if (may_command(session, peer, start->id) && session->trial_in_progress &&
        wire_same_trial(start->id, session->trial))
        message_queue_push(&session->task_thread->signals, SIGNAL_START, &start->base);
}

/* Unlike the other commands, this one still counts while the run is closing. */
static void on_acknowledge(struct session *session, const struct peer *peer,
                           const Iolab__TrialId *id)
{
    if (id && id->machine && is_uuid(id->run) &&
        (!session->run || strcmp(session->run, id->run) != 0 || holds(session, peer, id->run)))
        message_queue_push(&session->task_thread->tasks, TASK_ACKNOWLEDGE, &id->base);
}

static void on_close(struct session *session, const struct peer *peer, const Iolab__Close *close)
{
    Iolab__Closed closed = IOLAB__CLOSED__INIT;
    Iolab__Reply reply = IOLAB__REPLY__INIT;

    if (holds(session, peer, close->run) && !is_held_by_another_connection(session, peer)) {
        close_run(session, SIGNAL_CANCEL);
        return;
    }
    closed.run = close->run;
    reply.closed = &closed;
    send_reply(session, peer, &reply);
}

void session_answer(struct session *session, const struct peer *peer, const Iolab__Request *request)
{
    if (session->run && same_route(&session->holder, peer)) {
        if (key_equal(&session->holder.key, &peer->key))
            session->last_heard = monotonic_ns();
        else
            session->holder.route_size = 0; /* someone else has taken its route */
    }
    if (!request)
        send_refusal(session, peer, IOLAB__REFUSAL__REASON__INVALID,
                     "that was not an iolab request");
    else if (request->hello)
        on_hello(session, peer);
    else if (request->ping)
        on_ping(session, peer, request->ping);
    else if (request->open)
        on_open(session, peer, request->open);
    else if (request->prepare)
        on_prepare(session, peer, request->prepare);
    else if (request->start)
        on_start(session, peer, request->start);
    else if (request->acknowledge)
        on_acknowledge(session, peer, request->acknowledge->id);
    else if (request->close)
        on_close(session, peer, request->close);
    else
        send_refusal(session, peer, IOLAB__REFUSAL__REASON__UNSUPPORTED,
                     "version " IOLAB_VERSION
                     " of the agent does not know that request; upgrade it");
}

static void take_unrestored(struct session *session, const Iolab__Welcome *news,
                            struct arena *arena)
{
    arena_free(&session->news_arena);
    arena_move(&session->news_arena, arena);
    session->welcome->unrestored = news->unrestored;
    session->welcome->n_unrestored = news->n_unrestored;
}

void session_relay(struct session *session)
{
    for (struct queued_message *queued;
         (queued = message_queue_pop(&session->task_thread->replies));) {
        struct arena arena = {0};
        const Iolab__Reply *reply =
            queued_message_unpack(queued, &iolab__reply__descriptor, &arena);
        bool closed = reply && reply->closed, is_stale = closed && session->closes_to_ignore;

        session->closes_to_ignore -= is_stale;
        if (reply && reply->welcome)
            take_unrestored(session, reply->welcome, &arena);
        else if (session->run && session->holder.route_size && !is_stale)
            transport_send(session->transport, &session->holder, queued->contents);
        if (reply && reply->result && wire_same_trial(reply->result->id, session->trial)) {
            session->trial_in_progress = false;
            /* So that a new Prepare for it is not ignored as a duplicate. */
            if (reply->result->transient)
                session->trial = NULL;
        }
        if (closed && !is_stale)
            forget_run(session);
        arena_free(&arena);
        queued_message_free(queued);
    }
}

uint64_t session_check_lease(struct session *session)
{
    if (!session->run || session->closing)
        return UINT64_MAX;
    if (monotonic_ns() < session->last_heard + session->lease)
        return session->last_heard + session->lease;
    fprintf(stderr, "iolab-agent: %s has been silent for %s; letting its run go\n",
            session->controller, format_duration((double)session->lease).text);
    close_run(session, SIGNAL_CANCEL_UNLESS_STARTED);
    return UINT64_MAX;
}

void session_end(struct session *session)
{
    signal_trial(session, SIGNAL_CANCEL);
    forget_run(session);
    arena_free(&session->news_arena);
}
