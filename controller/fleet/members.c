#include "controller/fleet/members.h"

#include <string.h>

#include "common/clock.h"
#include "common/text.h"
#include "common/units.h"
#include "proto/bounds.h"
#include "proto/wire.h"

#define BUSY_RETRY (300 * MILLISECOND)
#define LOCAL_PING_EACH (4 * MILLISECOND)
#define SILENCE_GRACE (10 * SECOND)

void member_set_state(struct members *members, struct member *member, enum member_state state)
{
    members->in_state[member->state]--;
    members->in_state[state]++;
    member->state = state;
}

bool member_has_trial_in_hand(const struct member *member)
{
    return member->state == MEMBER_PREPARING || member->state == MEMBER_READY ||
           member->state == MEMBER_RUNNING;
}

static void send_request(struct members *members, struct member *member,
                         const Iolab__Request *request)
{
    member->heard = monotonic_ns();
    links_send(&members->links, member->index, request);
}

static void open_run(struct members *members, struct member *member)
{
    const struct members_setup *setup = &members->setup;
    Iolab__Request request = IOLAB__REQUEST__INIT;
    Iolab__Open open = IOLAB__OPEN__INIT;
    struct arena arena = {0};
    struct error err;

    open.run = setup->uuid;
    open.controller = setup->controller;
    open.has_destroy_data = open.destroy_data = setup->destroy_data;
    if (setup->lease)
        WIRE_SET(&open, lease, setup->lease);
    request.open = &open;
    if (member->state != MEMBER_BOOTING)
        member_set_state(members, member, MEMBER_CHECKING);
    if (setup->only_collects ||
        !members->handler.add_cases(members->handler.context, member, &open, &arena, &err))
        send_request(members, member, &request);
    else
        links_drop(&members->links, member->index, "%s", err.text);
    if (setup->only_collects)
        member_close(members, member);
    arena_free(&arena);
}

/* Only the first reason of an absence is kept: failing to come back adds nothing to it. */
static void note_loss(struct members *members, struct member *member, const char *why)
{
    if (!member->loss) {
        member->loss = arena_strdup(&members->arena, why);
        members->handler.trouble(members->handler.context, member, member->loss);
    }
    members->handler.lost(members->handler.context, member);
}

static void on_link_change(void *context, size_t index)
{
    struct members *members = context;
    struct member *member = &members->list[index];

    if (member->state == MEMBER_GONE)
        return;
    if (member->may_be_down && !member->close_sent) {
        if (member->link->state == LINK_UP && member->link->redial == REDIAL_ALWAYS)
            open_run(members, member);
    } else if (member->link->state != LINK_UP) {
        if (members->handler.crashed(members->handler.context, member))
            return;
        note_loss(members, member, member->link->error.text);
        member_set_state(members, member, member->close_sent ? MEMBER_GONE : MEMBER_AWAY);
    } else if (members->setup.waits && !members->under_way) {
        member_set_state(members, member, MEMBER_WAITING);
    } else {
        open_run(members, member);
    }
}

/* It may have taken the run first, and would hold it until the lease ended. */
void member_dismiss(struct members *members, struct member *member, const char *why)
{
    member->loss = NULL; /* this reason is for good, so it replaces that of an absence */
    note_loss(members, member, why);
    member_set_state(members, member, MEMBER_IDLE);
    member_close(members, member);
}

void member_prepare(struct members *members, struct member *member, Iolab__Prepare prepare,
                    uint64_t patience)
{
    Iolab__Request request = IOLAB__REQUEST__INIT;

    prepare.id = &member->id;
    prepare.has_destroy_data = prepare.destroy_data = members->setup.destroy_data;
    request.prepare = &prepare;
    member->progress = (Iolab__Progress)IOLAB__PROGRESS__INIT;
    member->rate = -1;
    member->began = monotonic_ns();
    member->patience = patience;
    member_set_state(members, member, MEMBER_PREPARING);
    send_request(members, member, &request);
}

void member_start(struct members *members, struct member *member, uint64_t at)
{
    Iolab__Request request = IOLAB__REQUEST__INIT;
    Iolab__Start start = IOLAB__START__INIT;
    uint64_t now = monotonic_ns();

    start.id = &member->id;
    WIRE_SET(&start, wall_time, clock_ns(CLOCK_REALTIME) + (at ? at - now : 0));
    if (at && !member->has_own_time)
        WIRE_SET(&start, at, at + (uint64_t)link_clock(member->link, now).offset);
    request.start = &start;
    member_set_state(members, member, MEMBER_RUNNING);
    send_request(members, member, &request);
}

