#include "controller/run/blocking.h"

#include <math.h>

#include "common/map.h"

#define BLOCK_ROUNDS_OF_AUTO 2

/* Only more blocks tell a slow factor from drift, so those grow twice as fast as their length. */
unsigned blocking_choose_rounds(unsigned rounds)
{
    return rounds ? MAX((unsigned)sqrt(rounds / 2.0), 1) : BLOCK_ROUNDS_OF_AUTO;
}

static const char *slow_levels(const struct plan_case *which, struct arena *arena)
{
    const struct option_set *set = which->jobs->options;
    struct text levels = {0};

    for (size_t slot = 0; slot < set->count; slot++) {
        const struct value *value = NULL;

        for (size_t job = 0; set->at[slot]->traits & SLOW && !value && job < which->job_count;
             job++)
            value = which->jobs[job].values[slot];
        if (value)
            text_printf(&levels, "%s=%s\n", set->at[slot]->name, value->text);
    }
    return text_finish(&levels, arena);
}

/* A chain is never split, so it goes by its first case. */
struct blocking blocking_find(const struct plan *plan, const struct run *run, struct arena *arena)
{
    struct blocking blocking = {
        plan->block_rounds ? plan->block_rounds
                           : blocking_choose_rounds(run->inquiry.is_auto ? 0 : run->rounds),
        .strata = arena_calloc(arena, plan->case_count, sizeof(uint32_t))};
    struct arena scratch = {0};
    struct map firsts = {0};

    for (uint32_t i = 0; i < plan->case_count; i++) {
        const char *levels = slow_levels(&plan->cases[plan->cases[i].chain], &scratch);
        uint32_t *first = MAP_ITEM(&firsts, uint32_t, TUPLE(levels), &scratch);

        *first = *first ? *first : i + 1;
        blocking.strata[i] = *first - 1;
    }
    blocking.count = plan->case_count;
    arena_free(&scratch);
    return firsts.count > 1 ? blocking : (struct blocking){0};
}
