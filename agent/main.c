/* iolab-agent: sets itself up, then answers requests until it is told to stop. */
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>
#include <xxhash.h>
#include <zmq.h>

#include "agent/daemon.h"
#include "agent/engines/engine.h"
#include "agent/session.h"
#include "agent/settings.h"
#include "agent/worker/worker.h"
#include "proto/bounds.h"
#include "proto/clock.h"
#include "proto/files.h"

#define EXIT_USAGE 2

struct agent {
    struct arena arena;
    struct settings settings;
    struct keypair keys;
    struct utsname system;
    struct gate gate;
    struct steward steward;
};

static void name_scratch(struct agent *agent)
{
    Worker__Site *site = agent->settings.site;
    const char *host = agent->system.nodename;
    /* The host's name too, since cloned machines have one key. */
    uint64_t id = XXH3_64bits_withSeed(agent->keys.public_key.bytes, KEY_BYTES,
                                       XXH3_64bits(host, strlen(host)));

    site->scratch_name = arena_printf(&agent->arena, "iolab-%016" PRIx64, id);
    site->ledger = arena_printf(&agent->arena, "%s/scratch-ledger", agent->settings.state);
}

static Iolab__Welcome *make_welcome(struct agent *agent)
{
    struct arena *arena = &agent->arena;
    Iolab__Welcome *welcome = wire_new(arena, &iolab__welcome__descriptor);
    const Worker__Site *site = agent->settings.site;

    WIRE_SET(welcome, protocol, PROTOCOL_VERSION);
    WIRE_SET(welcome, cpus, (uint32_t)sysconf(_SC_NPROCESSORS_ONLN));
    WIRE_SET(welcome, page_size, (uint32_t)sysconf(_SC_PAGESIZE));
    WIRE_SET(welcome, memory, (uint64_t)sysconf(_SC_PHYS_PAGES) * welcome->page_size);
    welcome->version = arena_strdup(arena, IOLAB_VERSION);
    welcome->arch = agent->system.machine;
    welcome->os = agent->system.sysname;
    welcome->kernel = agent->system.release;
    for (const struct engine *const *engine = os_engines; *engine; engine++)
        *ARENA_PUSH(arena, welcome->capabilities, welcome->n_capabilities) =
            arena_printf(arena, "ioengine=%s", (*engine)->name);
    for (size_t i = 0; i < site->n_targets; i++)
        *ARENA_PUSH(arena, welcome->targets, welcome->n_targets) = site->targets[i]->name;
    return welcome;
}

/* Agents on one host differ in their ports, so a name that is not the default's shows it. */
static void announce(const struct agent *agent)
{
    const struct address *listen = &agent->settings.listen;
    const char *node = agent->system.nodename, *host = listen->host;
    struct text name = {0}, address = {0}, line = {0};

    if (!strcmp(host, "0.0.0.0") || !strcmp(host, "::") || !strcmp(host, "*"))
        host = node;
    text_printf(&name, "%.*s", (int)strcspn(node, "."), node);
    if (agent->gate.port != DEFAULT_PORT)
        text_printf(&name, "-%u", agent->gate.port);
    text_printf(&address, strchr(host, ':') ? "[%s]:%u" : "%s:%u", host, agent->gate.port);
    text_shell_word(&line, name.data);
    text_printf(&line, " ");
    text_shell_word(&line, address.data);
    printf("iolab agents add %s %s\n", line.data, key_format(&agent->keys.public_key).text);
    if (fflush(stdout))
        perror("iolab-agent: cannot write the `iolab agents add` line");
    text_free(&name);
    text_free(&address);
    text_free(&line);
}

static void answer_one(struct session *session)
{
    struct arena arena = {0};
    Iolab__Request *request;
    struct peer peer;

    if (gate_receive(session->gate, &peer, &request, &arena))
        session_answer(session, &peer, request);
    arena_free(&arena);
}

static bool stdin_has_ended(void)
{
    char ignored[256];

    return read(STDIN_FILENO, ignored, sizeof ignored) <= 0;
}

static int answer_until_stopped(struct agent *agent, const struct wake *interrupt,
                                struct error *err)
{
    struct session session = {.gate = &agent->gate,
                              .steward = &agent->steward,
                              .welcome = make_welcome(agent),
                              .usual_lease = agent->settings.lease};
    zmq_pollitem_t items[] = {
        {.socket = agent->gate.doorman, .events = ZMQ_POLLIN},
        {.socket = agent->gate.socket, .events = ZMQ_POLLIN},
        {.fd = agent->steward.replies.wake.fd, .events = ZMQ_POLLIN},
        {.fd = interrupt->fd, .events = ZMQ_POLLIN},
        {.fd = STDIN_FILENO, .events = ZMQ_POLLIN},
    };
    int count = (int)COUNT_OF(items) - !agent->settings.exit_with_stdin, status = 0;

    while (!status && !items[3].revents && !(items[4].revents && stdin_has_ended())) {
        if (zmq_poll(items, count, milliseconds_until(session_check_lease(&session))) < 0 &&
            errno != EINTR)
            status = fail(err, "cannot wait for requests: %s", zmq_strerror(errno));
        if (items[0].revents)
            gate_answer_doorman(&agent->gate);
        if (items[2].revents)
            session_relay(&session);
        if (items[1].revents)
            answer_one(&session);
    }
    session_end(&session);
    return status;
}

static int serve(struct agent *agent, struct error *err)
{
    const struct settings *settings = &agent->settings;
    const char *spool = arena_printf(&agent->arena, "%s/spool", settings->state);
    int parent_fd = settings->daemon ? daemon_fork(err) : 0, status;
    const struct wake *interrupt = parent_fd < 0 ? NULL : wake_on_interrupt(err);

    if (!interrupt || daemon_lock_state(settings->state, err) || file_make_directories(spool, err))
        return -1;
    if (uname(&agent->system))
        return fail_code(err, errno, "uname failed");
    signal(SIGCHLD, SIG_DFL); /* if it came ignored, workers' exits could not be waited for */
    name_scratch(agent);
    if (gate_open(&agent->gate, &settings->listen, &agent->keys, settings->allowed,
                  settings->allowed_count, err))
        return -1;
    status = steward_start(&agent->steward, settings->site, spool, err);
    if (!status) {
        announce(agent);
        status = (settings->daemon && daemon_detach(parent_fd, settings->state, err)) ||
                 answer_until_stopped(agent, interrupt, err);
        steward_stop(&agent->steward);
    }
    gate_close(&agent->gate);
    return status;
}

static int run(struct agent *agent, int argc, char **argv, struct error *err)
{
    if (settings_parse(&agent->settings, argc, argv, &agent->arena, err))
        return -1;
    if (agent->settings.errand == ERRAND_HELP)
        fputs(settings_help, stdout);
    else if (agent->settings.errand == ERRAND_VERSION)
        puts("iolab-agent " IOLAB_VERSION);
    else if (agent->settings.errand == ERRAND_STOP)
        return daemon_stop(agent->settings.state, err);
    else if (keypair_load(agent->settings.state, &agent->keys, err))
        return -1;
    else if (agent->settings.errand == ERRAND_PRINT_KEY)
        puts(key_format(&agent->keys.public_key).text);
    else
        return serve(agent, err);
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