static void on_progress(struct members *members, struct member *member,
                        const Iolab__Progress *progress)
{
    if (progress->elapsed > member->progress.elapsed && progress->bytes >= member->progress.bytes)
        member->rate = (double)(progress->bytes - member->progress.bytes) * 1e9 /
                       (double)(progress->elapsed - member->progress.elapsed);
    member->progress = *progress;
    member->progress.id = NULL;
    if (member->state == MEMBER_PREPARING && progress->state == IOLAB__PROGRESS__STATE__READY)
        member_set_state(members, member, MEMBER_READY);
}

void member_acknowledge(struct members *members, struct member *member, Iolab__TrialId *id)
{
    Iolab__Acknowledge acknowledge = IOLAB__ACKNOWLEDGE__INIT;
    Iolab__Request request = IOLAB__REQUEST__INIT;

    acknowledge.id = id;
    request.acknowledge = &acknowledge;
    if (member->link->state != LINK_UP)
        return;
    links_send(&members->links, member->index, &request);
    /* Nothing else will follow it that shows it to have arrived. */
    if (member->close_sent) {
        member->owed_pong = monotonic_ns();
        links_ping(&members->links, member->index);
    }
}

void member_await_boot(struct members *members, struct member *member)
{
    member->may_be_down = true;
    members->links.list[member->index].redial = REDIAL_NEVER;
    member_set_state(members, member, MEMBER_BOOTING);
    if (member->link->machine->guest || member->link->state != LINK_UP)
        links_drop(&members->links, member->index, "it is being booted");
}

void member_call(struct members *members, struct member *member)
{
    struct link *link = &members->links.list[member->index];

    if (link->redial == REDIAL_NEVER && link->state == LINK_DOWN)
        link->deadline = 0;
    link->redial = REDIAL_ALWAYS;
}

void member_end_boot(struct members *members, struct member *member)
{
    member->may_be_down = false;
    members->links.list[member->index].redial = REDIAL_WITH_THE_REST;
}

/* A real machine may still be up, and must then be let go at the end. */
void member_stop_awaiting(struct members *members, struct member *member)
{
    members->links.list[member->index].redial = REDIAL_NEVER;
    if (member->link->machine->guest)
        links_drop(&members->links, member->index, "it is not booted");
}

void member_close(struct members *members, struct member *member)
{
    Iolab__Request request = IOLAB__REQUEST__INIT;
    Iolab__Close close = IOLAB__CLOSE__INIT;

    close.run = members->setup.uuid;
    request.close = &close;
    if (member->state == MEMBER_CONNECTING || member->state == MEMBER_WAITING ||
        member->state == MEMBER_AWAY || (member->may_be_down && member->link->state != LINK_UP))
        member_set_state(members, member, MEMBER_GONE);
    if (member->state == MEMBER_GONE || member->close_sent)
        return;
    member->close_sent = true;
    send_request(members, member, &request);
    /* A trial in hand still answers, and if it had just finished, that is a result. */
    if (!member_has_trial_in_hand(member))
        member_set_state(members, member, MEMBER_CLOSING);
}

static void on_refusal(struct members *members, struct member *member,
                       const Iolab__Refusal *refusal, struct arena *arena)
{
    const char *why = refusal->message ? refusal->message : "it refused, with no reason";
    bool busy = refusal->reason == IOLAB__REFUSAL__REASON__BUSY;

    if (busy && members->setup.waits && !members->under_way) {
        members->handler.trouble(members->handler.context, member,
                                 arena_printf(arena, "%s; waiting for it", why));
        member->retry_at = monotonic_ns() + BUSY_RETRY;
        member_set_state(members, member, MEMBER_WAITING);
    } else if (busy || refusal->reason == IOLAB__REFUSAL__REASON__NOT_OPEN) {
        links_drop(&members->links, member->index, "%s%s", why,
                   busy ? "; add --wait to wait for it" : "");
    } else {
        member_dismiss(members, member, why);
    }
}

