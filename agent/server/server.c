#include "agent/server/server.h"

#include <errno.h>
#include <sys/utsname.h>
#include <unistd.h>
#include <zmq.h>

#include "agent/engines/engine.h"
#include "agent/server/session.h"
#include "common/clock.h"
#include "common/files.h"
#include "proto/bounds.h"

static Iolab__Welcome *make_welcome(struct server *server)
{
    struct arena *arena = &server->arena;
    Iolab__Welcome *welcome = wire_new(arena, &iolab__welcome__descriptor);
    const Worker__Machine *machine = server->config->machine;
    struct utsname system = {0};

    (void)uname(&system); /* it fails only for a bad pointer */
    WIRE_SET(welcome, protocol, PROTOCOL_VERSION);
    WIRE_SET(welcome, cpus, (uint32_t)sysconf(_SC_NPROCESSORS_ONLN));
    WIRE_SET(welcome, page_size, (uint32_t)sysconf(_SC_PAGESIZE));
    WIRE_SET(welcome, memory, (uint64_t)sysconf(_SC_PHYS_PAGES) * welcome->page_size);
    welcome->version = arena_strdup(arena, IOLAB_VERSION);
    welcome->arch = arena_strdup(arena, system.machine);
    welcome->os = arena_strdup(arena, system.sysname);
    welcome->kernel = arena_strdup(arena, system.release);
    for (const struct engine *const *engine = os_engines; *engine; engine++)
        *ARENA_PUSH(arena, welcome->capabilities, welcome->n_capabilities) =
            arena_printf(arena, "ioengine=%s", engine_name((*engine)->kind).text);
    *ARENA_PUSH(arena, welcome->capabilities, welcome->n_capabilities) =
        arena_strdup(arena, "stacks");
    for (size_t i = 0; i < machine->n_targets; i++)
        *ARENA_PUSH(arena, welcome->targets, welcome->n_targets) = machine->targets[i]->name;
    for (size_t i = 0; i < machine->n_allowed_settings; i++)
        *ARENA_PUSH(arena, welcome->settings, welcome->n_settings) = machine->allowed_settings[i];
    for (size_t i = 0; i < machine->n_knobs; i++)
        *ARENA_PUSH(arena, welcome->settings, welcome->n_settings) = machine->knobs[i]->name;
    for (size_t i = 0; i < machine->n_programs; i++)
        *ARENA_PUSH(arena, welcome->programs, welcome->n_programs) = machine->programs[i]->name;
    return welcome;
}

static void answer_one(struct server *server, struct session *session)
{
    struct arena arena = {0};
    Iolab__Request *request;
    struct peer peer;

    if (transport_receive(&server->transport, &peer, &request, &arena))
        session_answer(session, &peer, request);
    arena_free(&arena);
}

static bool stdin_has_ended(void)
{
    char ignored[256];

    return read(STDIN_FILENO, ignored, sizeof ignored) <= 0;
}

int server_run(struct server *server, const struct wake *interrupt, struct error *err)
{
    enum {
        CONNECTIONS,
        REQUESTS,
        REPLIES,
        INTERRUPT,
        INPUT
    };
    struct session session = {.transport = &server->transport,
                              .task_thread = &server->task_thread,
                              .welcome = make_welcome(server),
                              .default_lease = server->config->lease};
    zmq_pollitem_t items[] = {
        [CONNECTIONS] = {.socket = server->transport.events, .events = ZMQ_POLLIN},
        [REQUESTS] = {.socket = server->transport.socket, .events = ZMQ_POLLIN},
        [REPLIES] = {.fd = server->task_thread.replies.wake.fd, .events = ZMQ_POLLIN},
        [INTERRUPT] = {.fd = interrupt->fd, .events = ZMQ_POLLIN},
        [INPUT] = {.fd = STDIN_FILENO, .events = ZMQ_POLLIN}, /* last, so that it can be left out */
    };
    int count = (int)COUNT_OF(items) - !server->config->exit_with_stdin, status = 0;

    while (!status && !items[INTERRUPT].revents && !(items[INPUT].revents && stdin_has_ended()) &&
           !transport_is_done(&server->transport)) {
        uint64_t due = transport_due(&server->transport),
                 lease_ends = session_check_lease(&session);

        if (zmq_poll(items, count, milliseconds_until(MIN(due, lease_ends))) < 0 && errno != EINTR)
            status = fail(err, "cannot wait for requests: %s", zmq_strerror(errno));
        if (items[REPLIES].revents)
            session_relay(&session);
        if (items[REQUESTS].revents)
            answer_one(server, &session);
        /* What a controller sent before it went away still counts, so a dialer hears that first. */
        if (!status && (items[CONNECTIONS].revents || monotonic_ns() >= due) &&
            !(items[REQUESTS].revents && server->config->dials))
            status = transport_attend(&server->transport, err);
    }
    session_end(&session);
    return status;
}

int server_open(struct server *server, const struct config *config, const struct keypair *keys,
                struct error *err)
{
    const char *spool;

    *server = (struct server){.config = config};
    spool = arena_printf(&server->arena, "%s/spool", config->state);
    if (!file_make_directories(spool, err) &&
        !transport_open(&server->transport, config, keys, err)) {
        if (!task_thread_start(&server->task_thread, config->machine, spool, err))
            return 0;
        transport_close(&server->transport);
    }
    arena_free(&server->arena);
    return -1;
}

void server_close(struct server *server)
{
    task_thread_stop(&server->task_thread);
    transport_close(&server->transport);
    arena_free(&server->arena);
}
