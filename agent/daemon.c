#include "agent/daemon.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/clock.h"
#include "common/files.h"

#define STOP_TIMEOUT (30 * SECOND)

static int open_in(const char *state, const char *name, int flags)
{
    char *path = xprintf("%s/%s", state, name);
    int fd = open(path, flags | O_CLOEXEC, 0600);

    free(path);
    return fd;
}

int daemon_lock_state(const char *state, struct error *err)
{
    int fd, code;

    if (file_make_directories(state, err))
        return -1;
    fd = open_in(state, "lock", O_RDWR | O_CREAT);
    if (fd >= 0 && !fcntl(fd, F_SETLK, &(struct flock){.l_type = F_WRLCK}))
        return 0; /* it stays open, and locked, until the process ends */
    code = errno;
    if (fd >= 0)
        close(fd);
    if (fd >= 0 && (code == EAGAIN || code == EACCES))
        return busy(err, "another agent is using %s; give this one its own --state DIR", state);
    return fail_code(err, code, "cannot lock %s", state);
}

char *daemon_lock_free_state(const char *parent, struct arena *arena, struct error *err)
{
    for (unsigned number = 1;; number++) {
        char *state = xprintf("%s/%u", parent, number);
        char *locked = daemon_lock_state(state, err) ? NULL : arena_strdup(arena, state);

        free(state);
        if (locked || err->kind != ERROR_BUSY)
            return locked;
    }
}

/* Asks the kernel who holds the lock. Unlike a pid file, that cannot name a reused pid. */
static pid_t holder_of(int fd)
{
    struct flock probe = {.l_type = F_WRLCK};

    if (fcntl(fd, F_GETLK, &probe))
        return -1;
    return probe.l_type == F_UNLCK ? 0 : probe.l_pid > 0 ? probe.l_pid : -1;
}

int daemon_stop(const char *state, struct error *err)
{
    uint64_t deadline = monotonic_ns() + STOP_TIMEOUT;
    int fd = open_in(state, "lock", O_RDONLY), status = 0;
    pid_t holder;

    if (fd < 0)
        return errno == ENOENT ? 0 : fail_code(err, errno, "cannot open the lock of %s", state);
    holder = holder_of(fd);
    if (holder < 0 || (holder && kill(holder, SIGTERM) && errno != ESRCH))
        status = fail(err, "the agent that uses %s is another user's, or on another host", state);
    while (!status && holder_of(fd)) {
        if (monotonic_ns() > deadline)
            status = fail(err, "the agent, process %d, does not stop; see its log", (int)holder);
        sleep_until(monotonic_ns() + 10 * MILLISECOND);
    }
    close(fd);
    return status;
}

int daemon_fork(struct error *err)
{
    int ends[2], status = 0;
    pid_t child;
    char byte;

    if (pipe2(ends, O_CLOEXEC) || (child = fork()) < 0)
        return fail_code(err, errno, "cannot go into the background");
    close(ends[child != 0]);
    if (!child)
        return setsid() < 0 ? fail_code(err, errno, "cannot start a session") : ends[1];
    if (read(ends[0], &byte, 1) == 1)
        _exit(0);
    waitpid(child, &status, 0);
    _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 1);
}

int daemon_detach(int parent_fd, const char *state, struct error *err)
{
    int log = open_in(state, "log", O_WRONLY | O_CREAT | O_APPEND);
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC), status = 0;

    if (log < 0 || nothing < 0 || chdir("/") || dup2(nothing, STDIN_FILENO) < 0 ||
        dup2(log, STDOUT_FILENO) < 0 || dup2(log, STDERR_FILENO) < 0 ||
        write(parent_fd, "", 1) != 1)
        status = fail_code(err, errno, "cannot go on with a log in %s", state);
    if (log >= 0)
        close(log);
    if (nothing >= 0)
        close(nothing);
    close(parent_fd);
    return status;
}
