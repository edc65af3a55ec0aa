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

void boots_say_failure(const char *machine, const char *why, struct words console)
{
    console_say("%s: %s", machine, why);
    for (size_t i = console.count - MIN(console.count, LINES_SHOWN); i < console.count; i++)
        console_say("  | %s", console.list[i]);
}
