#include "agent/os/os.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "agent/os/linux/procfs.h"

const char *os_self_path(void)
{
    return "/proc/self/exe";
}

int os_become_worker(const char *name)
{
    return prctl(PR_SET_PDEATHSIG, SIGKILL) || prctl(PR_SET_NAME, name) ? -1 : 0;
}

int os_shared_memory(void)
{
    char path[] = "/dev/shm/iolab-board-XXXXXX";
    int fd = memfd_create("iolab-board", MFD_CLOEXEC);

    /* It came with Linux 3.17. */
    if (fd < 0 && errno == ENOSYS && (fd = mkostemp(path, O_CLOEXEC)) >= 0)
        unlink(path);
    return fd;
}

int os_check_cpus(const uint32_t *cpus, size_t count, struct error *err)
{
    cpu_set_t before, granted;
    int status = 0;

    /* The kernel drops CPUs that it cannot grant without a word, so ask and read back. */
    CPU_ZERO(&granted);
    if (sched_getaffinity(0, sizeof before, &before))
        return fail_code(err, errno, "cannot read the CPU affinity");
    if (!os_bind_thread(cpus, count) && (sched_getaffinity(0, sizeof granted, &granted) ||
                                         sched_setaffinity(0, sizeof before, &before)))
        return fail_code(err, errno, "cannot restore the CPU affinity");
    for (size_t i = 0; i < count && !status; i++)
        if (!CPU_ISSET(cpus[i], &granted))
            status = unsupported(err,
                                 "cpus_allowed names CPU %u, which the agent cannot use; this "
                                 "machine has %ld, counted from 0",
                                 cpus[i], sysconf(_SC_NPROCESSORS_ONLN));
    return status;
}

int os_bind_thread(const uint32_t *cpus, size_t count)
{
    cpu_set_t set;

    CPU_ZERO(&set);
    for (size_t i = 0; i < count; i++)
        CPU_SET(cpus[i], &set);
    return sched_setaffinity(0, sizeof set, &set);
}

int os_sharpen_timers(void)
{
    return prctl(PR_SET_TIMERSLACK, 1UL); /* the default lets each sleep run 50 us over */
}

/* A container may forbid it, which costs 3% of a cached read. os_close_from needs the listing. */
bool os_unshare_descriptors(void)
{
    return !access("/proc/thread-self/fd", R_OK) && !unshare(CLONE_FILES);
}

bool os_trusts_cycle_counter(void)
{
    struct arena arena = {0};
    const char *source =
        procfs_read(&arena, "/sys/devices/system/clocksource/clocksource0/current_clocksource");
    bool trusted = source && words_contain("tsc tsc-early arch_sys_counter", source);

    arena_free(&arena);
    return trusted;
}
