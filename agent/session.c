#include "agent/session.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "proto/bounds.h"
#include "proto/units.h"

#define UUID_LENGTH 36
#define LONGEST_SILENCE                                                       \
    (3 * SECOND) /* of a controller that is still there: it pings each second \
                  */

/* Returns whether the peer is still connected. */
static bool send_reply(const struct session *session, const struct peer *peer,
                       const Iolab__Reply *reply)
{
    struct packed packed = wire_pack(&reply->base);
    bool sent = gate_send(session->gate, peer, packed);

    free(packed.data);
    return sent;
}

static void decline(const struct session *session, const struct peer *peer,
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
    return text && strlen(text) == UUID_LENGTH && strspn(text, "0123456789abcdef-") == UUID_LENGTH;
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
static bool has_live_rival(const struct session *session, const struct peer *peer)
{
    Iolab__Progress nothing = IOLAB__PROGRESS__INIT;
    Iolab__Reply probe = IOLAB__REPLY__INIT;

    probe.progress = &nothing;
    return session->holder.route_size && !same_route(&session->holder, peer) &&
           monotonic_ns() < session->heard + LONGEST_SILENCE &&
           send_reply(session, &session->holder, &probe);
}

static void signal_trial(struct session *session, int kind)
{
    Iolab__Start start = IOLAB__START__INIT;

    start.id = session->trial;
    if (session->trial_in_hand)
        mailbox_post(&session->steward->signals, kind, &start.base);
}

static void forget_run(struct session *session)
{
    free(session->run);
    free(session->controller);
    arena_free(&session->trial_arena);
    session->run = session->controller = NULL;
    session->trial = NULL;
    session->trial_in_hand = session->closing = false;
}

/* The run keeps the agent until the steward has cleaned up after it. */
static void close_run(struct session *session, int signal_kind)
{
    Iolab__Close close = IOLAB__CLOSE__INIT;

    signal_trial(session, signal_kind);
    close.run = session->run;
    if (!session->closing)
        mailbox_post(&session->steward->tasks, TASK_CLOSE, &close.base);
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
    bare.n_cases = 0; /* what is unknown in a case costs only that case */
    return wire_check_known(&bare.base, err);
}

static void decline_as_busy(const struct session *session, const struct peer *peer)
{
    char *message = xprintf("it is serving a run for %s", session->controller);

    decline(session, peer, IOLAB__REFUSAL__REASON__BUSY, message);
    free(message);
}

/* Takes over the name. */
static void take_run(struct session *session, const struct peer *peer, const Iolab__Open *open,
                     char *controller)
{
    bool replaces = session->run && !same_route(&session->holder, peer);

    free(session->controller);
    session->controller = controller;
    /* A controller that comes back has missed its chance to start what it prepared. */
    if (replaces)
        signal_trial(session, SIGNAL_CANCEL_UNLESS_STARTED);
    /* One that was only paused would wait for replies that no longer go to it. */
    if (replaces && session->holder.route_size)
        decline_as_busy(session, &session->holder);
    if (!session->run)
        session->run = xstrdup(open->run);
    session->holder = *peer;
    session->closes_to_ignore += session->closing;
    session->closing = false;
    session->lease =
        MIN(open->has_lease ? MAX(open->lease, LEAST_LEASE) : session->usual_lease, MAX_LEASE);
    session->heard = monotonic_ns();
    mailbox_post(&session->steward->tasks, TASK_OPEN, &open->base);
}

static void on_open(struct session *session, const struct peer *peer, const Iolab__Open *open)
{
    char *controller = xprintf("%.200s", open->controller ? open->controller : "a controller");
    struct error err;

    text_scrub(controller);
    if (check_open(open, &err)) {
        decline(session, peer,
                err.kind == ERROR_UNSUPPORTED ? IOLAB__REFUSAL__REASON__UNSUPPORTED
                                              : IOLAB__REFUSAL__REASON__INVALID,
                err.text);
    } else if (session->run &&
               (!holds(session, peer, open->run) ||
                (strcmp(controller, session->controller) != 0 && has_live_rival(session, peer)))) {
        decline_as_busy(session, peer);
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
        decline(session, peer, IOLAB__REFUSAL__REASON__INVALID, "the request names no trial");
    else if (!holds(session, peer, id->run) || session->closing)
        decline(session, peer, IOLAB__REFUSAL__REASON__NOT_OPEN,
                "the agent is not serving this run: it restarted, or gave up on its controller");
    else if (!same_route(&session->holder, peer))
        decline_as_busy(session, peer);
    else
        return true;
    return false;
}

static void on_prepare(struct session *session, const struct peer *peer,
                       const Iolab__Prepare *prepare)
{
    if (!may_command(session, peer, prepare->id) || wire_same_trial(prepare->id, session->trial))
        return;
    if (session->trial_in_hand) {
        decline(session, peer, IOLAB__REFUSAL__REASON__BUSY, "it has another trial in hand");
        return;
    }
    arena_free(&session->trial_arena);
    session->trial = wire_clone(&session->trial_arena, &prepare->id->base);
    session->trial_in_hand = true;
    mailbox_post(&session->steward->tasks, TASK_TRIAL, &prepare->base);
}

static void on_start(struct session *session, const struct peer *peer, const Iolab__Start *start)
{
    if (may_command(session, peer, start->id) && session->trial_in_hand &&
        wire_same_trial(start->id, session->trial))
        mailbox_post(&session->steward->signals, SIGNAL_START, &start->base);
}

/* Unlike the other commands, this one still counts while the run is closing. */
static void on_acknowledge(struct session *session, const struct peer *peer,
                           const Iolab__TrialId *id)
{
    if (id && id->machine && is_uuid(id->run) &&
        (!session->run || strcmp(session->run, id->run) != 0 || holds(session, peer, id->run)))
        mailbox_post(&session->steward->tasks, TASK_ACKNOWLEDGE, &id->base);
}

static void on_close(struct session *session, const struct peer *peer, const Iolab__Close *close)
{
    Iolab__Closed closed = IOLAB__CLOSED__INIT;
    Iolab__Reply reply = IOLAB__REPLY__INIT;

    if (holds(session, peer, close->run) && !has_live_rival(session, peer)) {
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
            session->heard = monotonic_ns();
        else
            session->holder.route_size = 0; /* someone else has taken its route */
    }
    if (!request)
        decline(session, peer, IOLAB__REFUSAL__REASON__INVALID, "that was not an iolab request");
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
        decline(session, peer, IOLAB__REFUSAL__REASON__UNSUPPORTED,
                "version " IOLAB_VERSION " of the agent does not know that request; upgrade it");
}

void session_relay(struct session *session)
{
    for (struct letter *letter; (letter = mailbox_take(&session->steward->replies));) {
        struct arena arena = {0};
        const Iolab__Reply *reply = wire_unpack(&arena, &iolab__reply__descriptor,
                                                letter->contents.data, letter->contents.size);
        bool closed = reply && reply->closed, is_stale = closed && session->closes_to_ignore;

        session->closes_to_ignore -= is_stale;
        if (session->run && session->holder.route_size && !is_stale)
            gate_send(session->gate, &session->holder, letter->contents);
        if (reply && reply->result && wire_same_trial(reply->result->id, session->trial)) {
            session->trial_in_hand = false;
            if (reply->result->transient) /* so that asking for it again is no mere repeat */
                session->trial = NULL;
        }
        if (closed && !is_stale)
            forget_run(session);
        arena_free(&arena);
        letter_free(letter);
    }
}

uint64_t session_check_lease(struct session *session)
{
    if (!session->run || session->closing)
        return UINT64_MAX;
    if (monotonic_ns() < session->heard + session->lease)
        return session->heard + session->lease;
    fprintf(stderr, "iolab-agent: %s has been silent for %s; letting its run go\n",
            session->controller, format_duration((double)session->lease).text);
    close_run(session, SIGNAL_CANCEL_UNLESS_STARTED);
    return UINT64_MAX;
}

void session_end(struct session *session)
{
    signal_trial(session, SIGNAL_CANCEL);
    forget_run(session);
}
