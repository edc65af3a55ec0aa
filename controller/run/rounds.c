#include "controller/run/rounds.h"

#include <string.h>

#include "controller/model/looks.h"

/*
 * Gives one number to cases that differ only in what a gate asks about. They then run back to back,
 * and so drift less apart.
 */
static uint32_t *find_neighbours(struct dispatch *dispatch)
{
    const struct run *run = dispatch->setup.run;
    uint32_t *numbers = arena_calloc(&dispatch->arena, run->case_count, sizeof *numbers);
    const char *by = run->inquiry.by;
    struct map groups = {0};

    for (size_t i = 0; i < run->case_count; i++) {
        bool by_option = !by || properties_get(run->cases[i].levels, by);
        struct properties held = {0};
        uint32_t *number;

        FOR_EACH (level, run->cases[i].levels)
            if (by && strcmp(level->name, by) != 0)
                properties_set(&held, level->name, level->value, &dispatch->arena);
        number = MAP_ITEM(&groups, uint32_t,
                          TUPLE(by_option ? run->cases[i].jobs->name : "",
                                properties_spell(held, &dispatch->arena)),
                          &dispatch->arena);
        numbers[i] = *number = *number ? *number : (uint32_t)groups.count;
    }
    return numbers;
}

/* Marks the cases of a round, and returns the slot after its last. The slots are by round. */
static size_t mark_cases(const struct run *run, struct slots slots, size_t next, uint32_t round,
                         bool *planned)
{
    memset(planned, 0, run->case_count * sizeof *planned);
    for (; next < slots.count && slots.list[next].round <= round; next++)
        planned[MIN(slots.list[next].case_index, run->case_count - 1)] = true;
    return next;
}

/* The rounds of a cycle are planned together, as far as they have the same cases. */
void rounds_recall(struct dispatch *dispatch, struct slots slots)
{
    struct scheduler *scheduler = &dispatch->scheduler;
    const struct run *run = dispatch->setup.run;
    bool *planned = xcalloc(2, run->case_count), *later = planned + run->case_count;
    size_t next = 0;

    scheduler->blocking = run->inquiry.blocking;
    dispatch->pace.neighbours = run->inquiry.is_gate ? find_neighbours(dispatch) : NULL;
    while (run->id && scheduler->rounds < run->rounds) {
        unsigned most = MIN(scheduler_rest_of_cycle(scheduler), run->rounds - scheduler->rounds);
        unsigned count = 1;

        next = mark_cases(run, slots, next, scheduler->rounds + 1, planned);
        for (; count < most; count++) {
            size_t after = mark_cases(run, slots, next, scheduler->rounds + 1 + count, later);

            if (memcmp(planned, later, run->case_count) != 0)
                break;
            next = after;
        }
        scheduler_plan_rounds(scheduler, count, slots.count ? planned : NULL,
                              dispatch->pace.neighbours);
    }
    free(planned);
}

/* Up to the end of a cycle, and at most so many. Returns how many. */
static unsigned add_rounds(struct dispatch *dispatch, unsigned most)
{
    unsigned count = MIN(scheduler_rest_of_cycle(&dispatch->scheduler), most);
    struct pace *pace = &dispatch->pace;

    pace->round_began = monotonic_ns();
    pace->round_slots = dispatch->scheduler.slot_count;
    pace->ok_before = dispatch->scheduler.tally[TRIAL_OK];
    scheduler_plan_rounds(&dispatch->scheduler, count, pace->wanted, pace->neighbours);
    pace->round_slots = dispatch->scheduler.slot_count - pace->round_slots;
    dispatch->setup.run->rounds = dispatch->scheduler.rounds;
    return count;
}

void rounds_begin(struct dispatch *dispatch)
{
    const struct run *run = dispatch->setup.run;
    unsigned count = run->id ? dispatch->setup.more_rounds : run->rounds;

    dispatch->pace.spent_before = run->inquiry.spent;
    if (count && run->inquiry.is_auto && run->inquiry.allowed > run->inquiry.spent)
        count = scheduler_rest_of_cycle(&dispatch->scheduler);
    while (count)
        count -= add_rounds(dispatch, count);
}

