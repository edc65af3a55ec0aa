#include "controller/run/dispatch.h"

#include "common/clock.h"
#include "controller/run/boots.h"
#include "controller/run/journal.h"
#include "controller/run/participants.h"
#include "controller/run/rounds.h"
#include "controller/run/setups.h"
#include "controller/store/claim.h"
#include "controller/store/record.h"
#include "controller/store/runs.h"

#define TICK_INTERVAL (200 * MILLISECOND)
#define LEAST_LEAD (5 * MILLISECOND) /* if there are several to keep in step */
#define LEAD_EACH (300 * MICROSECOND)
#define LONGEST_LEAD (2 * SECOND)
#define PATIENCE_IN_TRIALS_MS 300 /* with a locked store: agents must go on being answered */

static void close_all(struct dispatch *dispatch)
{
    dispatch->closing = true;
    dispatch->members.links.redials = false;
    FOR_EACH (member, dispatch->members)
        member_close(&dispatch->members, member);
}

/* Returns whether another process has asked the run to stop, which counts as an interrupt. */
static bool watch(struct dispatch *dispatch, uint64_t now)
{
    int64_t id = dispatch->setup.run->id;

    dispatch->next_watch = now + TICK_INTERVAL;
    members_watch(&dispatch->members, now);
    FOR_EACH (member, dispatch->members)
        if (dispatch->participants[member->index].is_put_off && !member->close_sent)
            participant_prepare(dispatch, member->index);
    return !dispatch->interrupted && id && claim_is_asked_to_stop(dispatch->setup.store, id);
}

/* The first interrupt stops the agents in good order. A second stops the waiting for them. */
static void pump(struct dispatch *dispatch)
{
    bool stopped;

    links_pump(&dispatch->members.links, dispatch->setup.interrupt->fd);
    boots_watch(dispatch);
    stopped = monotonic_ns() >= dispatch->next_watch && watch(dispatch, monotonic_ns());
    if (!wake_drain(dispatch->setup.interrupt) && !stopped)
        return;
    dispatch->impatient = dispatch->interrupted;
    dispatch->interrupted = true;
    close_all(dispatch);
}

int dispatch_open(struct dispatch *dispatch, const struct dispatch_setup *setup, struct error *err)
{
    const struct machines *machines = setup->members.machines;
    struct slots slots = {0};

    *dispatch = (struct dispatch){.setup = *setup, .attempt = 1};
    FOR_EACH (machine, *machines)
        *ARENA_PUSH(&dispatch->arena, dispatch->names.list, dispatch->names.count) = machine->name;
    dispatch->participants =
        arena_calloc(&dispatch->arena, machines->count, sizeof(struct participant));
    dispatch->trial_time =
        arena_calloc(&dispatch->arena, setup->plan->case_count, sizeof(uint64_t));
    scheduler_init(&dispatch->scheduler, setup->plan, setup->run->seed, machines->count,
                   participants_listener(dispatch));
    if (setup->run->id && setup->run->inquiry.is_gate &&
        runs_slots(setup->store, setup->run->id, &slots, &dispatch->arena, err))
        return -1;
    rounds_recall(dispatch, slots);
    if (participants_recall(dispatch, err))
        return -1;
    rounds_begin(dispatch);
    if (members_open(&dispatch->members, setup->members, participants_handler(dispatch), err))
        return -1;
    boots_begin(dispatch);
    return 0;
}

void dispatch_check(struct dispatch *dispatch)
{
    while (members_are_checking(&dispatch->members))
        pump(dispatch);
    participants_compare(dispatch);
}

static int persist(struct dispatch *dispatch, int (*write)(struct dispatch *, struct error *),
                   struct error *err)
{
    int status;

    while (journal_is_locked_out(dispatch, status = write(dispatch, err), err))
        pump(dispatch);
    return status;
}

/* A new attempt's trials have new ids, so that no agent takes one for a repeat of an old one. */
static int write_start(struct dispatch *dispatch, struct error *err)
{
    struct run *run = dispatch->setup.run;
    int64_t attempt = run->id ? record_reopen(dispatch->setup.store, run->id, err) : 1;

    dispatch->attempt = (uint32_t)attempt;
    if (run->id)
        return attempt < 0 ? -1 : 0;
    if (record_run(dispatch->setup.store, run, dispatch->journal.events, err))
        return -1;
    dispatch->journal.events = (struct events){0};
    return 0;
}

int dispatch_begin(struct dispatch *dispatch, struct error *err)
{
    store_set_patience(dispatch->setup.store, PATIENCE_IN_TRIALS_MS);
    return persist(dispatch, write_start, err);
}

static int write_end(struct dispatch *dispatch, struct error *err)
{
    struct run *run = dispatch->setup.run;

    run->status = scheduler_is_complete(&dispatch->scheduler) &&
                          !(run->inquiry.is_auto && !dispatch->pace.is_over)
                      ? RUN_COMPLETE
                  : dispatch->interrupted || dispatch->setup.members.only_collects ? RUN_INTERRUPTED
                                                                                   : RUN_INCOMPLETE;
    run->inquiry.spent = rounds_time_spent(dispatch);
    return record_end(dispatch->setup.store, run, err);
}

