#include "controller/fleet/dispatch.h"

#include <string.h>

#include "controller/fleet/member.h"
#include "controller/fleet/turns.h"
#include "proto/clock.h"

#define TICK_INTERVAL (200 * MILLISECOND)
#define LEAST_LEAD (5 * MILLISECOND)
#define LEAD_EACH (300 * MICROSECOND)
#define LONGEST_LEAD (2 * SECOND)
#define LONGEST_UNSTORED (10 * SECOND) /* while one machine keeps the others waiting */

static size_t in_hand(const struct dispatch *dispatch)
{
    return dispatch->in_state[MEMBER_PREPARING] + dispatch->in_state[MEMBER_READY] +
           dispatch->in_state[MEMBER_RUNNING] + dispatch->in_state[MEMBER_STORING];
}

static void close_all(struct dispatch *dispatch)
{
    dispatch->closing = true;
    dispatch->links.redials = false;
    for (size_t i = 0; i < dispatch->count; i++)
        member_close(dispatch, &dispatch->members[i]);
}

/* The first interrupt stops the agents in good order. A second stops the waiting for them. */
static void pump(struct dispatch *dispatch)
{
    const struct dispatch_hooks *hooks = &dispatch->setup.hooks;
    bool stopped = false;
    uint64_t now;

    links_pump(&dispatch->links, dispatch->setup.interrupt->fd);
    now = monotonic_ns();
    if (now >= dispatch->next_watch) {
        dispatch->next_watch = now + TICK_INTERVAL;
        stopped = !dispatch->interrupted && hooks->is_stopped(hooks->context);
        for (size_t i = 0; i < dispatch->count; i++)
            member_watch(dispatch, &dispatch->members[i], now);
    }
    if (!wake_drain(dispatch->setup.interrupt) && !stopped)
        return;
    dispatch->impatient = dispatch->interrupted;
    dispatch->interrupted = true;
    close_all(dispatch);
}

int dispatch_open(struct dispatch *dispatch, const struct dispatch_setup *setup, struct error *err)
{
    const struct plan *plan = setup->plan;
    struct link_handler handler = {member_link_changed, member_reply, dispatch};

    *dispatch = (struct dispatch){.setup = *setup, .turn_count = plan->rounds * plan->case_count};
    if (links_open(&dispatch->links, setup->machines, setup->keys, handler, err))
        return -1;
    dispatch->count = dispatch->in_state[MEMBER_CONNECTING] = setup->machines->count;
    dispatch->members = arena_calloc(&dispatch->arena, dispatch->count, sizeof(struct member));
    dispatch->trial_time = arena_calloc(&dispatch->arena, plan->case_count, sizeof(uint64_t));
    for (size_t i = 0; i < dispatch->count; i++) {
        struct member *member = &dispatch->members[i];

        member->link = &dispatch->links.list[i];
        member->rate = -1;
        member->id = (Iolab__TrialId)IOLAB__TRIAL_ID__INIT;
        member->id.run = setup->uuid;
        member->id.machine = arena_strdup(&dispatch->arena, setup->machines->list[i].name);
    }
    turns_begin(dispatch);
    return 0;
}

/* Every controller takes agents in the order of their keys, so no two can wait for each other. */
static void ask_next_in_line(struct dispatch *dispatch)
{
    struct member *first = NULL;

    for (struct member *one = dispatch->members; one < dispatch->members + dispatch->count; one++)
        if (one->state == MEMBER_WAITING &&
            (!first || memcmp(&one->link->machine->key, &first->link->machine->key, KEY_BYTES) < 0))
            first = one;
    if (first && monotonic_ns() >= first->retry_at)
        member_open(dispatch, first);
}

