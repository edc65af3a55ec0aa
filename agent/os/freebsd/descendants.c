#include "agent/os/descendants.h"

#include <errno.h>
#include <signal.h>
#include <sys/param.h>
#include <unistd.h>

#include <sys/procctl.h>

int os_adopt_orphans(void)
{
    return procctl(P_PID, getpid(), PROC_REAP_ACQUIRE, NULL) && errno != EBUSY ? -1 : 0;
}

void os_kill_children(void)
{
    struct procctl_reaper_kill all = {.rk_sig = SIGKILL};

    (void)procctl(P_PID, getpid(), PROC_REAP_KILL, &all); /* it fails if there are none */
}

uint64_t os_child_wait(pid_t child)
{
    (void)child;
    return 0;
}

void os_close_from(int first)
{
    closefrom(first);
}
