#include "agent/worker/program/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/os/descendants.h"
#include "agent/os/os.h"
#include "common/clock.h"
#include "common/spawn.h"

#define KILL_PATIENCE (10 * SECOND) /* a large process takes a while to give back its memory */

/* A keeper's descriptors. The first three are the program's too. */
enum {
    FD_INPUT,
    FD_OUTPUT,
    FD_ERRORS,
    FD_GATE,
    FD_DIRECTORY,
    FD_SOCKET,
    FDS,
};

static const char *why_not_executed(int code)
{
    if (code == ENOENT)
        return "this machine lacks it, or the loader or interpreter that it names; link it with "
               "-static, or install that";
    if (code == ENOEXEC)
        return "it is for another architecture, or is a script with no #! line; build it for this "
               "machine, or add that line";
    return strerror(code);
}

/* The program gets the default for each signal, as it would from a shell. */
static _Noreturn void become_program(const struct launch *launch)
{
    sigset_t none;
    char go;

    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    close(FD_SOCKET);
    if (!os_become_worker("iolab-program") && !fchdir(FD_DIRECTORY) &&
        !setenv("PWD", launch->directory, 1) && !setenv("TMPDIR", launch->directory, 1) &&
        !(launch->cpu_count && os_bind_thread(launch->cpus, launch->cpu_count))) {
        if (read(FD_GATE, &go, 1) != 1)
            _exit(EXIT_NOT_EXECUTED);
        execv(launch->argv[0], launch->argv);
    }
    dprintf(FD_ERRORS, "cannot execute %s: %s\n", launch->argv[0], why_not_executed(errno));
    _exit(EXIT_NOT_EXECUTED);
}

/* Returns false if some descendant outlives the patience. `status` is for `program`. */
static bool end_descendants(uint64_t patience, pid_t program, int *status)
{
    uint64_t began = monotonic_ns();

    for (;;) {
        uint64_t waited = monotonic_ns() - began;
        int how;
        pid_t reaped = waitpid(-1, &how, WNOHANG);

        if (reaped < 0 || (!reaped && waited > patience))
            return reaped < 0;
        if (reaped == program && reaped)
            *status = how;
        if (reaped)
            continue;
        os_kill_children();
        sleep_until(monotonic_ns() + MIN(waited / 8 + 100 * MICROSECOND, SECOND));
    }
}

/* It leaves the program unreaped, so that the number of its group stays its own. */
static bool has_exited(pid_t program)
{
    for (;;) {
        siginfo_t child = {0};

        if (waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) || child.si_pid == program)
            return true;
        if (!child.si_pid)
            return false;
        waitpid(child.si_pid, NULL, 0);
    }
}

static void wake_up(int number)
{
    (void)number;
}

/* Returns when the program has exited, or must be killed. */
static void watch(pid_t program)
{
    struct pollfd worker = {FD_SOCKET, POLLIN, 0};
    sigset_t all_but_children;
    unsigned char number;

    sigfillset(&all_but_children);
    sigdelset(&all_but_children, SIGCHLD);
    while (!has_exited(program)) {
        if (ppoll(&worker, 1, NULL, &all_but_children) <= 0)
            continue;
        if (read(FD_SOCKET, &number, 1) != 1 || number == SIGKILL)
            return;
        kill(-program, number);
    }
}

/* They first go above the numbers that they are to have, so that none overwrites another. */
static int place_descriptors(int fds[FDS])
{
    for (int i = 0; i < FDS; i++)
        if ((fds[i] = fcntl(fds[i], F_DUPFD, FDS)) < 0)
            return -1;
    for (int i = 0; i < FDS; i++)
        if (dup2(fds[i], i) < 0 || fcntl(i, F_SETFD, i > FD_ERRORS ? FD_CLOEXEC : 0))
            return -1;
    os_close_from(FDS);
    return 0;
}

static _Noreturn void keep(const struct launch *launch, int fds[FDS])
{
    struct program_exit ending = {.status = SIGKILL};
    sigset_t all;
    pid_t program;

    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = wake_up}, NULL);
    if (setsid() < 0 || os_adopt_orphans() || place_descriptors(fds) || (program = fork()) < 0)
        program = -errno;
    if (!program)
        become_program(launch);
    if (program > 0)
        setpgid(program, program);
    send(program > 0 ? FD_SOCKET : fds[FD_SOCKET], &program, sizeof program, MSG_NOSIGNAL);
    if (program < 0)
        _exit(1);
    watch(program);
    ending.at = monotonic_ns();
    ending.first_waited = os_child_wait(program);
    kill(-program, SIGKILL);
    ending.has_survivors = !end_descendants(KILL_PATIENCE, program, &ending.status);
    getrusage(RUSAGE_CHILDREN, &ending.usage);
    send(FD_SOCKET, &ending, sizeof ending, MSG_NOSIGNAL);
    end_descendants(UINT64_MAX, program, &ending.status);
    _exit(0);
}

static bool receive(const struct keeper *keeper, void *message, size_t size)
{
    return recv(keeper->socket, message, size, MSG_WAITALL) == (ssize_t)size;
}

/* After a failure the worker exits, which closes whatever is open. */
int keeper_start(struct keeper *keeper, const struct launch *launch, struct error *err)
{
    int input = open("/dev/null", O_RDONLY | O_CLOEXEC), output[2], errors[2], gate[2], talk[2];

    if (input < 0 || pipe2(output, O_CLOEXEC) || pipe2(errors, O_CLOEXEC) ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate) ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, talk) || os_adopt_orphans() ||
        fcntl(output[0], F_SETFL, O_NONBLOCK) || fcntl(errors[0], F_SETFL, O_NONBLOCK))
        return fail_code(err, errno, "cannot prepare to start a program");
    int fds[FDS] = {[FD_INPUT] = input,
                    [FD_OUTPUT] = output[1],
                    [FD_ERRORS] = errors[1],
                    [FD_GATE] = gate[1],
                    [FD_DIRECTORY] = launch->directory_fd,
                    [FD_SOCKET] = talk[1]};

    *keeper = (struct keeper){fork(), -ECHILD, talk[0], gate[0], {output[0], errors[0]}};
    if (!keeper->pid)
        keep(launch, fds);
    if (keeper->pid < 0)
        keeper->program = -errno;
    for (int i = 0; i < FDS; i++)
        close(fds[i]);
    if (!receive(keeper, &keeper->program, sizeof keeper->program) || keeper->program < 0)
        return fail_code(err, -keeper->program, "cannot start a process for the program");
    return 0;
}

/* If either of these fails, the other end has gone, and keeper_await says how. */
void keeper_release(const struct keeper *keeper)
{
    send(keeper->gate, "", 1, MSG_NOSIGNAL);
}

void keeper_signal(const struct keeper *keeper, int number)
{
    send(keeper->socket, &(unsigned char){(unsigned char)number}, 1, MSG_NOSIGNAL);
}

int keeper_await(const struct keeper *keeper, struct program_exit *ending, struct error *err)
{
    static pthread_mutex_t one_reaper = PTHREAD_MUTEX_INITIALIZER;

    if (receive(keeper, ending, sizeof *ending)) {
        if (!ending->has_survivors)
            waitpid(keeper->pid, NULL, 0);
        return 0;
    }
    pthread_mutex_lock(&one_reaper);
    end_descendants(KILL_PATIENCE, 0, &ending->status);
    pthread_mutex_unlock(&one_reaper);
    return fail(err, "the process that watched over it was killed; see that it does not signal "
                     "its parent, or look for the out-of-memory killer in the kernel log");
}
