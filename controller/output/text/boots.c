#include "controller/output/text/boots.h"

#include "controller/output/text/console.h"

#define LINES_SHOWN 12

void boots_say_guest_is_up(const char *name, const char *arch, bool is_emulated, bool has_shell)
{
    struct text word = {0};

    text_shell_word(&word, name);
    console_say("%s is up (%s, %s). Use it with `iolab run PLAN --on %s`.", name, arch,
                is_emulated ? "emulated" : "KVM", word.data);
    console_say(has_shell ? "This is its root shell; exit or Ctrl-C ends the guest."
                          : "Ctrl-C ends it.");
    text_free(&word);
}

static void say_last_lines(struct words console)
{
    for (size_t i = console.count - MIN(console.count, LINES_SHOWN); i < console.count; i++)
        console_say("  | %s", console.list[i]);
}

void boots_say_failure(const char *machine, const char *why, struct words console)
{
    console_say("%s: %s", machine, why);
    say_last_lines(console);
}

void boots_say_crash(struct notices *notices, const char *machine, struct boot_level level,
                     const char *why, struct words console)
{
    const char *parts[][2] = {{"boot", level.kernel}, {"boot_args", level.arguments}};
    struct arena *arena = &notices->arena;
    size_t said = notices->said.count;
    struct text which = {0};

    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i][1] && *parts[i][1])
            text_join(&which, " ", arena_printf(arena, "%s=%s", parts[i][0], parts[i][1]));
    notices_trouble(
        notices, machine,
        arena_printf(arena, "with %s, %s", which.length ? which.data : "its usual boot", why));
    if (notices->said.count > said)
        say_last_lines(console);
    text_free(&which);
}
