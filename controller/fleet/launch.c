#include "controller/fleet/launch.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/files.h"
#include "common/units.h"
#include "controller/fleet/home.h"
#include "proto/bounds.h"

#define QUEUE_PATIENCE (900 * SECOND) /* for the first: a scheduler may have to find the nodes */
#define STRAGGLER_PATIENCE (20 * SECOND)
#define EXIT_PATIENCE (10 * SECOND)
#define MOST_LINES 12

/* srun passes a word on as it is, while ssh has a shell read it, and pdsh expands its % too. */
static void add_word(struct launch *launch, const char *word, struct arena *arena)
{
    struct text spelt = {0};

    text_shell_word(&spelt, word);
    if (launch->setup.command && (strcmp(spelt.data, word) != 0 || strchr(word, '%'))) {
        text_free(&spelt);
        text_printf(&spelt, HEX_FLAG);
        for (const char *byte = word; *byte; byte++)
            text_printf(&spelt, "%02x", (unsigned char)*byte);
    }
    *ARENA_PUSH(arena, launch->agent.list, launch->agent.count) = text_finish(&spelt, arena);
}

static void spell_agent(struct launch *launch, struct arena *arena)
{
    const struct launch_setup *setup = &launch->setup;
    const char *host =
        address_is_wildcard(&setup->address) ? home_host_name(arena) : setup->address.host;

    *ARENA_PUSH(arena, launch->agent.list, launch->agent.count) =
        setup->command ? home_agent_program(arena) : "iolab-agent";
    add_word(launch,
             arena_printf(arena, "--connect=%s", address_format(host, setup->listener->port).text),
             arena);
    add_word(launch, arena_printf(arena, "--allow=%s", key_format(&setup->listener->own_key).text),
             arena);
    add_word(launch, arena_printf(arena, "--token-file=%s", launch->token_file), arena);
    FOR_EACH (flag, setup->flags)
        add_word(launch, *flag, arena);
}

static int start_launcher(struct launch *launch, const char *token, struct arena *arena,
                          struct error *err)
{
    struct command_line line = {.arena = arena};
    int status;

    command_add_words(&line, "/bin/sh -c");
    command_add(&line, "%s \"$@\"", launch->setup.command);
    command_add(&line, "sh");
    FOR_EACH (word, launch->agent)
        command_add(&line, "%s", *word);
    status = setenv(TOKEN_VARIABLE, token, 1) ? fail_code(err, errno, "cannot set " TOKEN_VARIABLE)
                                              : process_start(&launch->launcher, &line, err);
    unsetenv(TOKEN_VARIABLE);
    return status;
}

/*
 * The token goes in the environment, which some launchers pass on, and in a file, which the others'
 * agents can read where home directories are shared.
 */
int launch_start(struct launch *launch, struct launch_setup setup, struct arena *arena,
                 struct error *err)
{
    const struct keypair *token = &setup.listener->token;
    struct key_text secret = key_format(&token->secret_key);

    *launch = (struct launch){setup, .began = monotonic_ns()};
    launch->token_file = home_path(
        arena_printf(arena, "token-%.8s", key_format(&token->public_key).text), arena, err);
    if (!launch->token_file ||
        file_replace(launch->token_file, secret.text, strlen(secret.text), err))
        return -1;
    spell_agent(launch, arena);
    return setup.command ? start_launcher(launch, secret.text, arena, err) : 0;
}

static void take_calls(struct listener *listener, int fd)
{
    zmq_pollitem_t items[] = {{.socket = listener->socket, .events = ZMQ_POLLIN},
                              {.socket = listener->admission.socket, .events = ZMQ_POLLIN},
                              {.fd = fd, .events = ZMQ_POLLIN}};
    uint64_t deadline = monotonic_ns() + 100 * MILLISECOND;
    bool any = zmq_poll(items, COUNT_OF(items), 100) > 0;

    while (any && monotonic_ns() < deadline) {
        struct arena arena = {0};

        any = listener_receive(listener, &(struct caller *){NULL}, &(Iolab__Reply *){NULL}, &arena);
        arena_free(&arena);
    }
}

