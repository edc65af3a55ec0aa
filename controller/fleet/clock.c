#include "controller/fleet/clock.h"

#include "common/alloc.h"

#define DRIFT_DIVISOR 10000 /* crystals differ by up to 100 parts in a million */

void clock_add(struct remote_clock *clock, struct clock_probe probe)
{
    clock->probes[clock->count++ % CLOCK_PROBES] = probe;
}

struct clock_estimate clock_estimate(const struct remote_clock *clock, uint64_t now)
{
    struct clock_estimate best = {0, UINT64_MAX};

    for (size_t i = 0; i < MIN(clock->count, CLOCK_PROBES); i++) {
        const struct clock_probe *probe = &clock->probes[i];
        uint64_t half = (probe->received - probe->sent) / 2;
        uint64_t error = half + (now - probe->received) / DRIFT_DIVISOR;

        if (error < best.error)
            best = (struct clock_estimate){(int64_t)(probe->remote - (probe->sent + half)), error};
    }
    return best;
}
