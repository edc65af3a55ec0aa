#include "agent/os/glimpse.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/proc.h>
#include <sys/sysctl.h>
#include <sys/user.h>

#undef MIN /* the project has its own */
#undef MAX
#include "common/text.h"

#define SPARE_THREADS 16 /* that may start between the two calls */

static void describe(const struct kinfo_proc *thread, struct os_glimpse *glimpse)
{
    const struct rusage *usage = &thread->ki_rusage;
    const char *channel = thread->ki_stat == SLOCK ? thread->ki_lockname : thread->ki_wmesg;

    *glimpse = (struct os_glimpse){
        .state = thread->ki_stat == SRUN    ? RUNNING
                 : thread->ki_stat == SSTOP ? STOPPED
                                            : BLOCKED,
        .running = thread->ki_runtime * 1000,
        .turns = (uint64_t)usage->ru_nvcsw, /* so that being preempted does not pass for sleep */
        .faults = (uint64_t)(usage->ru_minflt + usage->ru_majflt),
    };
    if (glimpse->state == BLOCKED && *channel)
        snprintf(glimpse->stack, sizeof glimpse->stack, "%s;", channel);
}

bool os_glimpse_thread(pid_t process, pid_t thread, struct os_glimpse *glimpse)
{
    int name[] = {CTL_KERN, KERN_PROC, KERN_PROC_PID | KERN_PROC_INC_THREAD, process};
    struct kinfo_proc *threads;
    size_t size = 0, at = 0, count;

    if (sysctl(name, COUNT_OF(name), NULL, &size, NULL, 0))
        return false;
    size += SPARE_THREADS * sizeof *threads;
    threads = xcalloc(1, size);
    count = sysctl(name, COUNT_OF(name), threads, &size, NULL, 0) ? 0 : size / sizeof *threads;
    while (at < count && threads[at].ki_tid != thread)
        at++;
    if (at < count)
        describe(&threads[at], glimpse);
    free(threads);
    return at < count;
}

/* The threads that serve its asynchronous I/O belong to the kernel, and not to the process. */
pid_t os_polling_thread(pid_t process, pid_t thread)
{
    (void)process, (void)thread;
    return 0;
}

pid_t os_blocked_helper(pid_t process, pid_t thread)
{
    (void)process, (void)thread;
    return 0;
}

enum wait os_wait_of(const char *stack)
{
    if (words_contain("suspfs; ufs; zfs; range;", stack))
        return WAIT_LOCK;
    if (words_contain("wdrain; flswai; vmopax;", stack))
        return WAIT_WRITEBACK;
    return WAIT_OTHER;
}