uint64_t rounds_time_spent(const struct dispatch *dispatch)
{
    return dispatch->pace.spent_before +
           (dispatch->pace.began ? monotonic_ns() - dispatch->pace.began : 0);
}

/* A gate ends at its first failure, and goes on only with the rows that have not cleared. */
static bool keep_open_rows(struct dispatch *dispatch, const struct effects *effects)
{
    bool *wanted = dispatch->pace.wanted;
    size_t cases = dispatch->setup.run->case_count;

    dispatch->pace.wanted = wanted =
        wanted ? wanted : arena_calloc(&dispatch->arena, cases, sizeof *wanted);
    memset(wanted, 0, cases * sizeof *wanted);
    FOR_EACH (row, *effects) {
        if (row->answer.verdict == VERDICT_WORSE)
            return false;
        wanted[row->pair->baseline.batches.list[0]->case_position] |= !row->is_cleared;
        wanted[row->pair->other.batches.list[0]->case_position] |= !row->is_cleared;
    }
    return true;
}

/* It goes by the last cycle, less the files that only the first has had to write. */
static bool has_room(const struct dispatch *dispatch)
{
    const struct scheduler *scheduler = &dispatch->scheduler;
    const struct inquiry *inquiry = &dispatch->setup.run->inquiry;
    const struct pace *pace = &dispatch->pace;
    uint32_t cycles = blocking_cycle(&scheduler->blocking, scheduler->rounds);
    unsigned more = scheduler_rest_of_cycle(scheduler);
    uint64_t last = pace->round_slots ? monotonic_ns() - MAX(pace->round_began, pace->began)
                                      : inquiry->spent / cycles;
    uint64_t writing =
        cycles > 1 || scheduler->blocking.count
            ? 0
            : pace->writing_time /
                  (scheduler->plan->schedule == SCHEDULE_SERIAL ? 1 : scheduler->lane_count);

    return inquiry->spent + last - MIN(writing, last) <= inquiry->allowed &&
           scheduler->rounds + more <= MAX_ROUNDS &&
           (scheduler->slot_count + more * scheduler->plan->case_count) * scheduler->lane_count <=
               MAX_TRIALS;
}

static bool is_look_due(const struct dispatch *dispatch)
{
    uint32_t cycles = blocking_cycle(&dispatch->scheduler.blocking, dispatch->scheduler.rounds);

    return cycles >= FIRST_LOOK &&
           (!dispatch->pace.round_slots || looks_next(cycles - 1) == cycles);
}

bool rounds_will_look(const struct dispatch *dispatch)
{
    uint32_t cycles = blocking_cycle(&dispatch->scheduler.blocking, dispatch->scheduler.rounds);

    return dispatch->setup.run->inquiry.is_auto &&
           (is_look_due(dispatch) || (dispatch->setup.hooks.shows_effects && cycles < FIRST_LOOK));
}

int rounds_go_on(struct dispatch *dispatch, struct error *err)
{
    const struct dispatch_hooks *hooks = &dispatch->setup.hooks;
    const struct scheduler *scheduler = &dispatch->scheduler;
    struct run *run = dispatch->setup.run;
    bool is_look = is_look_due(dispatch);
    const struct effects *effects;

    run->inquiry.spent = rounds_time_spent(dispatch);
    if (!run->inquiry.is_auto || !scheduler->in_state[LANE_FREE] ||
        scheduler->tally[TRIAL_OK] == dispatch->pace.ok_before || !has_room(dispatch))
        return 0;
    if (rounds_will_look(dispatch)) {
        if (!(effects = hooks->look(hooks->context, err)))
            return -1;
        if (is_look && (!effects->open || (effects->is_gate && !keep_open_rows(dispatch, effects))))
            return 0;
    }
    add_rounds(dispatch, MAX_ROUNDS);
    return 1;
}
