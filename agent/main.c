/* iolab-agent: sets itself up, then answers requests until it is told to stop. */
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>
#include <xxhash.h>

#include "agent/config.h"
#include "agent/daemon.h"
#include "agent/server/server.h"
#include "agent/worker/settings/restore.h"
#include "agent/worker/worker.h"
#include "proto/bounds.h"

#define EXIT_USAGE 2

struct agent {
    struct arena arena;
    struct config config;
    struct keypair keys;
    struct utsname system;
    struct server server;
};

static void name_scratch(struct agent *agent)
{
    Worker__Machine *machine = agent->config.machine;
    const char *host = agent->system.nodename;
    /* The host's name too, since cloned machines have one key. */
    uint64_t id = XXH3_64bits_withSeed(agent->keys.public_key.bytes, KEY_BYTES,
                                       XXH3_64bits(host, strlen(host)));

    machine->scratch_name = arena_printf(&agent->arena, "iolab-%016" PRIx64, id);
    machine->ledger = arena_printf(&agent->arena, "%s/scratch-ledger", agent->config.state);
}

/* Where its controller is to listen. Through a NAT, that is not the address that it dials. */
static struct address_text controller_address(const struct address *dialled)
{
    bool is_loopback =
        text_starts_with(dialled->host, "127.") || words_contain("localhost ::1", dialled->host);

    return address_format(is_loopback                  ? dialled->host
                          : strchr(dialled->host, ':') ? "::"
                                                       : "0.0.0.0",
                          dialled->port);
}

/*
 * Prints the command that registers this agent. The name that it suggests includes a port that is
 * not the default, since several agents may share a host.
 */
static void announce(const struct agent *agent)
{
    const struct address *address = &agent->config.address;
    const char *node = agent->system.nodename;
    unsigned port = agent->server.transport.port;
    bool dials = agent->config.dials;
    struct text name = {0}, line = {0};

    text_printf(&name, "%.*s", (int)strcspn(node, "."), node);
    if (!dials && port != DEFAULT_PORT)
        text_printf(&name, "-%u", port);
    text_shell_word(&line, name.data);
    text_printf(&line, dials ? " --listen " : " ");
    text_shell_word(
        &line,
        dials ? controller_address(address).text
              : address_format(address_is_wildcard(address) ? node : address->host, port).text);
    printf("iolab agents add %s %s\n", line.data, key_format(&agent->keys.public_key).text);
    if (fflush(stdout))
        perror("iolab-agent: cannot write the `iolab agents add` line");
    text_free(&name);
    text_free(&line);
}

/*
 * A launcher starts all its agents alike, and their hosts may share a home directory. So each takes
 * a state of its own there, and a later run's agent finds the key and the spool that it left.
 */
static int lock_state(struct agent *agent, struct error *err)
{
    struct config *config = &agent->config;

    if (!config->token)
        return daemon_lock_state(config->state, err);
    config->state = config->machine->state = daemon_lock_free_state(
        arena_printf(&agent->arena, "%s/launched/%s", config->state, agent->system.nodename),
        &agent->arena, err);
    return config->state ? 0 : -1;
}

static int serve(struct agent *agent, struct error *err)
{
    const struct config *config = &agent->config;
    int parent_fd = config->daemon ? daemon_fork(err) : 0, status;
    const struct wake *interrupt = parent_fd < 0 ? NULL : wake_on_interrupt(err);

    (void)uname(&agent->system); /* it fails only for a bad pointer */
    if (!interrupt || lock_state(agent, err) || keypair_load(config->state, &agent->keys, err))
        return -1;
    signal(SIGCHLD, SIG_DFL); /* if it is inherited as ignored, waitpid cannot work */
    name_scratch(agent);
    if (server_open(&agent->server, config, &agent->keys, err))
        return -1;
    if (!config->token)
        announce(agent);
    status = (config->daemon && daemon_detach(parent_fd, config->state, err)) ||
             server_run(&agent->server, interrupt, err);
    server_close(&agent->server);
    return status;
}

static int restore(struct agent *agent, struct error *err)
{
    struct words troubles;

    if (access(agent->config.state, F_OK))
        return fail_code(err, errno, "cannot use %s", agent->config.state);
    if (daemon_lock_state(agent->config.state, err))
        return -1;
    troubles = restore_settings(agent->config.state, WORKER__RESTORE__RESTORE_ALL, &agent->arena);
    FOR_EACH (trouble, troubles)
        fprintf(stderr, "iolab-agent: NOT PUT BACK: %s\n", *trouble);
    return troubles.count ? fail(err, "the machine is not as it was found") : 0;
}

static int run(struct agent *agent, int argc, char **argv, struct error *err)
{
    if (config_parse(&agent->config, argc, argv, &agent->arena, err))
        return -1;
    if (agent->config.action == ACTION_HELP)
        fputs(config_help, stdout);
    else if (agent->config.action == ACTION_VERSION)
        puts("iolab-agent " IOLAB_VERSION);
    else if (agent->config.action == ACTION_STOP)
        return daemon_stop(agent->config.state, err);
    else if (agent->config.action == ACTION_RESTORE)
        return restore(agent, err);
    else if (agent->config.action == ACTION_SERVE)
        return serve(agent, err);
    else if (keypair_load(agent->config.state, &agent->keys, err))
        return -1;
    else
        puts(key_format(&agent->keys.public_key).text);
    return fflush(stdout) ? fail_code(err, errno, "cannot write the output") : 0;
}

int main(int argc, char **argv)
{
    struct agent agent = {0};
    struct error err;
    int status;

    if (argc == 2 && !strcmp(argv[1], WORKER_FLAG))
        worker_main();
    signal(SIGXFSZ, SIG_IGN); /* the write then fails, and that is reported */
    status = run(&agent, argc, argv, &err);
    if (status) {
        text_scrub(err.text);
        fprintf(stderr, "iolab-agent: %s\n", err.text);
    }
    arena_free(&agent.arena);
    return status ? EXIT_USAGE : 0;
}
