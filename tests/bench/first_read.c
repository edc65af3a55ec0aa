/*
 * Preloaded into agents, it appends the time of each process's first pread to the file that
 * $FIRST_READS names. It asks the kernel itself, so that a faked wall clock does not matter.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

ssize_t pread64(int fd, void *buffer, size_t count, off64_t offset)
{
    static int seen;
    const char *path = seen++ ? NULL : getenv("FIRST_READS");
    struct timespec now;

    if (path && !syscall(SYS_clock_gettime, CLOCK_REALTIME, &now)) {
        int log = open(path, O_WRONLY | O_APPEND | O_CREAT, 0600);

        dprintf(log, "%lld%09ld\n", (long long)now.tv_sec, now.tv_nsec);
        close(log);
    }
    return syscall(SYS_pread64, fd, buffer, count, offset);
}
