#include "controller/run/journal.h"

#include "common/clock.h"
#include "controller/fleet/inspect.h"
#include "controller/run/boots.h"
#include "controller/store/record.h"

#define LONGEST_UNSTORED (10 * SECOND) /* while one machine keeps the others waiting */
#define LONGEST_PUT_OFF (250 * MILLISECOND)
#define LONGEST_UNTOLD_LOCK (2 * SECOND)

void journal_add(struct journal *journal, struct event event)
{
    *ARENA_PUSH(&journal->arena, journal->events.list, journal->events.count) = event;
}

/* A result says itself where it was made: the machine may have rebooted since. */
void journal_add_trial(struct dispatch *dispatch, size_t machine, const struct slot *slot,
                       struct ending ending, const Iolab__Result *result)
{
    const struct participant *own = &dispatch->participants[machine];
    struct event event = {slot ? EVENT_TRIAL : EVENT_REST, dispatch->names.list[machine],
                          .slot = slot ? *slot : (struct slot){0}, .ending = ending,
                          .result = result};

    if (result && ending.status != TRIAL_CANCELLED && !dispatch->journal.spooled++)
        dispatch->journal.oldest = monotonic_ns();
    if (result) {
        event.boot_id = result->boot_id;
        event.facts_digest =
            result->n_changed_facts
                ? inspect_digest_facts(result->facts_digest, result->changed_facts,
                                       result->n_changed_facts, &dispatch->journal.arena)
                : result->facts_digest;
    } else if (own->opened && ending.status != TRIAL_LOST &&
               (!slot || boots_suit(dispatch, machine, slot->case_index))) {
        event.boot_id = own->opened->boot_id;
        event.facts_digest = own->facts_digest;
    }
    journal_add(&dispatch->journal, event);
}

void journal_keep_receipt(struct journal *journal, struct member *member,
                          const Iolab__Result *result, struct arena *arena)
{
    arena_move(&journal->arena, arena);
    *ARENA_PUSH(&journal->arena, journal->receipts.list, journal->receipts.count) =
        (struct receipt){member, result->id};
}

bool journal_is_locked_out(struct dispatch *dispatch, int status, const struct error *err)
{
    const struct dispatch_hooks *hooks = &dispatch->setup.hooks;
    bool locked = status && err->kind == ERROR_BUSY;

    dispatch->locked_since = !locked                  ? 0
                             : dispatch->locked_since ? dispatch->locked_since
                                                      : monotonic_ns();
    if (locked && monotonic_ns() > dispatch->locked_since + LONGEST_UNTOLD_LOCK)
        hooks->locked_out(hooks->context, err->text);
    return locked && !dispatch->impatient;
}

static void release_storing(struct dispatch *dispatch)
{
    for (size_t i = 0; dispatch->members.in_state[MEMBER_STORING] && i < dispatch->members.count;
         i++) {
        if (dispatch->members.list[i].state == MEMBER_STORING) {
            member_set_state(&dispatch->members, &dispatch->members.list[i], MEMBER_IDLE);
            scheduler_release(&dispatch->scheduler, i);
        }
    }
}

/* An agent hears of a commit only after it, and until then keeps the result. */
int journal_write(struct dispatch *dispatch, struct error *err)
{
    struct journal *journal = &dispatch->journal;

    if (journal->events.count &&
        record_events(dispatch->setup.store, dispatch->setup.run->id, journal->events, err))
        return -1;
    FOR_EACH (receipt, journal->receipts)
        member_acknowledge(&dispatch->members, receipt->member, receipt->id);
    release_storing(dispatch);
    arena_free(&journal->arena);
    *journal = (struct journal){0};
    return 0;
}

int journal_try_to_write(struct dispatch *dispatch, struct error *err)
{
    int status = journal_write(dispatch, err);

    return journal_is_locked_out(dispatch, status, err) ? 0 : status;
}

/* Whether each case that can run has been seen to take less than a commit may be put off. */
static bool are_trials_brief(const struct dispatch *dispatch)
{
    const struct ending *checks = dispatch->scheduler.lanes[0].checks;
    const struct plan *plan = dispatch->setup.plan;

    for (size_t i = 0; i < plan->case_count; i++)
        if (dispatch->trial_time[i]
                ? dispatch->trial_time[i] > LONGEST_PUT_OFF / 2
                : plan->cases[i].role == CASE_MEASURED && (!checks || checks[i].status == TRIAL_OK))
            return false;
    return true;
}

/*
 * A commit takes longer than all else between two trials, so brief ones share one. Nothing is at
 * risk meanwhile, as long as all that waits is results, which are in their agents' spools.
 */
static bool may_put_off_storing(const struct dispatch *dispatch)
{
    const struct journal *journal = &dispatch->journal;

    return journal->events.count == journal->spooled && journal->spooled && !dispatch->closing &&
           !dispatch->locked_since && monotonic_ns() < journal->oldest + LONGEST_PUT_OFF &&
           are_trials_brief(dispatch);
}

/* In step, one commit serves all the machines, and none falls within a trial that is running. */
static bool is_time_to_store(const struct dispatch *dispatch)
{
    return dispatch->setup.plan->schedule == SCHEDULE_INDEPENDENT || dispatch->interrupted ||
           !dispatch->members.in_state[MEMBER_RUNNING] ||
           monotonic_ns() - dispatch->waiting_since > LONGEST_UNSTORED;
}

int journal_write_if_due(struct dispatch *dispatch, struct error *err)
{
    if (!dispatch->members.in_state[MEMBER_STORING] && !dispatch->journal.spooled)
        dispatch->waiting_since = monotonic_ns();
    if (!is_time_to_store(dispatch))
        return 0;
    if (!may_put_off_storing(dispatch))
        return journal_try_to_write(dispatch, err);
    release_storing(dispatch);
    return 0;
}
