#include "controller/run/stacks.h"

#include <inttypes.h>

bool stacks_drop_unknown(const Iolab__Welcome *welcome, Iolab__Case *message)
{
    bool dropped = false;

    if (names_find((const char **)welcome->capabilities, welcome->n_capabilities, "stacks") >= 0)
        return false;
    for (size_t i = 0; i < message->n_jobs; i++) {
        if (message->jobs[i]->stacks == IOLAB__STACKS__STACKS_AUTO) {
            message->jobs[i]->has_stacks = false;
            dropped = true;
        }
    }
    return dropped;
}

const char *stacks_new_warning(struct participant *own, const Iolab__Result *result)
{
    if (result->note && !own->has_noted_trial) {
        own->has_noted_trial = true;
        return result->note;
    }
    for (size_t i = 0; i < result->n_jobs && !own->has_lost_samples; i++) {
        own->has_lost_samples = result->jobs[i]->lost_samples;
        if (own->has_lost_samples)
            return arena_printf(
                &own->arena,
                "a trial lost %" PRIu64 " samples of stacks, as the agent fell "
                "behind; leave it a CPU. The view budgets counts them for each trial",
                result->jobs[i]->lost_samples);
    }
    return NULL;
}