/* Far enough ahead for the word to reach every machine. */
static uint64_t choose_instant(const struct members *members)
{
    uint64_t now = monotonic_ns(), slowest = 0, ready = members->in_state[MEMBER_READY];

    FOR_EACH (member, *members)
        if (member->state == MEMBER_READY)
            slowest = MAX(slowest, link_clock(member->link, now).error);
    return now + MIN((ready > 1 ? LEAST_LEAD : 0) + 4 * slowest + LEAD_EACH * ready, LONGEST_LEAD);
}

static void start_ready(struct members *members, bool together)
{
    uint64_t at;

    /* A result being stored would be a commit in the middle of the others' trial. */
    if (!members->in_state[MEMBER_READY] ||
        (together && members->in_state[MEMBER_PREPARING] + members->in_state[MEMBER_STORING] +
                         members->in_state[MEMBER_BOOTING]))
        return;
    at = together ? choose_instant(members) : 0;
    FOR_EACH (member, *members)
        if (member->state == MEMBER_READY)
            member_start(members, member, at);
}

static enum next next_trial(struct dispatch *dispatch, size_t *machine)
{
    size_t most = dispatch->setup.most_preparing;

    if (most && dispatch->members.in_state[MEMBER_PREPARING] >= most)
        return NEXT_WAIT;
    return scheduler_next(&dispatch->scheduler, machine);
}

static int hand_out(struct dispatch *dispatch, struct error *err)
{
    bool together = dispatch->setup.plan->schedule == SCHEDULE_TOGETHER;
    enum next next;
    size_t machine;
    int goes_on;

    do {
        while ((next = next_trial(dispatch, &machine)) == NEXT_TRIAL)
            participant_prepare(dispatch, machine);
        if (next == NEXT_DONE && dispatch->journal.receipts.count && rounds_will_look(dispatch) &&
            ((goes_on = journal_try_to_write(dispatch, err)) || dispatch->journal.receipts.count))
            return goes_on;
    } while ((goes_on = next == NEXT_DONE ? rounds_go_on(dispatch, err) : 0) > 0);
    if (!setups_start(dispatch) || !together)
        start_ready(&dispatch->members, together);
    dispatch->pace.is_over = next == NEXT_DONE && dispatch->scheduler.in_state[LANE_FREE];
    if (next == NEXT_DONE)
        close_all(dispatch);
    return goes_on;
}

/* Settles what nobody ran, and sees the last results stored and acknowledged. */
static int wind_up(struct dispatch *dispatch, struct error *err)
{
    scheduler_abandon(&dispatch->scheduler, (struct ending){TRIAL_CANCELLED, INTERRUPTED});
    if (persist(dispatch, journal_write, err))
        return -1;
    FOR_EACH (member, dispatch->members)
        while (member->link->state == LINK_UP && member->link->answered < member->owed_pong &&
               !dispatch->impatient)
            pump(dispatch);
    return persist(dispatch, write_end, err);
}

int dispatch_run(struct dispatch *dispatch, struct error *err)
{
    const struct dispatch_hooks *hooks = &dispatch->setup.hooks;
    struct members *members = &dispatch->members;
    uint64_t next_tick = 0;

    dispatch->waiting_since = dispatch->pace.began = monotonic_ns();
    members->under_way = true;
    members->links.redials = !dispatch->closing;
    for (size_t i = 0; i < members->count; i++)
        participant_introduce(dispatch, i);
    for (;; pump(dispatch)) {
        if (journal_write_if_due(dispatch, err) || (!dispatch->closing && hand_out(dispatch, err)))
            return -1;
        /* A round that has just been planned is stored while its first trial is being prepared. */
        if (dispatch->journal.events.count > dispatch->journal.spooled &&
            members->in_state[MEMBER_PREPARING] && !dispatch->locked_since &&
            journal_write_if_due(dispatch, err))
            return -1;
        if (members->in_state[MEMBER_GONE] == members->count || dispatch->impatient)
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
    while (dispatch->members.in_state[MEMBER_GONE] < dispatch->members.count &&
           !dispatch->impatient)
        pump(dispatch);
    boots_stop(dispatch);
    if (dispatch->setup.store)
        store_set_patience(dispatch->setup.store, STORE_PATIENCE_MS);
}

void dispatch_free(struct dispatch *dispatch)
{
    boots_stop(dispatch);
    for (size_t i = 0; i < dispatch->names.count; i++)
        arena_free(&dispatch->participants[i].arena);
    members_free(&dispatch->members);
    scheduler_free(&dispatch->scheduler);
    arena_free(&dispatch->arena);
    arena_free(&dispatch->journal.arena);
}
