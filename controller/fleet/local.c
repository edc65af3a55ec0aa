#include "controller/fleet/local.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/files.h"
#include "common/spawn.h"
#include "controller/fleet/home.h"

#define PROGRAM "iolab-agent"
#define EXIT_PATIENCE (5 * SECOND)

struct launcher {
    struct arena *arena;
    const char *program, *states;
    char **argv;
    size_t argc;
    unsigned next_state;
    int stdin_fd;
};

static void add_argument(struct launcher *launcher, const char *flag, const char *value)
{
    *ARENA_PUSH(launcher->arena, launcher->argv, launcher->argc) =
        arena_printf(launcher->arena, "%s%s", flag, value);
}

/*
 * The first state directory that no other run is using. They are reused, so that an agent keeps its
 * identity, and with it its kept files, its spool and its list of leftovers.
 */
static int claim_state(struct launcher *launcher, const char **state, struct error *err)
{
    for (;;) {
        const char *path;
        int fd, code;

        *state = arena_printf(launcher->arena, "%s/%u", launcher->states, ++launcher->next_state);
        path = arena_printf(launcher->arena, "%s/claim", *state);
        if (file_make_directories(*state, err))
            return -1;
        fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
        if (fd >= 0 && !flock(fd, LOCK_EX | LOCK_NB))
            return fd;
        code = errno;
        if (fd >= 0)
            close(fd);
        if (code != EWOULDBLOCK)
            return fail_code(err, code, "cannot lock %s", path);
    }
}

/*
 * Returns an errno value. The agent and its workers inherit the claim as descriptor 4, since a
 * worker has its board at 3.
 */
static int spawn(const struct launcher *launcher, int stdout_fd, int claim_fd, pid_t *pid)
{
    int fds[] = {launcher->stdin_fd, stdout_fd, -1, -1, claim_fd};

    return spawn_start(
        (struct spawn){launcher->program, launcher->argv, fds, COUNT_OF(fds), .own_group = true},
        pid);
}

/* Returns the descriptor that its output comes on. */
static int launch(struct launcher *launcher, struct local_agent *agent, struct error *err)
{
    int claim = claim_state(launcher, &agent->state, err), output[2], code;

    if (claim < 0)
        return -1;
    launcher->argv[1] = arena_printf(launcher->arena, "--state=%s", agent->state);
    code = pipe2(output, O_CLOEXEC) ? errno : 0;
    if (!code) {
        code = spawn(launcher, output[1], claim, &agent->pid);
        close(output[1]);
        if (code)
            close(output[0]);
    }
    close(claim);
    if (code)
        return fail(err, "cannot start %s: %s; install it beside iolab, or on PATH",
                    launcher->program, strerror(code));
    return output[0];
}

/* It ends with "HOST:PORT KEY". */
static int read_announcement(int fd, struct machine *machine, struct arena *arena,
                             struct error *err)
{
    char line[1024] = "", *key, *address = NULL;
    size_t length = 0;
    ssize_t got;

    while (!strchr(line, '\n') && (got = read(fd, line + length, sizeof line - 1 - length)) > 0)
        length += (size_t)got;
    key = strrchr(text_trim(line), ' ');
    if (key) {
        *key++ = '\0';
        address = strrchr(line, ' ');
    }
    if (!address || key_parse(key, &machine->key, err))
        return fail(err, "the local agent did not start, for the reason above");
    machine->address = arena_strdup(arena, address + 1);
    return 0;
}

int local_start(struct local_agents *agents, size_t count, struct words flags,
                const struct key *controller, struct machines *machines, struct arena *arena,
                struct error *err)
{
    struct launcher launcher = {.arena = arena, .program = home_agent_program(arena)};
    const char *host = home_host_name(arena);
    int *outputs = arena_calloc(arena, count, sizeof *outputs), lifeline[2], status = 0;

    /* By host, since several may share a home directory. */
    launcher.states = home_path(arena_printf(arena, "local/%s", host), arena, err);
    if (!launcher.states)
        return -1;
    if (pipe2(lifeline, O_CLOEXEC))
        return fail_code(err, errno, "cannot make a pipe");
    launcher.stdin_fd = lifeline[0];
    *agents = (struct local_agents){arena_calloc(arena, count, sizeof(struct local_agent)), 0,
                                    lifeline[1], launcher.program};
    add_argument(&launcher, PROGRAM, "");
    add_argument(&launcher, "--state=", "");
    add_argument(&launcher, "--listen=", "127.0.0.1:0");
    add_argument(&launcher, "--exit-with-stdin", "");
    add_argument(&launcher, "--allow=", key_format(controller).text);
    FOR_EACH (flag, flags)
        add_argument(&launcher, *flag, "");
    *ARENA_PUSH(arena, launcher.argv, launcher.argc) = NULL;

    *machines = (struct machines){arena_calloc(arena, count, sizeof(struct machine)), count};
    /* The first goes alone, so that a bad flag is reported once. */
    for (size_t heard = 0; heard < count && !status;) {
        while (!status && agents->count < (heard ? count : 1)) {
            outputs[agents->count] = launch(&launcher, &agents->list[agents->count], err);
            status = outputs[agents->count] < 0;
            agents->count += !status;
        }
        for (; heard < agents->count; heard++) {
            machines->list[heard].is_local = true;
            machines->list[heard].name =
                heard ? arena_printf(arena, "%s-%zu", host, heard + 1) : host;
            status =
                status || read_announcement(outputs[heard], &machines->list[heard], arena, err);
            close(outputs[heard]);
        }
    }
    close(lifeline[0]);
    return status ? -1 : 0;
}

/* The next agent of its state would put its settings back, but there may never be one. */
static void restore_for(const struct local_agents *agents, const struct local_agent *killed)
{
    char *state = xprintf("--state=%s", killed->state), program[] = PROGRAM, flag[] = "--restore";
    pid_t pid;

    if (!spawn_start((struct spawn){agents->program, (char *[]){program, state, flag, NULL},
                                    .own_group = true},
                     &pid))
        waitpid(pid, NULL, 0);
    free(state);
}

void local_stop(struct local_agents *agents)
{
    uint64_t deadline = monotonic_ns() + EXIT_PATIENCE;

    if (!agents->list)
        return;
    close(agents->lifeline);
    /* One that takes longer is stuck on a target, and will finish by itself if it ever can. */
    FOR_EACH (agent, *agents) {
        int status = 0;

        while (!waitpid(agent->pid, &status, WNOHANG) && monotonic_ns() < deadline)
            sleep_until(monotonic_ns() + MILLISECOND);
        if (WIFSIGNALED(status))
            restore_for(agents, agent);
    }
    agents->list = NULL;
}
