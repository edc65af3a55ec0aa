/* A run's agents that dial in: the lab's, and those that it has a launcher start. */
#include "controller/cli/run.h"

#include <string.h>

#include "common/units.h"
#include "controller/cli/guest_flags.h"
#include "controller/fleet/home.h"
#include "controller/output/text/console.h"
#include "controller/output/text/sentences.h"

#define BUSY_RETRY (300 * MILLISECOND)
#define LONGEST_UNTOLD_WAIT (3 * SECOND)

static const char *seal_of(const struct running *own, const char *command)
{
    return home_seal(&own->keys, (struct words){(const char *[]){"iolab launch", command}, 2},
                     &own->call->arena);
}

/* A database can come from anyone, so its command is run only under this lab's seal. */
int run_read_launch(struct running *own, const struct placement *before, struct error *err)
{
    struct invocation *call = own->call;
    struct placement *placement = &own->run.placement;
    const char *given = invocation_value(call, "launch");
    uint64_t count = MIN(before->launched, MAX_LAUNCHED_AGENTS);

    if (invocation_value(call, "local"))
        return fail(err, "--local starts agents here, and --launch elsewhere; drop one");
    if (invocation_number(call, "count", 1, MAX_LAUNCHED_AGENTS, &count, err))
        return -1;
    if (own->run.id && !before->launched)
        return fail(err, "run %s launched no agents, and is resumed where it ran; drop --launch",
                    own->run.number);
    if (!count)
        return fail(err, "--launch needs --count: how many agents that command starts");
    if (given && !given[strspn(given, " ")])
        return fail(err, "--launch is empty; give a command, such as 'srun -N4'");
    if (!given && before->launcher &&
        !text_equal(before->launcher_seal, seal_of(own, before->launcher)))
        return fail(
            err,
            "run %s says that it was launched by `%.300s`; if you trust that, give it as --launch",
            own->run.number, before->launcher);
    placement->launched = (unsigned)count;
    placement->launcher = given ? given : before->launcher;
    placement->launcher_seal = placement->launcher ? seal_of(own, placement->launcher) : NULL;
    return 0;
}

/* The lab's machines say each for itself why it cannot be listened for. */
static int open_listener(struct running *own, struct error *err)
{
    const struct placement *placement = &own->run.placement;
    struct listener_setup setup = {&own->keys, &own->machines, placement->listen,
                                   placement->launched};

    for (bool has_told = false; listener_open(&own->listener, setup, err); has_told = true) {
        if (err->kind == ERROR_BUSY && !invocation_value(own->call, "wait") && placement->launched)
            return fail(err, "%s; give --listen another port, or 0 for any", err->text);
        if (err->kind != ERROR_BUSY || !invocation_value(own->call, "wait"))
            return placement->launched ? -1 : 0;
        if (!has_told)
            console_say("%s; waiting for it", err->text);
        listener_close(&own->listener);
        sleep_until(monotonic_ns() + BUSY_RETRY);
    }
    return 0;
}

static void show_output(struct running *own)
{
    struct words lines = launch_output(&own->launch, &own->call->arena);

    if (lines.count)
        console_say("The launcher said:");
    FOR_EACH (line, lines)
        console_say("  %s", *line);
}

static void tell_of_wait(struct running *own)
{
    const struct launch *launch = &own->launch;
    size_t count = own->run.placement.launched;
    struct words said = launch_output(&own->launch, &own->call->arena);

    if (launch->setup.command) {
        console_say("Waiting for %zu of %zu agent%s%s%s", count - launch->arrived, count,
                    plural(count), said.count ? ": " : ".",
                    said.count ? said.list[said.count - 1] : "");
        return;
    }
    console_say("Waiting for %zu agent%s. Copy the token's file to each machine, and run there:",
                count, plural(count));
    console_say("  %s", spell_list(launch->agent, " ", &own->call->arena));
}

/* From here on, a failure is a machine that is missing, and not bad input. */
static int await_agents(struct running *own, const struct wake *interrupt, struct error *err)
{
    struct launch *launch = &own->launch;
    uint64_t tell_at = launch->began + (launch->setup.command ? LONGEST_UNTOLD_WAIT : 0);
    int state = 0;

    while (!state && !own->failure_code) {
        if (monotonic_ns() >= tell_at) {
            tell_of_wait(own);
            tell_at = UINT64_MAX;
        }
        state = launch_poll(launch, interrupt->fd, err);
        own->failure_code = wake_drain(interrupt) ? EXIT_INTERRUPTED
                            : state < 0           ? EXIT_INCOMPLETE
                                                  : 0;
    }
    if (own->failure_code == EXIT_INCOMPLETE) {
        console_say("iolab: %s", err->text);
        show_output(own);
    }
    return own->failure_code ? -1 : 0;
}

static int launch_agents(struct running *own, struct launch_setup setup, struct error *err)
{
    const struct wake *interrupt = wake_on_interrupt(err);

    if (!interrupt || launch_start(&own->launch, setup, &own->call->arena, err) ||
        await_agents(own, interrupt, err))
        return -1;
    launch_add_machines(&own->launch, &own->machines, &own->call->arena);
    return 0;
}

int run_listen(struct running *own, const struct placement *before, struct error *err)
{
    struct placement *placement = &own->run.placement;
    const char *given = invocation_value(own->call, "listen");
    struct launch_setup setup = {placement->launcher, .listener = &own->listener};
    bool any_dials_in = placement->launched;

    FOR_EACH (machine, own->machines)
        any_dials_in |= machine->dials_in;
    if (given && !any_dials_in)
        return fail(err, "--listen is for agents that dial in, and none of these does; drop it");
    placement->listen = given ? given : any_dials_in ? before->listen : NULL;
    if (placement->listen && address_parse(placement->listen, &setup.address, err))
        return fail_at(err, "%s", "--listen");
    /* Launched agents end with their controller, so `stop` has none to stop. */
    if (!placement->launched || own->mode == RUN_STOP)
        return open_listener(own, err);
    if (!placement->listen)
        return fail(err, "give --listen HOST:PORT, where the agents can reach this machine; "
                         "0.0.0.0:0 is any port, by this machine's name");
    if (guest_flags_read_patience(own->call, &setup.patience, err) ||
        run_grant_targets(own, before, &setup.flags, err) || open_listener(own, err))
        return -1;
    return launch_agents(own, setup, err);
}

void run_end_launch(struct running *own)
{
    const struct process *launcher = &own->launch.launcher;
    bool has_lost_any = false;

    FOR_EACH (member, own->dispatch.members)
        has_lost_any |= member->loss && member->link->machine->caller &&
                        member->link->machine->caller->has_token;
    if (own->listener.had_surplus)
        console_say("note: more agents came than --count %u, and the rest had no part in the run",
                    own->run.placement.launched);
    if (launcher->pid && has_lost_any)
        show_output(own);
}
