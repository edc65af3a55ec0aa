#include "controller/run/scheduler.h"

void scheduler_init(struct scheduler *scheduler, const struct plan *plan, uint64_t seed,
                    size_t machines, struct scheduler_listener listener)
{
    *scheduler = (struct scheduler){plan,
                                    seed,
                                    listener,
                                    .lane_count = machines,
                                    .prng = {prng_derive(seed, 0)},
                                    .in_state = {[LANE_AWAY] = machines}};
    scheduler->lanes = arena_calloc(&scheduler->arena, machines, sizeof *scheduler->lanes);
    for (uint32_t i = 0; i < plan->case_count; i++)
        if (!plan->cases[i].follows && plan->cases[i].role == CASE_MEASURED)
            *ARENA_PUSH(&scheduler->arena, scheduler->chains, scheduler->chain_count) = i;
}

void scheduler_free(struct scheduler *scheduler)
{
    arena_free(&scheduler->arena);
}

static void set_state(struct scheduler *scheduler, size_t machine, unsigned state)
{
    scheduler->in_state[scheduler->lanes[machine].state]--;
    scheduler->in_state[state]++;
    scheduler->lanes[machine].state = state;
}

static const struct plan_case *case_at(const struct scheduler *scheduler, size_t place)
{
    return &scheduler->plan->cases[scheduler->slots[place].case_index];
}

/* What becomes of a case when an earlier one of its chain ended so. */
static struct ending after_break(enum trial_status earlier)
{
    if (earlier == TRIAL_UNSUPPORTED)
        return (struct ending){earlier, "an earlier group that shares its files is unsupported"};
    return (struct ending){TRIAL_CANCELLED,
                           "an earlier group that shares its files did not finish"};
}

void scheduler_join(struct scheduler *scheduler, size_t machine, const struct ending *checks)
{
    const struct plan *plan = scheduler->plan;
    struct lane *lane = &scheduler->lanes[machine];
    enum trial_status *chains = xcalloc(plan->case_count, sizeof *chains);
    struct ending setup = {TRIAL_OK, NULL};

    if (!lane->checks)
        lane->checks = arena_calloc(&scheduler->arena, plan->case_count, sizeof *checks);
    for (size_t i = 0; i < plan->case_count; i++) {
        enum trial_status *chain = &chains[plan->cases[i].chain];

        lane->checks[i] =
            *chain != TRIAL_OK && checks[i].status == TRIAL_OK ? after_break(*chain) : checks[i];
        *chain = *chain == TRIAL_OK ? checks[i].status : *chain;
    }
    for (size_t i = 0; i < plan->case_count; i++) {
        if (plan->cases[i].role == CASE_IDLE)
            lane->checks[i] = (struct ending){TRIAL_OK, NULL};
        else if (plan->cases[i].role == CASE_SETUP && checks[i].status != TRIAL_OK)
            setup = checks[i];
    }
    for (size_t i = 0; setup.status != TRIAL_OK && i < plan->case_count; i++)
        lane->checks[i] = setup;
    free(chains);
    lane->loss = NULL;
    set_state(scheduler, machine, LANE_BUSY);
}

void scheduler_release(struct scheduler *scheduler, size_t machine)
{
    set_state(scheduler, machine, LANE_FREE);
}

void scheduler_lose(struct scheduler *scheduler, size_t machine, const char *why)
{
    struct lane *lane = &scheduler->lanes[machine];

    lane->loss = why;
    set_state(scheduler, machine, LANE_AWAY);
    /* If it comes back, the files that its chain had left may be gone. */
    if (lane->next < scheduler->slot_count && lane->chain_status == TRIAL_OK &&
        case_at(scheduler, lane->next)->follows)
        lane->chain_status = TRIAL_LOST;
}

void scheduler_bar(struct scheduler *scheduler, size_t machine, size_t case_index,
                   struct ending why)
{
    scheduler->lanes[machine].checks[case_index] = why;
}

static bool set_status(struct scheduler *scheduler, struct lane *lane, size_t place,
                       enum trial_status status)
{
    if (trial_status_is_final(lane->statuses[place]))
        return false;
    scheduler->tally[lane->statuses[place]]--;
    scheduler->tally[status]++;
    lane->statuses[place] = (uint8_t)status;
    lane->ok_count += status == TRIAL_OK;
    return true;
}

/* 1 more than its place; or 0 if it is not planned. */
static size_t place_of(const struct scheduler *scheduler, struct slot slot)
{
    size_t cases = scheduler->plan->case_count;

    return slot.case_index < cases && slot.round && slot.round <= scheduler->rounds
               ? scheduler->places[(slot.round - 1) * cases + slot.case_index]
               : 0;
}

bool scheduler_has(const struct scheduler *scheduler, struct slot slot)
{
    return place_of(scheduler, slot) > 0;
}

bool scheduler_settle(struct scheduler *scheduler, size_t machine, struct slot slot,
                      enum trial_status status)
{
    return scheduler_has(scheduler, slot) &&
           set_status(scheduler, &scheduler->lanes[machine], place_of(scheduler, slot) - 1, status);
}