/* A launcher that ends well may have left its agents running, so they get a while to come. */
int launch_poll(struct launch *launch, int fd, struct error *err)
{
    struct listener *listener = launch->setup.listener;
    const struct process *launcher = &launch->launcher;
    bool was_running = launcher->is_running,
         has_ended = !process_poll(&launch->launcher) && was_running;
    uint64_t deadline = launch->began + QUEUE_PATIENCE;

    take_calls(listener, fd);
    if (has_ended || listener->with_token.count > launch->arrived)
        launch->last_news = monotonic_ns();
    launch->arrived = listener->with_token.count;
    launch->is_whole = launch->arrived == listener->most_with_token;
    if (launch->is_whole)
        return 1;
    if (launcher->code)
        return fail(err, "the launcher failed with %d, when %zu of %zu agents had dialled in",
                    launcher->code, launch->arrived, listener->most_with_token);
    if (launch->setup.patience)
        deadline = launch->began + launch->setup.patience;
    else if (launch->last_news && launch->setup.command)
        deadline = launch->last_news + STRAGGLER_PATIENCE;
    if (monotonic_ns() < deadline)
        return 0;
    return fail(err,
                "%zu of %zu agents dialled in within %s%s; check that %s that many and that they "
                "can reach --listen, or wait longer with --boot-timeout",
                launch->arrived, listener->most_with_token,
                format_duration((double)(monotonic_ns() - launch->began)).text,
                launcher->pid && !launcher->is_running ? ", and the launcher has ended" : "",
                launcher->pid ? "the launcher starts" : "you start");
}

static int by_host_and_key(const void *a, const void *b)
{
    const struct caller *first = *(struct caller *const *)a, *second = *(struct caller *const *)b;
    int order = strverscmp(first->host, second->host);

    return order ? order : memcmp(&first->key, &second->key, sizeof first->key);
}

static const char *name_after(const char *host, struct map *taken, struct arena *arena)
{
    const char *stem = arena_strndup(arena, host, MIN(strcspn(host, "."), MAX_NAME_BYTES / 2)),
               *name;
    size_t *count;

    stem = inventory_check_name(stem, &(struct error){0}) ? "agent" : stem;
    count = MAP_ITEM(taken, size_t, TUPLE("", stem), arena);
    do
        name = ++*count > 1 ? arena_printf(arena, "%s-%zu", stem, *count) : stem;
    while (!map_add(taken, TUPLE(name), arena));
    return name;
}

void launch_add_machines(const struct launch *launch, struct machines *machines,
                         struct arena *arena)
{
    struct listener *listener = launch->setup.listener;
    struct map taken = {0};

    FOR_EACH (machine, *machines)
        map_add(&taken, TUPLE(machine->name), arena);
    SORT(listener->with_token, by_host_and_key);
    FOR_EACH (caller, listener->with_token)
        *ARENA_PUSH(arena, machines->list, machines->count) =
            (struct machine){name_after((*caller)->host, &taken, arena), "", (*caller)->key,
                             .dials_in = true, .caller = *caller};
}

struct words launch_output(struct launch *launch, struct arena *arena)
{
    struct key_text secret = key_format(&launch->setup.listener->token.secret_key);

    process_poll(&launch->launcher);
    for (char *at = launch->launcher.said.data; at && (at = strstr(at, secret.text));)
        memset(at, '*', strlen(secret.text));
    return process_last_lines(&launch->launcher, MOST_LINES, arena);
}

/* For the launcher, and for all that it has started and that still hold its output. */
static void await_all(struct process *launcher)
{
    uint64_t deadline = monotonic_ns() + EXIT_PATIENCE;

    while ((process_poll(launcher) || launcher->output >= 0) && monotonic_ns() < deadline)
        sleep_until(monotonic_ns() + 2 * MILLISECOND);
}

/* If some never came, the launcher may be in a queue, which it needs a moment to leave. */
void launch_stop(struct launch *launch)
{
    if (launch->token_file)
        unlink(launch->token_file);
    if (!launch->launcher.pid)
        return;
    if (!launch->is_whole)
        kill(-launch->launcher.pid, SIGTERM);
    await_all(&launch->launcher);
    process_stop(&launch->launcher);
}
