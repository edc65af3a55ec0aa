#include "agent/os/os.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include <sys/cpuset.h>
#include <sys/mman.h>
#include <sys/procctl.h>
#include <sys/sysctl.h>

/* The kernel finds the path in its name cache, which may forget it, so it is asked only once. */
const char *os_self_path(void)
{
    static char path[PATH_MAX];
    static ino_t inode;
    int name[] = {CTL_KERN, KERN_PROC, KERN_PROC_PATHNAME, -1};
    size_t size = sizeof path;
    struct stat about;

    if ((!inode && sysctl(name, COUNT_OF(name), path, &size, NULL, 0)) || stat(path, &about))
        return NULL;
    inode = inode ? inode : about.st_ino;
    return inode == about.st_ino ? path : NULL;
}

int os_become_worker(const char *name)
{
    int signal_number = SIGKILL;

    setproctitle("%s", name);
    return procctl(P_PID, 0, PROC_PDEATHSIG_CTL, &signal_number);
}

int os_shared_memory(void)
{
    return shm_open(SHM_ANON, O_RDWR | O_CLOEXEC, 0600);
}

int os_check_cpus(const uint32_t *cpus, size_t count, struct error *err)
{
    cpuset_t allowed;

    if (cpuset_getaffinity(CPU_LEVEL_CPUSET, CPU_WHICH_PID, -1, sizeof allowed, &allowed))
        return fail_code(err, errno, "cannot read the CPU affinity");
    for (size_t i = 0; i < count; i++)
        if (cpus[i] >= CPU_SETSIZE || !CPU_ISSET(cpus[i], &allowed))
            return unsupported(err,
                               "cpus_allowed names CPU %u, which the agent cannot use; see "
                               "`cpuset -g`",
                               cpus[i]);
    return 0;
}

int os_bind_thread(const uint32_t *cpus, size_t count)
{
    cpuset_t set;

    CPU_ZERO(&set);
    for (size_t i = 0; i < count; i++)
        CPU_SET(cpus[i], &set);
    return cpuset_setaffinity(CPU_LEVEL_WHICH, CPU_WHICH_TID, -1, sizeof set, &set);
}

/* Timer slack is set for the whole machine, by kern.timecounter.alloweddeviation. */
int os_sharpen_timers(void)
{
    return 0;
}

bool os_unshare_descriptors(void)
{
    return false;
}

bool os_trusts_cycle_counter(void)
{
    char source[64] = "";
    size_t size = sizeof source - 1;

    return !sysctlbyname("kern.timecounter.hardware", source, &size, NULL, 0) &&
           (text_starts_with(source, "TSC") || !strcmp(source, "ARM MPCore Timecounter"));
}

int os_place_thread(const Iolab__Job *job, struct error *err)
{
    if (job->has_nice || job->prioclass || job->has_prio || job->numa_cpu_nodes ||
        job->numa_mem_policy)
        return unsupported(err, "nice, prioclass, prio and the numa options need Linux; drop them");
    return 0;
}