void dispatch_check(struct dispatch *dispatch)
{
    const size_t *in_state = dispatch->in_state;

    while (in_state[MEMBER_CONNECTING] + in_state[MEMBER_WAITING] + in_state[MEMBER_CHECKING]) {
        if (!in_state[MEMBER_CONNECTING] && !in_state[MEMBER_CHECKING])
            ask_next_in_line(dispatch);
        pump(dispatch);
    }
}

int dispatch_persist(struct dispatch *dispatch, int (*work)(void *context, struct error *err),
                     struct error *err)
{
    while (work(dispatch->setup.hooks.context, err)) {
        if (err->kind != ERROR_BUSY || dispatch->impatient)
            return -1;
        pump(dispatch);
    }
    return 0;
}

/* Returns whether it gave the member a trial. */
static bool offer(struct dispatch *dispatch, struct member *member, size_t limit)
{
    if (member->state != MEMBER_IDLE || !turns_advance(dispatch, member, limit))
        return false;
    member_prepare(dispatch, member);
    return true;
}

/* Far enough ahead for the word to reach every machine. */
static uint64_t choose_instant(const struct dispatch *dispatch)
{
    uint64_t now = monotonic_ns(), slowest = 0;

    for (size_t i = 0; i < dispatch->count; i++)
        if (dispatch->members[i].state == MEMBER_READY)
            slowest = MAX(slowest, clock_estimate(&dispatch->members[i].link->clock, now).error);
    return now + MIN(LEAST_LEAD + 4 * slowest + LEAD_EACH * dispatch->in_state[MEMBER_READY],
                     LONGEST_LEAD);
}

static void start_ready(struct dispatch *dispatch)
{
    bool together = dispatch->setup.plan->schedule == SCHEDULE_TOGETHER;
    uint64_t at;

    /* A result being stored would be a commit in the middle of the others' trial. */
    if (!dispatch->in_state[MEMBER_READY] ||
        (together && dispatch->in_state[MEMBER_PREPARING] + dispatch->in_state[MEMBER_STORING]))
        return;
    at = together ? choose_instant(dispatch) : 0;
    for (size_t i = 0; i < dispatch->count; i++)
        if (dispatch->members[i].state == MEMBER_READY)
            member_start(dispatch, &dispatch->members[i], at);
}

static void hand_out(struct dispatch *dispatch)
{
    enum schedule schedule = dispatch->setup.plan->schedule;

    if (schedule == SCHEDULE_INDEPENDENT) {
        for (size_t i = 0; dispatch->in_state[MEMBER_IDLE] && i < dispatch->count; i++)
            offer(dispatch, &dispatch->members[i], dispatch->turn_count);
        return;
    }
    /* Serial machines take turns at each trial, so that drift falls on them all alike. */
    while (!in_hand(dispatch) && dispatch->in_state[MEMBER_IDLE] &&
           dispatch->turn < dispatch->turn_count) {
        bool one_is_enough = false;

        while (dispatch->turn_member < dispatch->count && !one_is_enough) {
            struct member *member = &dispatch->members[dispatch->turn_member++];

            if (member->loss)
                turns_give_up(dispatch, member, dispatch->turn + 1,
                              (struct clearance){TRIAL_LOST, member->loss});
            one_is_enough =
                offer(dispatch, member, dispatch->turn + 1) && schedule == SCHEDULE_SERIAL;
        }
        if (dispatch->turn_member == dispatch->count) {
            dispatch->turn_member = 0;
            dispatch->turn++;
        }
    }
}

/* An agent hears of a commit only after it, and until then keeps the result. */
static int store(struct dispatch *dispatch, struct error *err)
{
    const struct dispatch_hooks *hooks = &dispatch->setup.hooks;
    struct unstored *unstored = &dispatch->unstored;

    if (!unstored->count && !unstored->receipt_count)
        return 0;
    if (hooks->store(hooks->context, unstored->outcomes, unstored->count, err))
        return err->kind == ERROR_BUSY && !dispatch->impatient ? 0 : -1;
    for (size_t i = 0; i < unstored->receipt_count; i++)
        member_acknowledge(dispatch, unstored->receipts[i].member, unstored->receipts[i].id);
    for (size_t i = 0; dispatch->in_state[MEMBER_STORING] && i < dispatch->count; i++)
        if (dispatch->members[i].state == MEMBER_STORING)
            member_set_state(dispatch, &dispatch->members[i], MEMBER_IDLE);
    arena_free(&unstored->arena);
    *unstored = (struct unstored){0};
    return 0;
}

