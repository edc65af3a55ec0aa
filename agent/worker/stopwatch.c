#include "agent/worker/stopwatch.h"

#include "agent/os/os.h"

#ifdef HAVE_CYCLE_COUNTER

/* Each end is known to about 30 ns, so this bounds the error at 30 parts in a million. */
#define LEAST_SPAN (2 * MILLISECOND)

/* The tightest of several tries, since any one may be interrupted. */
void stopwatch_mark(struct stopwatch *watch)
{
    uint64_t tightest = UINT64_MAX;

    *watch = (struct stopwatch){0};
    for (int i = 0; i < 16; i++) {
        uint64_t before = stopwatch_cycles(), ns = monotonic_ns(), after = stopwatch_cycles();

        if (after - before < tightest) {
            tightest = after - before;
            watch->cycles = before + tightest / 2;
            watch->ns = ns;
        }
    }
}

void stopwatch_calibrate(struct stopwatch *watch)
{
    struct stopwatch later;

    if (!os_trusts_cycle_counter())
        return;
    sleep_until(watch->ns + LEAST_SPAN);
    stopwatch_mark(&later);
    if (later.cycles > watch->cycles)
        watch->scale = (uint64_t)((double)(later.ns - watch->ns) * 0x1p32 /
                                  (double)(later.cycles - watch->cycles));
}

#else

void stopwatch_mark(struct stopwatch *watch)
{
    *watch = (struct stopwatch){0};
}

void stopwatch_calibrate(struct stopwatch *watch)
{
    (void)watch;
}

#endif
