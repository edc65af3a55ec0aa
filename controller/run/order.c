/* The scheduler's plans: in what order the trials of the next rounds will run. */
#include "controller/run/scheduler.h"

/* What is being added. */
struct addition {
    const bool *wanted;
    const uint32_t *neighbours;
    uint32_t round;
};

static void add_slot(struct scheduler *scheduler, struct slot slot)
{
    struct arena *arena = &scheduler->arena;

    for (struct lane *lane = scheduler->lanes; lane < scheduler->lanes + scheduler->lane_count;
         lane++) {
        lane->statuses = arena_grow(arena, lane->statuses, scheduler->slot_count, 1);
        lane->statuses[scheduler->slot_count] = TRIAL_PENDING;
    }
    scheduler->tally[TRIAL_PENDING] += scheduler->lane_count;
    scheduler->places[(slot.round - 1) * scheduler->plan->case_count + slot.case_index] =
        (uint32_t)scheduler->slot_count + 1;
    *ARENA_PUSH(arena, scheduler->slots, scheduler->slot_count) = slot;
}

/*
 * A run of a single round keeps the plan's order: there is nothing for a shuffle to even out, and a
 * plan may count on it.
 */
static void shuffle(struct scheduler *scheduler, uint32_t *items, size_t count)
{
    for (size_t i = 0; MAX(scheduler->plan->rounds, scheduler->rounds) > 1 && i < count; i++) {
        size_t pick = i + (size_t)prng_below(&scheduler->prng, count - i);
        uint32_t picked = items[pick];

        items[pick] = items[i];
        items[i] = picked;
    }
}

/* A chain is kept whole, since its cases need each other's files, and no other variant's. */
static void add_chain(struct scheduler *scheduler, uint32_t head, struct addition addition)
{
    const struct plan_case *cases = scheduler->plan->cases;
    uint32_t last = head;
    bool is_wanted = !addition.wanted || addition.wanted[head];

    while (cases[last].leads) {
        while (cases[++last].chain != head)
            continue;
        is_wanted = is_wanted || addition.wanted[last];
    }
    for (uint32_t at = head; is_wanted && at <= last; at++)
        if (cases[at].chain == head)
            add_slot(scheduler, (struct slot){at, addition.round});
}

/* One round of some chains, which it shuffles afresh. */
static void add_round(struct scheduler *scheduler, uint32_t *chains, size_t count,
                      struct addition addition)
{
    const uint32_t *neighbours = addition.neighbours;
    bool *is_added = xcalloc(count, sizeof *is_added);

    shuffle(scheduler, chains, count);
    for (size_t i = 0; i < count; i++) {
        if (is_added[i])
            continue;
        for (size_t k = i; k < (neighbours ? count : i + 1); k++) {
            if (k == i || neighbours[chains[k]] == neighbours[chains[i]]) {
                add_chain(scheduler, chains[k], addition);
                is_added[k] = true;
            }
        }
    }
    free(is_added);
}

/* A block of each stratum, from the addition's round to the scheduler's last. */
static void add_blocks(struct scheduler *scheduler, struct addition addition)
{
    const struct blocking *blocking = &scheduler->blocking;
    uint32_t *strata = xcalloc(blocking->count, sizeof *strata), first = addition.round;
    uint32_t *chains = xcalloc(scheduler->chain_count, sizeof *chains);
    size_t stratum_count = 0;

    for (uint32_t i = 0; i < blocking->count; i++)
        if (blocking->strata[i] == i)
            strata[stratum_count++] = i;
    shuffle(scheduler, strata, stratum_count);
    for (size_t s = 0; s < stratum_count; s++) {
        size_t count = 0;

        for (size_t i = 0; i < scheduler->chain_count; i++)
            if (blocking_stratum(blocking, scheduler->chains[i]) == strata[s])
                chains[count++] = scheduler->chains[i];
        for (addition.round = first; addition.round <= scheduler->rounds; addition.round++)
            add_round(scheduler, chains, count, addition);
    }
    free(chains);
    free(strata);
}

unsigned scheduler_rest_of_cycle(const struct scheduler *scheduler)
{
    unsigned length = blocking_rounds(&scheduler->blocking);

    return length - scheduler->rounds % length;
}

uint64_t scheduler_block(const struct scheduler *scheduler, struct slot slot)
{
    return (uint64_t)blocking_cycle(&scheduler->blocking, slot.round) << 32 |
           blocking_stratum(&scheduler->blocking, slot.case_index);
}

void scheduler_plan_rounds(struct scheduler *scheduler, unsigned count, const bool *wanted,
                           const uint32_t *neighbours)
{
    for (uint32_t last = scheduler->rounds + count; scheduler->rounds < last;) {
        struct addition addition = {wanted, neighbours, scheduler->rounds + 1};
        uint32_t until = MIN(scheduler->rounds + scheduler_rest_of_cycle(scheduler), last);
        size_t first = scheduler->slot_count;

        while (scheduler->rounds < until)
            scheduler->places =
                arena_grow(&scheduler->arena, scheduler->places, scheduler->rounds++,
                           scheduler->plan->case_count * sizeof(uint32_t));
        if (scheduler->blocking.count)
            add_blocks(scheduler, addition);
        else
            add_round(scheduler, scheduler->chains, scheduler->chain_count, addition);
        scheduler->listener.planned(scheduler->listener.context, scheduler->slots + first,
                                    scheduler->slot_count - first);
    }
}
