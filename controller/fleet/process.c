#include "controller/fleet/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"

#define KEPT_BYTES ((size_t)65536)
#define READS_PER_POLL 64 /* so that one that never stops talking cannot hold the controller */
#define EXIT_PATIENCE (2 * SECOND)
#define CANNOT_RUN 127

void command_add(struct command_line *command, const char *format, ...)
{
    va_list arguments;
    char *word;

    va_start(arguments, format);
    if (vasprintf(&word, format, arguments) < 0)
        abort();
    va_end(arguments);
    *ARENA_PUSH(command->arena, command->words.list, command->words.count) =
        arena_strdup(command->arena, word);
    free(word);
}

void command_add_words(struct command_line *command, const char *words)
{
    char *rest = arena_strdup(command->arena, words);

    for (const char *word; (word = strsep(&rest, " "));)
        if (*word)
            command_add(command, "%s", word);
}

const char *command_pass(struct command_line *command, int fd)
{
    *ARENA_PUSH(command->arena, command->inherited.list, command->inherited.count) = fd;
    return arena_printf(command->arena, "/proc/self/fd/%d", fd);
}

const char *program_find(const char *name, const char *package, struct arena *arena,
                         struct error *err)
{
    const char *path = getenv("PATH");
    char *rest = arena_printf(arena, "%s:/usr/sbin:/sbin", path ? path : "/usr/bin");

    for (const char *directory; (directory = strsep(&rest, ":"));)
        if (*directory && !access(path = arena_printf(arena, "%s/%s", directory, name), X_OK))
            return path;
    error_set(err, ERROR_FAILED, "%s is not installed; on Debian, run `sudo apt-get install %s`",
              name, package);
    return NULL;
}

/* Not spawn_start, since only a forked child can ask to end with its parent. */
static _Noreturn void become(const struct command_line *command, char *const *argv, int output,
                             pid_t parent)
{
    static const char complaint[] = "it cannot be run; check its mode and its first line\n";

    if (setpgid(0, 0) || prctl(PR_SET_PDEATHSIG, SIGTERM) || getppid() != parent ||
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO) < 0 ||
        dup2(output, STDOUT_FILENO) < 0 || dup2(output, STDERR_FILENO) < 0)
        _exit(CANNOT_RUN);
    FOR_EACH (fd, command->inherited)
        fcntl(*fd, F_SETFD, 0);
    signal(SIGPIPE, SIG_DFL);
    execv(argv[0], argv);
    (void)!write(STDERR_FILENO, complaint, sizeof complaint - 1);
    _exit(CANNOT_RUN);
}

int process_start(struct process *process, const struct command_line *command, struct error *err)
{
    char **argv = arena_calloc(command->arena, command->words.count + 1, sizeof *argv);
    pid_t parent = getpid(), pid;
    int ends[2], code;

    memcpy(argv, command->words.list, command->words.count * sizeof *argv);
    if (pipe2(ends, O_CLOEXEC))
        return fail_code(err, errno, "cannot make a pipe");
    if (!(pid = fork()))
        become(command, argv, ends[1], parent);
    code = errno;
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return fail_code(err, code, "cannot start %s", argv[0]);
    }
    setpgid(pid, pid); /* as it does itself, so that the group is there whichever runs first */
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    *process = (struct process){pid, true, .output = ends[0]};
    return 0;
}

static void keep(struct text *said, const char *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (bytes[i] && bytes[i] != '\r')
            text_append(said, &bytes[i], 1);
    if (said->length > 2 * KEPT_BYTES) {
        memmove(said->data, said->data + said->length - KEPT_BYTES, KEPT_BYTES + 1);
        said->length = KEPT_BYTES;
    }
}

/* It is not reaped before process_stop, so that its group's number cannot become another's. */
bool process_poll(struct process *process)
{
    siginfo_t end = {0};
    char bytes[4096];
    ssize_t got = -1;

    if (process->is_running &&
        (waitid(P_PID, (id_t)process->pid, &end, WEXITED | WNOHANG | WNOWAIT) || end.si_pid)) {
        process->is_running = false;
        process->code = end.si_status + (end.si_code == CLD_EXITED ? 0 : 128);
    }
    for (int reads = 0; process->pid && process->output >= 0 && reads < READS_PER_POLL &&
                        (got = read(process->output, bytes, sizeof bytes)) > 0;
         reads++)
        keep(&process->said, bytes, (size_t)got);
    if (!got) {
        close(process->output);
        process->output = -1;
    }
    return process->is_running;
}

static void await_end(struct process *process, uint64_t deadline)
{
    while (process_poll(process) && monotonic_ns() < deadline)
        poll(&(struct pollfd){process->output, POLLIN, 0}, 1, 2);
}

int process_await(struct process *process, const struct wake *interrupt, struct error *err)
{
    while (process_poll(process)) {
        struct pollfd fds[] = {{process->output, POLLIN, 0}, {interrupt->fd, POLLIN, 0}};

        poll(fds, COUNT_OF(fds), process->output < 0 ? 2 : 200);
        if (fds[1].revents)
            return busy(err, "it was interrupted");
    }
    return 0;
}

int process_run(struct process *process, const struct command_line *command, struct error *err)
{
    struct words last;

    if (process_start(process, command, err))
        return -1;
    await_end(process, UINT64_MAX);
    last = process_last_lines(process, 1, command->arena);
    return process->code ? fail(err, "%s failed: %s", command->words.list[0],
                                last.count ? last.list[0] : "it gave no reason")
                         : 0;
}

struct words process_last_lines(const struct process *process, size_t most, struct arena *arena)
{
    char *rest = arena_strdup(arena, text_string(&process->said));
    struct words lines = {0};

    for (char *line; (line = strsep(&rest, "\n"));) {
        for (char *tab = line; (tab = strchr(tab, '\t'));)
            *tab = ' ';
        text_scrub(line);
        if (line[strspn(line, " ")])
            *ARENA_PUSH(arena, lines.list, lines.count) = line;
    }
    return lines.count > most ? (struct words){lines.list + lines.count - most, most} : lines;
}

void process_stop(struct process *process)
{
    if (!process->pid)
        return;
    kill(-process->pid, SIGTERM);
    await_end(process, monotonic_ns() + EXIT_PATIENCE);
    kill(-process->pid, SIGKILL);
    waitpid(process->pid, NULL, 0);
    if (process->output >= 0)
        close(process->output);
    text_free(&process->said);
    *process = (struct process){0};
}
