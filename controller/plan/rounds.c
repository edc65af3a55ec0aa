#include "controller/plan/rounds.h"

#include <stdlib.h>

#include "proto/prng.h"

struct turn *rounds_shuffle(const struct plan *plan, uint64_t seed)
{
    struct turn *turns = xcalloc(plan->rounds * plan->case_count, sizeof *turns), *next = turns;
    uint32_t *heads = xcalloc(plan->case_count, sizeof *heads);
    struct prng prng = {prng_derive(seed, 0)};
    size_t chains = 0;

    for (uint32_t i = 0; i < plan->case_count; i++)
        if (!plan->cases[i].follows)
            heads[chains++] = i;
    for (uint32_t round = 1; round <= plan->rounds; round++) {
        for (size_t i = 0; i < chains; i++) {
            size_t pick = plan->rounds == 1 ? i : i + (size_t)prng_below(&prng, chains - i);
            uint32_t head = heads[pick];

            heads[pick] = heads[i];
            heads[i] = head;
            for (uint32_t at = head;; at++) {
                if (plan->cases[at].chain != head)
                    continue;
                *next++ = (struct turn){at, round};
                if (!plan->cases[at].leads)
                    break;
            }
        }
    }
    free(heads);
    return turns;
}

uint64_t rounds_trial_seed(const struct plan *plan, struct turn turn, uint64_t seed)
{
    return prng_derive(prng_derive(seed, turn.round), plan->cases[turn.case_index].chain);
}
