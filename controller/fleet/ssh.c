#include "controller/fleet/ssh.h"

#include <ctype.h>
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/files.h"
#include "common/spawn.h"

#define PATIENCE (180 * SECOND)
#define MAX_OUTPUT_BYTES (1u << 20)
#define SSH_ITSELF_FAILED 255
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

int ssh_check_destination(const char *destination, struct error *err)
{
    const char *at = strrchr(destination, '@'), *host = at ? at + 1 : destination;

    if (!*host || *host == '-' || *destination == '-' || at == destination || strlen(host) > 100 ||
        destination[strspn(destination, LETTERS "._-@:")])
        return fail(err, "'%s' is not [USER@]HOST; for anything more, use --ssh-option",
                    destination);
    if (strchr(host, ':') && strchr(host, ':') == strrchr(host, ':'))
        return fail(
            err, "'%s' has a port; set ssh's with --ssh-option Port=N, and the agent's with --port",
            destination);
    return 0;
}

int ssh_read_option(const char *option, struct words *arguments, struct arena *arena,
                    struct error *err)
{
    bool is_flag = option[0] == '-' && isalnum((unsigned char)option[1]);
    size_t name = is_flag ? 2 : strspn(option, LETTERS);
    const char *value = option + name + strspn(option + name, is_flag ? " " : " =");

    if (!text_is_plain(option) || (!is_flag && (!name || value == option + name || !*value)))
        return fail(err,
                    "'%s' is no option of ssh's; write it as in ProxyJump=bastion or '-i KEYFILE'",
                    option);
    *ARENA_PUSH(arena, arguments->list, arguments->count) =
        arena_printf(arena, is_flag ? "%.*s%s" : "-o%.*s=%s", (int)name, option, value);
    return 0;
}

char **ssh_arguments(const struct machine *machine, struct words flags, const char *command,
                     struct arena *arena)
{
    char **argv = arena_calloc(arena, machine->ssh_options.count + flags.count + 5, sizeof *argv);
    size_t count = 0;

    argv[count++] = arena_strdup(arena, "ssh");
    FOR_EACH (option, machine->ssh_options)
        argv[count++] = arena_strdup(arena, *option);
    FOR_EACH (flag, flags)
        argv[count++] = arena_strdup(arena, *flag);
    argv[count++] = arena_strdup(arena, "--");
    argv[count++] = arena_strdup(arena, machine->ssh);
    argv[count] = command ? arena_strdup(arena, command) : NULL;
    return argv;
}

/* Returns the exit code, or -1 with errno. */
static int await(char *const *argv, const int *streams)
{
    uint64_t deadline = monotonic_ns() + PATIENCE;
    pid_t pid = 0;
    int code = spawn_start((struct spawn){argv[0], argv, streams, 3, .own_group = false}, &pid),
        status = 0;

    while (pid && !waitpid(pid, &status, WNOHANG)) {
        if (monotonic_ns() > deadline) {
            kill(pid, SIGKILL);
            code = ETIMEDOUT;
        }
        sleep_until(monotonic_ns() + 5 * MILLISECOND);
    }
    errno = code;
    return code ? -1 : WIFEXITED(status) ? WEXITSTATUS(status) : SSH_ITSELF_FAILED;
}

static char *contents_of(int fd, struct arena *arena)
{
    struct text text = {0};

    if (lseek(fd, 0, SEEK_SET) || file_read_fd(fd, MAX_OUTPUT_BYTES, &text))
        text_free(&text);
    return text_trim(text_finish(&text, arena));
}

/* Files in memory stand in for pipes, so that neither side can block the other. */
static char *converse(char *const *argv, const struct text *input, struct arena *arena,
                      struct error *err)
{
    int streams[3], code = -1;
    char *output = NULL, *complaint;

    for (size_t i = 0; i < COUNT_OF(streams); i++)
        streams[i] = memfd_create("ssh", MFD_CLOEXEC);
    if (streams[2] >= 0 && !file_write_all(streams[0], text_string(input), input->length) &&
        !lseek(streams[0], 0, SEEK_SET))
        code = await(argv, streams);
    if (code < 0) {
        error_set_code(err, errno, "cannot run ssh");
    } else if (code) {
        complaint = contents_of(streams[2], arena);
        complaint = strrchr(complaint, '\n') ? strrchr(complaint, '\n') + 1 : complaint;
        error_set(err, ERROR_FAILED, "%s%s", *complaint ? complaint : "it failed without a word",
                  code == SSH_ITSELF_FAILED ? "; check that ssh can log in there" : "");
    } else {
        output = contents_of(streams[1], arena);
    }
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        close(streams[i]);
    return output;
}

char *ssh_real_host(const struct machine *machine, struct arena *arena, struct error *err)
{
    char **argv = ssh_arguments(machine, (struct words){(const char *[]){"-G"}, 1}, NULL, arena);
    char *rest = converse(argv, &(struct text){0}, arena, err);

    if (!rest)
        return NULL;
    for (char *line; (line = strsep(&rest, "\n"));)
        if (text_starts_with(line, "hostname "))
            return line + strlen("hostname ");
    error_set(err, ERROR_FAILED, "`ssh -G` names no host; use OpenSSH 6.8 or later");
    return NULL;
}

char *ssh_run(const struct machine *machine, const char *command, const struct text *input,
              struct arena *arena, struct error *err)
{
    return converse(
        ssh_arguments(machine, (struct words){(const char *[]){"-T"}, 1}, command, arena), input,
        arena, err);
}
