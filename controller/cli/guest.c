/* Keeps a guest up, as one of the lab's machines, until it is interrupted or its shell ends. */
#include "controller/cli/command.h"

#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/files.h"
#include "common/wake.h"
#include "controller/cli/guest_flags.h"
#include "controller/fleet/boot.h"
#include "controller/fleet/home.h"
#include "controller/output/text/boots.h"

#define POLL_MS 100

struct keeper {
    struct invocation *call;
    struct guest_setup setup;
    struct machine machine;
    struct boot boot;
    const struct wake *interrupt;
    bool is_registered;

    char typed[4096]; /* for the shell, and not yet taken by it */
    size_t typed_count;
    bool input_has_ended;
};

static int describe(struct keeper *own, struct error *err)
{
    struct invocation *call = own->call;
    struct guest_setup *setup = &own->setup;
    struct words tags = invocation_values(call, "tag");
    struct machines known;
    struct keypair keys;

    setup->name = call->operands.count ? call->operands.list[0] : "guest";
    setup->here = ".";
    if (invocation_value(call, "shell"))
        setup->shell = isatty(STDIN_FILENO) ? GUEST_PROMPTING_SHELL : GUEST_QUIET_SHELL;
    FOR_EACH (tag, tags)
        if (inventory_check_name(*tag, err))
            return fail_at(err, "%s", "--tag");
    if (inventory_check_name(setup->name, err) || guest_flags_read(call, setup, err) ||
        inventory_load(&known, &call->arena, err) || home_keys(&keys, err))
        return -1;
    if (inventory_find(&known, setup->name))
        return fail(err,
                    "there is a machine called %s already; give another name, as in `iolab "
                    "guest NAME`",
                    setup->name);
    setup->controller = keys.public_key;
    if (!guest_open(setup, &own->machine, err))
        return -1;
    own->machine.tags = tags.list;
    own->machine.tag_count = tags.count;
    own->machine.keeper = getpid();
    return 0;
}

/* Closing the shell's input would lose the output that is still to come, so this types exit. */
static void take_input(struct keeper *own)
{
    static const char leave[] = "\nexit\n";
    ssize_t got = read(STDIN_FILENO, own->typed, sizeof own->typed);

    own->input_has_ended = got <= 0;
    own->typed_count = got > 0 ? (size_t)got : strlen(leave);
    if (own->input_has_ended)
        memcpy(own->typed, leave, sizeof leave);
}

static void give_input(struct keeper *own, int shell)
{
    ssize_t sent = send(shell, own->typed, own->typed_count, MSG_DONTWAIT);

    if (sent > 0)
        memmove(own->typed, own->typed + sent, own->typed_count -= (size_t)sent);
}

static void show_output(int shell)
{
    char bytes[4096];

    for (ssize_t got; (got = recv(shell, bytes, sizeof bytes, MSG_DONTWAIT)) > 0;)
        (void)file_write_all(STDOUT_FILENO, bytes, (size_t)got);
}

/* Waits a little for anything to happen. Returns whether that was an interrupt. */
static bool tend(struct keeper *own)
{
    int shell = own->is_registered ? guest_shell(own->machine.guest) : -1;
    bool wants_input = shell >= 0 && !own->typed_count && !own->input_has_ended;
    struct pollfd fds[] = {{wants_input ? STDIN_FILENO : -1, POLLIN, 0},
                           {shell, own->typed_count ? POLLIN | POLLOUT : POLLIN, 0},
                           {own->boot.process.output, POLLIN, 0},
                           {own->interrupt->fd, POLLIN, 0}};

    (void)poll(fds, COUNT_OF(fds), POLL_MS);
    if (fds[0].revents)
        take_input(own);
    if (own->typed_count)
        give_input(own, shell);
    if (fds[1].revents)
        show_output(shell);
    return wake_drain(own->interrupt);
}

static int report(struct keeper *own, const char *why)
{
    boots_say_failure(own->machine.name, why, boot_console(&own->boot, &own->call->arena));
    return EXIT_INCOMPLETE;
}

static int keep(struct keeper *own, struct error *err)
{
    bool replaced;
    int state;

    while (!(state = boot_poll(&own->boot, err)))
        if (tend(own))
            return EXIT_INTERRUPTED;
    if (state < 0)
        return report(own, err->text);
    if (inventory_add(&own->machine, &replaced, err))
        return -1;
    own->is_registered = true;
    boots_say_guest_is_up(own->machine.name, guest_arch_name(own->machine.guest),
                          guest_is_emulated(own->machine.guest), own->setup.shell);
    while (!boot_has_ended(&own->boot))
        if (tend(own))
            return EXIT_INTERRUPTED;
    if (own->setup.shell)
        show_output(guest_shell(own->machine.guest));
    return guest_has_left_shell(&own->boot.process)
               ? EXIT_DONE
               : report(own, boot_explain(&own->boot, "it has ended", &own->call->arena));
}

static int keep_guest(struct invocation *call, struct error *err)
{
    struct keeper own = {call, .interrupt = wake_on_interrupt(err)};
    struct boot_level level = {invocation_value(call, "boot"), invocation_value(call, "boot_args"),
                               invocation_value(call, "mkfs"), invocation_value(call, "mount")};
    uint64_t patience;
    int code = !own.interrupt || guest_flags_read_patience(call, &patience, err) ||
                       describe(&own, err) ||
                       boot_start(&own.boot, &own.machine, level, patience, err)
                   ? -1
                   : keep(&own, err);
    struct error ignored; /* the entry no longer counts once this process has ended */

    if (own.is_registered)
        (void)inventory_remove(own.machine.name, &ignored);
    boot_stop(&own.boot);
    guest_close(own.machine.guest);
    return code;
}

const struct command guest_command = {
    .name = "guest",
    .switches = "shell",
    .settings = "boot boot_args mkfs mount dir boot-timeout " GUEST_SETTINGS,
    .lists = "tag " GUEST_LISTS,
    .most_operands = 1,
    .run = keep_guest,
};
