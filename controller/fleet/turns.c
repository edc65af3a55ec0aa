#include "controller/fleet/turns.h"
#include "controller/fleet/inspect.h"

#include <string.h>

void turns_begin(struct dispatch *dispatch)
{
    size_t cases = dispatch->setup.plan->case_count;

    dispatch->turn_of = arena_calloc(&dispatch->arena, dispatch->turn_count, sizeof(uint32_t));
    for (uint32_t t = 0; t < dispatch->turn_count; t++) {
        struct turn turn = dispatch->setup.turns[t];

        dispatch->turn_of[(turn.round - 1) * cases + turn.case_index] = t;
    }
    for (size_t i = 0; i < dispatch->count; i++)
        dispatch->members[i].statuses =
            memset(arena_calloc(&dispatch->arena, dispatch->turn_count, 1), TRIAL_PENDING,
                   dispatch->turn_count);
    dispatch->tally[TRIAL_PENDING] = dispatch->count * dispatch->turn_count;
}

static size_t turn_at(const struct dispatch *dispatch, struct turn turn)
{
    const struct plan *plan = dispatch->setup.plan;

    if (turn.case_index >= plan->case_count || !turn.round || turn.round > plan->rounds)
        return dispatch->turn_count;
    return dispatch->turn_of[(turn.round - 1) * plan->case_count + turn.case_index];
}

size_t turns_find(const struct dispatch *dispatch, const struct member *member,
                  const Iolab__TrialId *id)
{
    if (!id || !id->run || !id->machine || strcmp(id->run, member->id.run) != 0 ||
        strcmp(id->machine, member->id.machine) != 0)
        return dispatch->turn_count;
    return turn_at(dispatch, (struct turn){id->case_index, id->round});
}

static void set_status(struct dispatch *dispatch, struct member *member, size_t turn,
                       enum trial_status status)
{
    dispatch->tally[member->statuses[turn]]--;
    dispatch->tally[status]++;
    member->statuses[turn] = (uint8_t)status;
    member->ok_count += status == TRIAL_OK;
}

void turns_recall(struct dispatch *dispatch, size_t index, struct turn turn,
                  enum trial_status status)
{
    size_t at = turn_at(dispatch, turn);

    if (at < dispatch->turn_count && trial_status_is_final(status))
        set_status(dispatch, &dispatch->members[index], at, status);
}

static void enqueue(struct dispatch *dispatch, struct outcome outcome)
{
    *ARENA_PUSH(&dispatch->unstored.arena, dispatch->unstored.outcomes, dispatch->unstored.count) =
        outcome;
}

void turns_warn(struct dispatch *dispatch, const struct member *member, const char *text)
{
    enqueue(dispatch, (struct outcome){OUTCOME_WARNING, member->id.machine,
                                       .error = arena_strdup(&dispatch->unstored.arena, text)});
}

void turns_introduce(struct dispatch *dispatch, const struct member *member)
{
    enqueue(dispatch,
            (struct outcome){OUTCOME_FACTS, member->id.machine, .boot_id = member->opened->boot_id,
                             .facts_digest = member->facts_digest, .opened = member->opened});
    for (size_t i = 0; i < member->opened->n_notes; i++)
        turns_warn(dispatch, member, member->opened->notes[i]);
}

void turns_record(struct dispatch *dispatch, struct member *member, size_t turn,
                  struct clearance end, const Iolab__Result *result)
{
    struct outcome outcome = {OUTCOME_TRIAL, member->id.machine, dispatch->setup.turns[turn],
                              end.status,    end.error,          .result = result};

    if (trial_status_is_final(member->statuses[turn]))
        return;
    /* A result says itself where it was made: the machine may have rebooted since. */
    if (result) {
        outcome.boot_id = result->boot_id;
        outcome.facts_digest =
            result->n_changed_facts
                ? inspect_digest_facts(result->facts_digest, result->changed_facts,
                                       result->n_changed_facts, &dispatch->unstored.arena)
                : result->facts_digest;
    } else if (member->opened && end.status != TRIAL_LOST) {
        outcome.boot_id = member->opened->boot_id;
        outcome.facts_digest = member->facts_digest;
    }
    set_status(dispatch, member, turn, end.status);
    enqueue(dispatch, outcome);
}

static const struct plan_case *case_at(const struct dispatch *dispatch, size_t turn)
{
    return &dispatch->setup.plan->cases[dispatch->setup.turns[turn].case_index];
}

void turns_settle(struct dispatch *dispatch, struct member *member, struct clearance end,
                  const Iolab__Result *result)
{
    turns_record(dispatch, member, member->next, end, result);
    member->refusals = 0;
    member->waits_until = 0;
    member->chain_status = member->chain_status == TRIAL_OK ? end.status : member->chain_status;
    if (!case_at(dispatch, member->next++)->leads)
        member->chain_status = TRIAL_OK;
}

struct clearance turns_after_break(enum trial_status earlier)
{
    if (earlier == TRIAL_UNSUPPORTED)
        return (struct clearance){earlier, "an earlier group that shares its files is unsupported"};
    return (struct clearance){TRIAL_CANCELLED,
                              "an earlier group that shares its files did not finish"};
}

/* A finished trial is run again if a later one of its chain needs the files that it leaves. */
bool turns_is_needed(const struct dispatch *dispatch, const struct member *member, size_t turn)
{
    while (trial_status_is_final(member->statuses[turn]))
        if (!case_at(dispatch, turn++)->leads)
            return false;
    return true;
}

bool turns_advance(struct dispatch *dispatch, struct member *member, size_t limit)
{
    while (member->next < limit) {
        struct clearance end = member->clearances[dispatch->setup.turns[member->next].case_index];

        if (end.status == TRIAL_OK && member->chain_status != TRIAL_OK)
            end = turns_after_break(member->chain_status);
        if (end.status == TRIAL_OK && turns_is_needed(dispatch, member, member->next))
            return true;
        turns_settle(dispatch, member, end, NULL);
    }
    return false;
}

void turns_give_up(struct dispatch *dispatch, struct member *member, size_t limit,
                   struct clearance why)
{
    while (member->next < limit) {
        size_t which = dispatch->setup.turns[member->next].case_index;
        bool was_cleared = !member->clearances || member->clearances[which].status == TRIAL_OK;

        turns_settle(dispatch, member, was_cleared ? why : member->clearances[which], NULL);
    }
}

void turns_abandon(struct dispatch *dispatch, struct member *member, struct clearance why)
{
    bool any = false;

    for (; member->next < dispatch->turn_count; member->next++) {
        size_t which = dispatch->setup.turns[member->next].case_index;

        if (member->clearances && member->clearances[which].status != TRIAL_OK) {
            turns_record(dispatch, member, member->next, member->clearances[which], NULL);
        } else if (!trial_status_is_final(member->statuses[member->next])) {
            set_status(dispatch, member, member->next, why.status);
            any = true;
        }
    }
    if (any)
        enqueue(dispatch, (struct outcome){OUTCOME_REST, member->id.machine, .status = why.status,
                                           .error = why.error});
}
