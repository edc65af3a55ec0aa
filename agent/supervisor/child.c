#include "agent/supervisor/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/os/os.h"
#include "common/clock.h"
#include "common/spawn.h"

#define EXIT_TIMEOUT SECOND

/* Returns an errno value. A Ctrl-C at the agent must not be taken for a worker's crash. */
static int spawn_worker(pid_t *pid, const char *path, int channel_fd, int board_fd)
{
    char program[] = "iolab-agent", flag[] = WORKER_FLAG, *argv[] = {program, flag, NULL};
    int fds[] = {[WORKER_CHANNEL_FD] = channel_fd, -1, -1, [WORKER_BOARD_FD] = board_fd};

    return spawn_start((struct spawn){path, argv, fds, COUNT_OF(fds), .own_group = true}, pid);
}

int child_start(struct child *child, const Worker__Command *command, int board_fd,
                struct error *err)
{
    const char *path = os_self_path();
    int ends[2], code;

    if (!path)
        return fail(err, "the agent's program has been replaced since it started; restart it");
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return fail_code(err, errno, "the agent cannot make a socket for its worker");
    *child = (struct child){.channel = {.fd = ends[0]}};
    code = spawn_worker(&child->pid, path, ends[1], board_fd);
    close(ends[1]);
    if (code) {
        close(ends[0]);
        return fail_code(err, code, "the agent cannot start its worker");
    }
    /* If this fails the worker has died, and child_wait will say so. */
    (void)channel_send(&child->channel, &command->base);
    return 0;
}

enum child_event child_wait(struct child *child, int other_fd, uint64_t deadline,
                            Worker__Report **report, struct arena *arena)
{
    while (!channel_has_message(&child->channel)) {
        struct pollfd fds[] = {{child->channel.fd, POLLIN, 0}, {other_fd, POLLIN, 0}};
        uint64_t now = monotonic_ns();
        struct timespec wait = timespec_of(deadline > now ? MIN(deadline - now, 60 * SECOND) : 0);

        if (ppoll(fds, COUNT_OF(fds), &wait, NULL) < 0 && errno != EINTR)
            return CHILD_GONE;
        if (fds[0].revents && !channel_fill(&child->channel))
            return CHILD_GONE;
        if (!fds[0].revents && (fds[1].revents || monotonic_ns() >= deadline))
            return CHILD_QUIET;
    }
    *report = channel_take(&child->channel, arena, &worker__report__descriptor);
    return *report ? CHILD_REPORTED : CHILD_GONE;
}

static void describe_exit(int status, struct error *how)
{
    int number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;

    if (number == SIGBUS)
        error_set(how, ERROR_FAILED,
                  "the worker died of SIGBUS: it touched a mapped page that the file could not "
                  "back; check for a full disk, an I/O error, or a file cut short");
    else if (number == SIGKILL)
        error_set(how, ERROR_FAILED,
                  "the worker was killed by SIGKILL; if nobody sent it, look for the "
                  "out-of-memory killer in the kernel log");
    else if (number)
        error_set(how, ERROR_FAILED, "the worker died of signal %d (%s); see the agent's log",
                  number, strsignal(number));
    else if (WEXITSTATUS(status) == EXIT_NOT_EXECUTED)
        error_set(how, ERROR_FAILED,
                  "the agent cannot execute its own program as a worker, as happens under plain "
                  "qemu-user; register qemu with binfmt_misc (the package qemu-user-binfmt), or "
                  "run the agent in a guest or on its own architecture");
    else
        error_set(how, ERROR_FAILED, "the worker exited with %d and no result; see the agent's log",
                  WEXITSTATUS(status));
}

bool child_await_exit(pid_t pid, struct error *how)
{
    uint64_t deadline = monotonic_ns() + EXIT_TIMEOUT;
    int status = 0;
    pid_t reaped;

    while (!(reaped = waitpid(pid, &status, WNOHANG)) && monotonic_ns() < deadline)
        sleep_until(monotonic_ns() + MILLISECOND);
    if (how)
        describe_exit(status, how);
    return reaped != 0;
}

bool child_end(struct child *child, struct error *how)
{
    /* One that has closed its socket is already exiting, and keeps the status that it had. */
    kill(child->pid, SIGKILL);
    child_release(child);
    return child_await_exit(child->pid, how);
}

void child_release(struct child *child)
{
    close(child->channel.fd);
    text_free(&child->channel.input);
}

bool child_has_exited(pid_t pid)
{
    return waitpid(pid, NULL, WNOHANG) != 0;
}
