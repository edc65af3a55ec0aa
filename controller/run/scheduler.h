/*
 * Which trial is next, or are we done? The scheduler plans a run round by round, hands its trials
 * to the machines as the schedule allows, and accounts for every one. It does no I/O: it is told
 * what has happened, and tells its listener what to store.
 */
#pragma once

#include "common/prng.h"
#include "controller/plan/plan.h"

struct scheduler_listener {
    /* A cycle, or the rest of one, in running order. The slots last as long as the scheduler. */
    void (*planned)(void *context, const struct slot *slots, size_t count);
    /* A trial that will not be run; or with no slot, all that the machine still has pending. */
    void (*skipped)(void *context, size_t machine, const struct slot *slot, struct ending why);
    void *context;
};

/* One machine's trials. Others only read it. */
struct lane {
    enum {
        LANE_AWAY, /* it has not joined, or has been lost */
        LANE_BUSY, /* with a trial; or with storing, until it is released */
        LANE_FREE,
    } state;
    const char *loss;      /* why it is away, if it has been lost */
    struct ending *checks; /* whether each case can run there; NULL until it has joined */
    uint8_t *statuses;     /* of each slot */
    size_t next;           /* the slot in hand, or the next one */
    size_t ok_count;
    enum trial_status chain_status; /* of the first case of the chain in hand that was not ok */
};

struct scheduler {
    const struct plan *plan;
    uint64_t seed;
    struct scheduler_listener listener;
    struct blocking blocking; /* set it before any round is planned */
    struct slot *slots;       /* all that are planned, in their order */
    size_t slot_count;
    uint32_t rounds;
    struct lane *lanes;
    size_t lane_count;
    size_t tally[TRIAL_STATUSES];

    struct arena arena;
    struct prng prng;
    uint32_t *chains; /* the first case of each */
    uint32_t *places; /* by round and case: 1 more than the slot's place, or 0 */
    size_t chain_count, in_state[LANE_FREE + 1];
    size_t position; /* the slot that is being handed out in step */
    size_t cursor;   /* the next lane to ask */
};

void scheduler_init(struct scheduler *scheduler, const struct plan *plan, uint64_t seed,
                    size_t machines, struct scheduler_listener listener);
void scheduler_free(struct scheduler *scheduler);

/*
 * Adds rounds of the cases that are `wanted`, in an order that follows from the plan and the seed.
 * Cases with the same number among `neighbours` run back to back. Either may be NULL. With blocks,
 * the rounds of one cycle that are added together run as one block of each stratum.
 */
void scheduler_plan_rounds(struct scheduler *scheduler, unsigned count, const bool *wanted,
                           const uint32_t *neighbours);

/* How many rounds would complete the cycle, or make the next. */
unsigned scheduler_rest_of_cycle(const struct scheduler *scheduler);

/* The same for all the slots of one block, and for no others. */
uint64_t scheduler_block(const struct scheduler *scheduler, struct slot slot);

/* A machine has checked the cases, for the first time or again. It is busy until it is released. */
void scheduler_join(struct scheduler *scheduler, size_t machine, const struct ending *checks);
void scheduler_release(struct scheduler *scheduler, size_t machine);

/* Finish its trial in hand first, if it has one. The reason must last. */
void scheduler_lose(struct scheduler *scheduler, size_t machine, const char *why);

/* A case can no longer run there. The reason must last. */
void scheduler_bar(struct scheduler *scheduler, size_t machine, size_t case_index,
                   struct ending why);

enum next {
    NEXT_TRIAL, /* the machine is to run its slot in hand. Ask again at once */
    NEXT_WAIT,
    NEXT_DONE, /* unless another round is planned */
};

enum next scheduler_next(struct scheduler *scheduler, size_t *machine);

struct slot scheduler_in_hand(const struct scheduler *scheduler, size_t machine);

/* The seed that the cases of a chain share in a round. */
uint64_t scheduler_seed(const struct scheduler *scheduler, struct slot slot);

/*
 * A trial has ended: the one in hand, or any at all, as when a result comes late or a run is
 * resumed. Both return whether that is to be stored, which it is not if the trial has a final
 * status already.
 */
bool scheduler_finish(struct scheduler *scheduler, size_t machine, enum trial_status status);
bool scheduler_settle(struct scheduler *scheduler, size_t machine, struct slot slot,
                      enum trial_status status);

bool scheduler_has(const struct scheduler *scheduler, struct slot slot);

/* Whether the machine will run the slot at this place, unless something goes wrong. */
bool scheduler_needs(const struct scheduler *scheduler, size_t machine, size_t place);

/* Ends all that has not run: as lost on a machine that is, and otherwise for this reason. */
void scheduler_abandon(struct scheduler *scheduler, struct ending why);

/* Every trial is ok or unsupported, and every machine has a result. */
bool scheduler_is_complete(const struct scheduler *scheduler);
