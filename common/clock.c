#include "common/clock.h"

#include <limits.h>

#include "common/alloc.h"

uint64_t clock_ns(clockid_t clock)
{
    struct timespec now = {0};

    clock_gettime(clock, &now); /* fails only for a clock that POSIX does not define */
    return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

uint64_t monotonic_ns(void)
{
    return clock_ns(CLOCK_MONOTONIC);
}

struct timespec timespec_of(uint64_t ns)
{
    return (struct timespec){.tv_sec = (time_t)(ns / SECOND), .tv_nsec = (long)(ns % SECOND)};
}

uint64_t timeval_ns(struct timeval time)
{
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_usec * MICROSECOND;
}

/* By relative sleeps: under libfaketime an absolute one returns at once, and its caller spins. */
void sleep_until(uint64_t monotonic)
{
    for (uint64_t now = monotonic_ns(); now < monotonic; now = monotonic_ns()) {
        struct timespec wait = timespec_of(MIN(monotonic - now, 60 * SECOND));

        nanosleep(&wait, NULL);
    }
}

int milliseconds_until(uint64_t deadline)
{
    uint64_t now = monotonic_ns();

    if (deadline == UINT64_MAX)
        return -1;
    if (deadline <= now)
        return 0;
    return (int)MIN((deadline - now + MILLISECOND - 1) / MILLISECOND, INT_MAX);
}
