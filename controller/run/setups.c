#include "controller/run/setups.h"

#include "common/clock.h"

void setups_forget(struct dispatch *dispatch, size_t machine)
{
    dispatch->participants[machine].setting_up.next = 0;
}

/* Each has a round of its own, so that no agent takes it for a repeat. */
struct slot setups_next(struct dispatch *dispatch, size_t machine)
{
    struct setting_up *own = &dispatch->participants[machine].setting_up;
    struct slot in_hand = scheduler_in_hand(&dispatch->scheduler, machine);
    const struct blocking *blocking = &dispatch->scheduler.blocking;
    uint32_t stratum = blocking_stratum(blocking, in_hand.case_index);
    const struct plan *plan = dispatch->setup.plan;

    if (!plan->has_setup)
        return in_hand;
    if (stratum != own->stratum && plan_job_value(plan->cases[in_hand.case_index].jobs, "mkfs"))
        own->next = 0;
    if (own->is_undone && !plan->cases[in_hand.case_index].follows) {
        own->next = 0;
        own->is_undone = false;
    }
    own->stratum = stratum;
    while (own->next < plan->case_count && (plan->cases[own->next].role != CASE_SETUP ||
                                            blocking_stratum(blocking, own->next) != stratum))
        own->next++;
    own->is_running = own->next < plan->case_count;
    own->is_undone |= !own->is_running && plan->cases[in_hand.case_index].undoes_setup;
    return own->is_running ? (struct slot){own->next, ++own->count} : in_hand;
}

struct ending setups_take(struct dispatch *dispatch, size_t machine, struct ending ending)
{
    struct setting_up *own = &dispatch->participants[machine].setting_up;

    own->is_running = false;
    if (ending.status == TRIAL_OK && !dispatch->scheduler.tally[TRIAL_OK])
        dispatch->pace.began = monotonic_ns(); /* the budget is for the trials */
    if (ending.status == TRIAL_CANCELLED || dispatch->members.list[machine].close_sent)
        return (struct ending){TRIAL_CANCELLED, INTERRUPTED};
    own->next += ending.status == TRIAL_OK;
    if (ending.status == TRIAL_OK)
        return ending;
    ending.error = arena_printf(&dispatch->arena, "its setup did not finish: %s",
                                ending.error ? ending.error : "no reason was given");
    for (size_t i = 0; i < dispatch->setup.plan->case_count; i++)
        scheduler_bar(&dispatch->scheduler, machine, i, ending);
    return ending;
}

bool setups_start(struct dispatch *dispatch)
{
    bool any = false;

    for (size_t i = 0; dispatch->setup.plan->has_setup && i < dispatch->members.count; i++) {
        struct member *member = &dispatch->members.list[i];
        bool is_own =
            dispatch->participants[i].setting_up.is_running && member_has_trial_in_hand(member);

        if (is_own && member->state == MEMBER_READY)
            member_start(&dispatch->members, member, 0);
        any |= is_own;
    }
    return any;
}
