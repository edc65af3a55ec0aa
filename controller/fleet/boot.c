#include "controller/fleet/boot.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "common/units.h"
#include "controller/fleet/guest/guest.h"
#include "guest/layout.h"

#define KVM_FAILURE "KVM internal error" /* after which QEMU pauses the guest, and stays */
#define GUEST_PATIENCE (180 * SECOND)    /* emulation on a busy host can be that slow */
#define MACHINE_PATIENCE (900 * SECOND)
#define CONSOLE_LINES 80

static int run_program(struct boot *boot, struct error *err)
{
    struct arena arena = {0};
    struct command_line command = {.arena = &arena};
    int status;

    command_add(&command, "%s", boot->machine->boot);
    command_add(&command, "%s", boot->level.kernel ? boot->level.kernel : "");
    command_add(&command, "%s", boot->level.arguments ? boot->level.arguments : "");
    command_add(&command, "%s", boot->machine->name);
    status = process_start(&boot->process, &command, err);
    arena_free(&arena);
    return status;
}

int boot_start(struct boot *boot, const struct machine *machine, struct boot_level level,
               uint64_t patience, struct error *err)
{
    uint64_t usual = machine->guest ? GUEST_PATIENCE : MACHINE_PATIENCE;

    boot_stop(boot);
    *boot = (struct boot){machine, level, .began = monotonic_ns(),
                          .patience = patience ? patience : usual};
    return machine->guest ? guest_boot(machine->guest, level, &boot->process, err)
                          : run_program(boot, err);
}

static void hear_promise(const struct boot *boot, const char *start, char *promise)
{
    for (const char *line = text_string(&boot->process.said), *end;
         !*promise && (end = strchr(line, '\n')); line = end + 1)
        if (text_starts_with(line, start))
            snprintf(promise, MAX_NAME_BYTES, "%.*s", (int)(end - line) - (int)strlen(start),
                     line + strlen(start));
    text_scrub(promise);
}

bool boot_has_ended(struct boot *boot)
{
    size_t heard = boot->process.said.length;
    bool is_running = process_poll(&boot->process);

    if (boot->process.said.length != heard && !boot->machine->guest) {
        hear_promise(boot, "kernel=", boot->promised_release);
        hear_promise(boot, "kernel_build=", boot->promised_build);
    }
    return boot->process.pid && !is_running && boot->machine->guest;
}

/* QEMU exits with 0 when its guest ends, however that happened. */
int boot_poll(struct boot *boot, struct error *err)
{
    bool has_ended = boot_has_ended(boot),
         has_failed = !boot->process.is_running && boot->process.code;
    struct arena arena = {0};
    const char *what = NULL;

    if (has_failed)
        what =
            arena_printf(&arena, "%s exited with %d",
                         boot->machine->guest ? "QEMU" : boot->machine->boot, boot->process.code);
    else if (has_ended || strstr(text_string(&boot->process.said), KVM_FAILURE))
        what = "it did not boot";
    else if (monotonic_ns() > boot->began + boot->patience)
        what = arena_printf(&arena, "it did not come up within %s (--boot-timeout)",
                            spell_time(boot->patience).text);
    if (what)
        error_set(err, has_failed ? ERROR_BUSY : ERROR_FAILED, "%s",
                  boot_explain(boot, what, &arena));
    arena_free(&arena);
    return what ? -1 : !boot->machine->guest || guest_has_announced_agent(&boot->process);
}

/* The first of these that the console has is the cause. The others may be its consequences. */
static const struct {
    const char *pattern, *remedy;
} causes[] = {
    {"qemu-system-*[Kk][Vv][Mm]*", "; give --accel tcg"},
    {KVM_FAILURE "*", "; give --accel tcg"},
    {"qemu-system-*", ""},
    {"VFS: Cannot open root*", "; it needs CONFIG_BLK_DEV_INITRD, and enough --memory"},
    {"Failed to execute /init*", "; it needs CONFIG_BINFMT_ELF"},
    {"BUG: *", ""},
    {"kernel BUG at *", ""},
    {"Unable to handle kernel *", ""},
    {"*general protection fault*", ""},
    {"Kernel panic*", ""},
    {"Out of memory: *", "; a guest gets more with --memory"},
    {"iolab-agent: *", ""},
    {GUEST_COMPLAINT "*", ""},
};

static const char *without_time(const char *line)
{
    const char *end = strstr(line, "] ");

    return *line == '[' && end ? end + 2 : line;
}

const char *boot_explain(const struct boot *boot, const char *what, struct arena *arena)
{
    struct words lines = process_last_lines(&boot->process, SIZE_MAX, arena);

    for (size_t i = 0; i < COUNT_OF(causes); i++)
        FOR_EACH (line, lines)
            if (!fnmatch(causes[i].pattern, without_time(*line), 0))
                return arena_printf(arena, "%s: %s%s", what, without_time(*line), causes[i].remedy);
    return lines.count || !boot->machine->guest
               ? what
               : arena_printf(arena,
                              "%s, and its console was silent; docs/machines.md lists what "
                              "the kernel needs",
                              what);
}

const char *boot_find_splat(struct words log)
{
    static const char *const signs[] = {"WARNING: *",
                                        "*BUG[: ]*",
                                        "Oops*",
                                        "*general protection fault*",
                                        "Unable to handle kernel *",
                                        "INFO: task * blocked for more than *",
                                        "*rcu* detected stall*"};

    FOR_EACH (line, log)
        for (size_t i = 0; i < COUNT_OF(signs); i++)
            if (!fnmatch(signs[i], *line, 0))
                return *line;
    return NULL;
}

struct words boot_console(const struct boot *boot, struct arena *arena)
{
    return process_last_lines(&boot->process, CONSOLE_LINES, arena);
}

void boot_stop(struct boot *boot)
{
    process_stop(&boot->process);
}