/* In step, one commit serves all the machines, and none falls within a trial that is running. */
static bool is_time_to_store(const struct dispatch *dispatch, uint64_t waiting_since)
{
    return dispatch->setup.plan->schedule == SCHEDULE_INDEPENDENT || dispatch->interrupted ||
           !dispatch->in_state[MEMBER_RUNNING] || monotonic_ns() - waiting_since > LONGEST_UNSTORED;
}

static void get_under_way(struct dispatch *dispatch)
{
    dispatch->under_way = true;
    dispatch->links.redials = !dispatch->closing;
    for (size_t i = 0; i < dispatch->count; i++) {
        struct member *member = &dispatch->members[i];

        if (member->opened)
            turns_introduce(dispatch, member);
        if (member->state == MEMBER_IDLE)
            member_set_state(dispatch, member, MEMBER_STORING);
    }
}

/* Settles what nobody ran, and sees the last results stored and acknowledged. */
static int wind_up(struct dispatch *dispatch, struct error *err)
{
    for (size_t i = 0; i < dispatch->count; i++) {
        struct member *member = &dispatch->members[i];

        turns_abandon(dispatch, member,
                      member->loss ? (struct clearance){TRIAL_LOST, member->loss}
                                   : (struct clearance){TRIAL_CANCELLED, INTERRUPTED});
    }
    while (dispatch->unstored.count + dispatch->unstored.receipt_count) {
        if (store(dispatch, err))
            return -1;
        if (dispatch->unstored.count + dispatch->unstored.receipt_count)
            pump(dispatch);
    }
    for (size_t i = 0; i < dispatch->count; i++) {
        const struct member *member = &dispatch->members[i];

        while (member->link->state == LINK_UP && member->link->answered < member->owed_pong &&
               !dispatch->impatient)
            pump(dispatch);
    }
    return 0;
}

int dispatch_run(struct dispatch *dispatch, struct error *err)
{
    const struct dispatch_hooks *hooks = &dispatch->setup.hooks;
    uint64_t next_tick = 0, waiting_since = monotonic_ns();

    for (get_under_way(dispatch);; pump(dispatch)) {
        if (!dispatch->in_state[MEMBER_STORING])
            waiting_since = monotonic_ns();
        if (is_time_to_store(dispatch, waiting_since) && store(dispatch, err))
            return -1;
        if (!dispatch->closing) {
            hand_out(dispatch);
            start_ready(dispatch);
        }
        if (!dispatch->closing && !in_hand(dispatch))
            close_all(dispatch);
        if (dispatch->in_state[MEMBER_GONE] == dispatch->count || dispatch->impatient)
            return wind_up(dispatch, err);
        if (monotonic_ns() >= next_tick) {
            hooks->tick(hooks->context);
            next_tick = monotonic_ns() + TICK_INTERVAL;
        }
    }
}

void dispatch_release(struct dispatch *dispatch)
{
    close_all(dispatch);
    while (dispatch->in_state[MEMBER_GONE] < dispatch->count && !dispatch->impatient)
        pump(dispatch);
}

void dispatch_free(struct dispatch *dispatch)
{
    for (size_t i = 0; i < dispatch->count; i++)
        arena_free(&dispatch->members[i].arena);
    links_close(&dispatch->links);
    arena_free(&dispatch->arena);
    arena_free(&dispatch->unstored.arena);
    *dispatch = (struct dispatch){0};
}
