#include "agent/os/threads.h"

#include <pthread_np.h>
#include <sys/resource.h>

#include "common/clock.h"

#define STATISTICS_HZ 127

pid_t os_thread_id(void)
{
    return pthread_getthreadid_np();
}

int os_open_thread_times(void)
{
    return -1;
}

struct os_thread_times os_thread_times(int fd)
{
    struct rusage usage = {0};

    (void)fd;
    getrusage(RUSAGE_THREAD, &usage); /* fails only for a bad argument */
    return (struct os_thread_times){timeval_ns(usage.ru_utime), timeval_ns(usage.ru_stime),
                                    TIME_UNKNOWN};
}

uint64_t os_tick_length(void)
{
    return SECOND / STATISTICS_HZ;
}
