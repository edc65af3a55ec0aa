#include "controller/run/bisect/builds.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "common/files.h"
#include "controller/fleet/guest/guest.h"
#include "controller/fleet/guest/kernel.h"
#include "controller/fleet/process.h"
#include "proto/bounds.h"

/* With -e, `make; echo PATH` cannot pass off the last commit's image as this one's. */
#define BUILD_IN "cd -- \"$1\" && exec /bin/sh -ec \"$2\" 2>\"$3\""

int builds_open(const struct builds *builds, struct error *err)
{
    int fd;

    if (file_make_directories(builds->directory, err))
        return -1;
    fd = open(builds->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0 && !flock(fd, LOCK_EX | LOCK_NB))
        return 0;
    if (fd >= 0 && errno == EWOULDBLOCK)
        return fail(err, "another bisection is building in %s; wait for it, or end it",
                    builds->directory);
    return fail_code(err, errno, "cannot lock %s", builds->directory);
}

/* Returns its last line of output, which may be empty; or NULL. */
static const char *build(const struct builds *builds, const char *checkout, const char *log,
                         struct error *err)
{
    struct command_line command = {.arena = builds->git->arena};
    const char *words[] = {"/bin/sh", "-c", BUILD_IN, "sh", checkout, builds->command, log};
    struct process process = {0};
    struct words last;
    int status;

    for (size_t i = 0; i < COUNT_OF(words); i++)
        command_add(&command, "%s", words[i]);
    status =
        process_start(&process, &command, err) || process_await(&process, builds->interrupt, err);
    if (!status && process.code)
        status = refuse(err, "it does not build (exit %d); see %s", process.code, log);
    last = process_last_lines(&process, 1, command.arena);
    process_stop(&process);
    return status ? NULL : last.count ? text_trim(arena_strdup(command.arena, last.list[0])) : "";
}

/* Copies a file in the checkout, which the next build overwrites. Other levels stay as given. */
static int keep_for_machine(const char *path, const char *checkout, const char *kept,
                            const char **level, struct arena *arena, struct error *err)
{
    struct text contents = {0};
    struct stat about;
    int status;

    if (!file_beneath(checkout, path) || stat(path, &about))
        return 0;
    if (!S_ISREG(about.st_mode))
        return fail(err,
                    "--build printed the directory %s, which the next build changes; print a file",
                    path);
    *level = arena_printf(arena, "%s/%s", kept, basename(arena_strdup(arena, path)));
    status = file_read(path, MAX_KERNEL_FILE_BYTES, &contents)
                 ? fail_code(err, errno, "cannot read %s", path)
                 : file_replace(*level, text_string(&contents), contents.length, err);
    text_free(&contents);
    return status;
}

static int keep_kernel(const struct builds *builds, const char *said, const char *checkout,
                       const char *kept, const char **level, struct error *err)
{
    struct arena *arena = builds->git->arena;
    const char *path = *said == '/' ? said : arena_printf(arena, "%s/%s", checkout, said);

    if (!*said)
        return fail(err, "--build printed nothing; end it with `&& echo PATH`, to name the kernel");
    if (file_make_directories(kept, err))
        return -1;
    if (builds->kind == BUILD_FOR_MACHINE) {
        *level = said;
        return keep_for_machine(path, checkout, kept, level, arena, err);
    }
    if (guest_save_kernel(path, builds->modules, kept, err))
        return refuse(err, "the last line of --build's output, '%.200s', is to name the kernel: %s",
                      said, err->text);
    return 0;
}

int builds_get(const struct builds *builds, const char *commit, const char **level,
               struct error *err)
{
    struct arena *arena = builds->git->arena;
    const char *kept = arena_printf(arena, "%s/%.*s", builds->directory, SHORT_COMMIT, commit);
    const char *record = arena_printf(arena, "%s.level", kept), *said = "";
    const char *checkout =
        builds->kind == BUILD_PROGRAM ? kept : arena_printf(arena, "%s/tree", builds->directory);
    struct text known = {0};
    bool is_built = !file_read(record, MAX_PATH_BYTES, &known);

    *level = text_finish(&known, arena);
    if (is_built)
        return 0;
    *level = arena_strndup(arena, commit, SHORT_COMMIT);
    if (builds->command)
        builds->announce(commit);
    if (git_check_out(builds->git, commit, checkout, err) ||
        (builds->command &&
         !(said = build(builds, checkout, arena_printf(arena, "%s.log", kept), err))) ||
        (builds->kind != BUILD_PROGRAM && keep_kernel(builds, said, checkout, kept, level, err)))
        return -1;
    return file_replace(record, *level, strlen(*level), err);
}