bool scheduler_finish(struct scheduler *scheduler, size_t machine, enum trial_status status)
{
    struct lane *lane = &scheduler->lanes[machine];

    lane->chain_status = !case_at(scheduler, lane->next)->leads ? TRIAL_OK
                         : lane->chain_status == TRIAL_OK       ? status
                                                                : lane->chain_status;
    return set_status(scheduler, lane, lane->next++, status);
}

struct slot scheduler_in_hand(const struct scheduler *scheduler, size_t machine)
{
    return scheduler->slots[scheduler->lanes[machine].next];
}

uint64_t scheduler_seed(const struct scheduler *scheduler, struct slot slot)
{
    return prng_derive(prng_derive(scheduler->seed, slot.round),
                       scheduler->plan->cases[slot.case_index].chain);
}

static struct ending check_of(const struct scheduler *scheduler, size_t machine, size_t place)
{
    const struct ending *checks = scheduler->lanes[machine].checks;

    return checks ? checks[scheduler->slots[place].case_index] : (struct ending){TRIAL_OK, NULL};
}

/* A finished trial is run again if a later one of its chain needs the files that it leaves. */
bool scheduler_needs(const struct scheduler *scheduler, size_t machine, size_t place)
{
    if (check_of(scheduler, machine, place).status != TRIAL_OK)
        return false;
    while (trial_status_is_final(scheduler->lanes[machine].statuses[place]))
        if (!case_at(scheduler, place++)->leads)
            return false;
    return true;
}

/* Passes the slots that it cannot or need not run. Returns whether one before `limit` is left. */
static bool advance(struct scheduler *scheduler, size_t machine, size_t limit)
{
    struct lane *lane = &scheduler->lanes[machine];

    while (lane->next < limit) {
        const struct slot *slot = &scheduler->slots[lane->next];
        struct ending why = check_of(scheduler, machine, lane->next);

        if (why.status == TRIAL_OK && lane->loss)
            why = (struct ending){TRIAL_LOST, lane->loss};
        else if (why.status == TRIAL_OK && lane->chain_status != TRIAL_OK)
            why = after_break(lane->chain_status);
        if (why.status == TRIAL_OK && scheduler_needs(scheduler, machine, lane->next))
            return true;
        if (scheduler_finish(scheduler, machine, why.status))
            scheduler->listener.skipped(scheduler->listener.context, machine, slot, why);
    }
    return false;
}

/* In step, a machine that is away misses its trial. Otherwise it can make that up if it returns. */
static bool offer(struct scheduler *scheduler, size_t machine, bool in_step)
{
    const struct lane *lane = &scheduler->lanes[machine];

    if ((lane->state != LANE_FREE && !(in_step && lane->loss)) ||
        !advance(scheduler, machine, in_step ? scheduler->position + 1 : scheduler->slot_count))
        return false;
    set_state(scheduler, machine, LANE_BUSY);
    return true;
}

/* Serial machines take turns at each trial, so that drift falls on them all alike. */
enum next scheduler_next(struct scheduler *scheduler, size_t *machine)
{
    enum schedule schedule = scheduler->plan->schedule;
    bool in_step = schedule != SCHEDULE_INDEPENDENT;
    const size_t *in_state = scheduler->in_state;

    if (in_step && in_state[LANE_BUSY] && (schedule == SCHEDULE_SERIAL || !scheduler->cursor))
        return NEXT_WAIT;
    while (scheduler->position < scheduler->slot_count &&
           (in_state[LANE_FREE] || scheduler->cursor)) {
        while (scheduler->cursor < scheduler->lane_count)
            if (offer(scheduler, *machine = scheduler->cursor++, in_step))
                return NEXT_TRIAL;
        scheduler->cursor = 0;
        scheduler->position += in_step;
        if (!in_step || in_state[LANE_BUSY])
            break;
    }
    return in_state[LANE_BUSY] ? NEXT_WAIT : NEXT_DONE;
}

/* There may be a million, so those that end alike are told of as one. */
void scheduler_abandon(struct scheduler *scheduler, struct ending why)
{
    for (size_t machine = 0; machine < scheduler->lane_count; machine++) {
        struct lane *lane = &scheduler->lanes[machine];
        struct ending own = lane->loss ? (struct ending){TRIAL_LOST, lane->loss} : why;
        bool any = false;

        for (; lane->next < scheduler->slot_count; lane->next++) {
            struct ending check = check_of(scheduler, machine, lane->next);

            if (check.status == TRIAL_OK)
                any |= set_status(scheduler, lane, lane->next, own.status);
            else if (set_status(scheduler, lane, lane->next, check.status))
                scheduler->listener.skipped(scheduler->listener.context, machine,
                                            &scheduler->slots[lane->next], check);
        }
        if (any)
            scheduler->listener.skipped(scheduler->listener.context, machine, NULL, own);
    }
}

bool scheduler_is_complete(const struct scheduler *scheduler)
{
    for (size_t i = 0; i < scheduler->lane_count; i++)
        if (!scheduler->lanes[i].ok_count)
            return false;
    return scheduler->tally[TRIAL_OK] + scheduler->tally[TRIAL_UNSUPPORTED] ==
           scheduler->lane_count * scheduler->slot_count;
}
