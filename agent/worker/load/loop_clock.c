#include "agent/worker/load/loop_clock.h"

#include "agent/os/os.h"

#ifdef HAVE_CYCLE_COUNTER

/* Each end is known to about 30 ns, so this bounds the error at 30 parts in a million. */
#define LEAST_SPAN (2 * MILLISECOND)

/* The tightest of several tries, since any one may be interrupted. */
void loop_clock_mark(struct loop_clock *clock)
{
    uint64_t tightest = UINT64_MAX;

    *clock = (struct loop_clock){0};
    for (int i = 0; i < 16; i++) {
        uint64_t before = loop_clock_cycles(), ns = monotonic_ns(), after = loop_clock_cycles();

        if (after - before < tightest) {
            tightest = after - before;
            clock->cycles = before + tightest / 2;
            clock->ns = ns;
        }
    }
}

void loop_clock_calibrate(struct loop_clock *clock)
{
    struct loop_clock later;

    if (!os_trusts_cycle_counter())
        return;
    sleep_until(clock->ns + LEAST_SPAN);
    loop_clock_mark(&later);
    if (later.cycles > clock->cycles)
        clock->scale = (uint64_t)((double)(later.ns - clock->ns) * 0x1p32 /
                                  (double)(later.cycles - clock->cycles));
}

#else

void loop_clock_mark(struct loop_clock *clock)
{
    *clock = (struct loop_clock){0};
}

void loop_clock_calibrate(struct loop_clock *clock)
{
    (void)clock;
}

#endif