void members_take_reply(void *context, size_t index, Iolab__Reply *reply, struct arena *arena)
{
    struct members *members = context;
    const struct member_handler *handler = &members->handler;
    struct member *member = &members->list[index];

    member->heard = monotonic_ns();
    if (member->state == MEMBER_GONE)
        return;
    if (reply->closed && member->close_sent) {
        if (reply->closed->error)
            handler->trouble(handler->context, member, reply->closed->error);
        for (size_t i = 0; i < reply->closed->n_unrestored; i++)
            handler->trouble(handler->context, member,
                             arena_printf(arena, "NOT PUT BACK: %s", reply->closed->unrestored[i]));
        member->is_left_changed = reply->closed->n_unrestored;
        member_set_state(members, member, MEMBER_GONE);
    } else if (reply->refusal && !member->close_sent) {
        on_refusal(members, member, reply->refusal, arena);
    } else if (reply->opened &&
               (member->state == MEMBER_CHECKING || member->state == MEMBER_BOOTING)) {
        handler->checked(handler->context, member, reply->opened, arena);
    } else if (reply->result && reply->result->id &&
               text_equal(reply->result->id->run, member->id.run) &&
               text_equal(reply->result->id->machine, member->id.machine)) {
        handler->result(handler->context, member, reply->result, arena);
    } else if (reply->progress && member_has_trial_in_hand(member) &&
               wire_same_trial(reply->progress->id, &member->id)) {
        on_progress(members, member, reply->progress);
    }
}

/*
 * Each ping takes some of the CPU time that agents on this machine share, and the end of one of
 * those is known at once without it.
 */
static void ping_local_agents_less(struct members *members)
{
    const struct machines *machines = members->setup.machines;
    uint64_t lease = members->setup.lease ? members->setup.lease : DEFAULT_LEASE;

    if (machines->list[0].is_local)
        members->links.ping_interval =
            MAX(members->links.ping_interval, MIN(machines->count * LOCAL_PING_EACH, lease / 4));
}

int members_open(struct members *members, struct members_setup setup, struct member_handler handler,
                 struct error *err)
{
    *members = (struct members){.setup = setup, .handler = handler};
    if (links_open(&members->links, setup.machines, setup.keys,
                   (struct link_handler){on_link_change, members_take_reply, members}, err))
        return -1;
    ping_local_agents_less(members);
    members->count = members->in_state[MEMBER_CONNECTING] = setup.machines->count;
    members->list = arena_calloc(&members->arena, members->count, sizeof *members->list);
    for (size_t i = 0; i < members->count; i++) {
        members->list[i] =
            (struct member){i, &members->links.list[i], .id = IOLAB__TRIAL_ID__INIT, .rate = -1};
        members->list[i].id.run = setup.uuid;
        members->list[i].id.machine = arena_strdup(&members->arena, setup.machines->list[i].name);
    }
    return 0;
}

void members_free(struct members *members)
{
    links_close(&members->links);
    arena_free(&members->arena);
}

/* Every controller takes agents in the order of their keys, so no two can wait for each other. */
bool members_are_checking(struct members *members)
{
    struct member *first = NULL;

    if (members->in_state[MEMBER_CONNECTING] + members->in_state[MEMBER_CHECKING] +
        members->in_state[MEMBER_BOOTING])
        return true;
    FOR_EACH (one, *members)
        if (one->state == MEMBER_WAITING &&
            (!first || memcmp(&one->link->machine->key, &first->link->machine->key, KEY_BYTES) < 0))
            first = one;
    if (first && monotonic_ns() >= first->retry_at)
        open_run(members, first);
    return first != NULL;
}

/* An agent reports on even a hung worker several times a second, unless its own disk has hung. */
void members_watch(struct members *members, uint64_t now)
{
    FOR_EACH (member, *members) {
        bool in_trial = member->state == MEMBER_PREPARING || member->state == MEMBER_RUNNING;
        uint64_t patience =
            in_trial ? member->patience : ((Iolab__Job)IOLAB__JOB__INIT).trial_timeout;

        if ((in_trial || member->state == MEMBER_CHECKING || member->state == MEMBER_CLOSING) &&
            now > member->heard + patience + SILENCE_GRACE)
            links_drop(&members->links, member->index,
                       "its agent answers, but has done nothing for %s; look for a hung disk under "
                       "its --state",
                       format_duration((double)(now - member->heard)).text);
    }
}
