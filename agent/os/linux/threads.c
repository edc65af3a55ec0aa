#include "agent/os/threads.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/clock.h"

/*
 * The calling thread's clocks of ticks, which libc has no names for. getrusage will not do: it
 * divides the exact CPU time by the ticks of the thread's whole life, its preparations included.
 */
#define CLOCK_THREAD_TICKS (-4)
#define CLOCK_THREAD_USER_TICKS (-3)

pid_t os_thread_id(void)
{
    return (pid_t)syscall(SYS_gettid);
}

struct schedstat {
    uint64_t running, runnable, turns;
};

/* A kernel that does not keep these gives zeros. */
static bool parse_schedstat(char *text, struct schedstat *stat)
{
    stat->running = strtoull(text, &text, 10);
    stat->runnable = strtoull(text, &text, 10);
    stat->turns = strtoull(text, &text, 10);
    return stat->turns > 0;
}

int os_open_thread_times(void)
{
    return open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
}

struct os_thread_times os_thread_times(int fd)
{
    uint64_t user = clock_ns(CLOCK_THREAD_USER_TICKS), all = clock_ns(CLOCK_THREAD_TICKS);
    struct schedstat stat;
    char text[80] = "";
    bool known = fd >= 0 && !lseek(fd, 0, SEEK_SET) && read(fd, text, sizeof text - 1) > 0 &&
                 parse_schedstat(text, &stat);

    return (struct os_thread_times){user, all - user, known ? stat.runnable : TIME_UNKNOWN};
}

uint64_t os_tick_length(void)
{
    struct timespec length = {0};

    clock_getres(CLOCK_THREAD_TICKS, &length);
    return MAX((uint64_t)length.tv_nsec, MILLISECOND);
}
