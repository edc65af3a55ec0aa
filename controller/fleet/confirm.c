#include "controller/fleet/confirm.h"

#include <string.h>

const char *confirm_fact(const Iolab__Opened *opened, const char *name)
{
    for (size_t i = 0; i < opened->n_facts; i++)
        if (!opened->facts[i]->target && text_equal(opened->facts[i]->name, name) &&
            opened->facts[i]->value)
            return opened->facts[i]->value;
    return "unknown";
}

/* As 6.1.0-9-amd64, /boot/vmlinuz-6.1.0-9-amd64 and "Debian, with Linux 6.1.0-9-amd64" all do. */
static bool names_release(const char *level, const char *release)
{
    size_t before = strlen(level) - strlen(release);

    return text_ends_with(level, release) && (!before || strchr("-/ ", level[before - 1]));
}

/* QEMU is handed the image itself, so it can boot no other. */
static int confirm_kernel(const struct boot *boot, const Iolab__Opened *opened, struct error *err)
{
    const char *release = confirm_fact(opened, "kernel"),
               *build = confirm_fact(opened, "kernel_build");

    if (*boot->promised_release && strcmp(boot->promised_release, release) != 0)
        return fail(err, "it came up with the kernel %s, and not %s", release,
                    boot->promised_release);
    if (*boot->promised_build && strcmp(boot->promised_build, build) != 0)
        return fail(err, "it came up with the build '%s', and not '%s'", build,
                    boot->promised_build);
    if (*boot->promised_release || *boot->promised_build || boot->machine->guest ||
        !boot->level.kernel || names_release(boot->level.kernel, release))
        return 0;
    return fail(err, "it came up with the kernel %s; if that is the one, have %s print kernel=%s",
                release, boot->machine->boot, release);
}

static struct words split(const char *line, struct arena *arena)
{
    char *rest = arena_strdup(arena, line ? line : "");
    struct words words = {0};

    for (const char *word; (word = strsep(&rest, " "));)
        if (*word)
            *ARENA_PUSH(arena, words.list, words.count) = word;
    return words;
}

/* The last word that has the same name, which is the one that counts; or NULL. */
static const char *setting_of(struct words line, const char *word)
{
    size_t length = strcspn(word, "=");
    const char *last = NULL;

    FOR_EACH (own, line)
        if (strcspn(*own, "=") == length && !strncmp(*own, word, length))
            last = *own;
    return last;
}

static int confirm_arguments(const struct boot *boot, const char *cmdline, struct words all,
                             struct arena *arena, struct error *err)
{
    struct words line = split(cmdline, arena), asked = split(boot->level.arguments, arena);

    FOR_EACH (word, asked)
        if (!text_equal(setting_of(line, *word), setting_of(asked, *word)))
            return fail(err, "it came up without %s; its command line is '%s'", *word, cmdline);
    FOR_EACH (level, all) {
        struct words others = split(*level, arena);

        FOR_EACH (word, others)
            if (!setting_of(asked, *word) && text_equal(setting_of(line, *word), *word))
                return fail(
                    err, "it came up with %s, which is another level's; its command line is '%s'",
                    *word, cmdline);
    }
    return 0;
}

int confirm_boot(const struct boot *boot, const Iolab__Opened *opened, const Iolab__Opened *first,
                 struct words all_arguments, struct error *err)
{
    static const char *const marks[] = {"kernel", "kernel_build"};
    struct arena arena = {0};
    int status =
        confirm_kernel(boot, opened, err) ||
        confirm_arguments(boot, confirm_fact(opened, "kernel_cmdline"), all_arguments, &arena, err);

    for (size_t i = 0; !status && first && i < COUNT_OF(marks); i++)
        if (strcmp(confirm_fact(first, marks[i]), confirm_fact(opened, marks[i])) != 0)
            status = fail(err, "it came up with the %s '%s', and earlier in this run with '%s'",
                          marks[i], confirm_fact(opened, marks[i]), confirm_fact(first, marks[i]));
    arena_free(&arena);
    return status ? -1 : 0;
}
