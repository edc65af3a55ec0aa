#include "agent/os/descendants.h"

#include <dirent.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "agent/os/linux/procfs.h"

int os_adopt_orphans(void)
{
    return prctl(PR_SET_CHILD_SUBREAPER, 1);
}

static pid_t parent_of(const char *process)
{
    struct arena arena = {0};
    const char *line = procfs_read(&arena, arena_printf(&arena, "/proc/%s/stat", process));
    /* The line is "PID (NAME) STATE PARENT ...", and a name may hold anything. */
    const char *rest = line ? strrchr(line, ')') : NULL;
    long parent = rest && strlen(rest) > 4 ? strtol(rest + 4, NULL, 10) : 0;

    arena_free(&arena);
    return (pid_t)parent;
}

/* A child's number cannot pass to another process before it is reaped, as a grandchild's could. */
void os_kill_children(void)
{
    DIR *all = opendir("/proc");
    const struct dirent *entry;

    while (all && (entry = readdir(all))) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

        if (pid > 0 && parent_of(entry->d_name) == getpid())
            kill(pid, SIGKILL);
    }
    if (all)
        closedir(all);
}

uint64_t os_child_wait(pid_t child)
{
    struct arena arena = {0};
    const char *line = procfs_read(&arena, arena_printf(&arena, "/proc/%d/schedstat", (int)child));
    uint64_t waited = line ? strtoull(line + strcspn(line, " "), NULL, 10) : 0;

    arena_free(&arena);
    return waited;
}

/* glibc has had closefrom only since 2.34, and Linux /proc/thread-self since 3.17. */
void os_close_from(int first)
{
    DIR *all = opendir("/proc/thread-self/fd");
    const struct dirent *entry;

    all = all ? all : opendir("/proc/self/fd");
    while (all && (entry = readdir(all))) {
        int fd = (int)strtol(entry->d_name, NULL, 10);

        if (fd >= first && fd != dirfd(all))
            close(fd);
    }
    if (all)
        closedir(all);
}
