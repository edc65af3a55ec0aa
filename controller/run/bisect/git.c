#include "controller/run/bisect/git.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/units.h"
#include "controller/fleet/process.h"

/* Only the best are listed, since only the end of a process's output is kept. */
#define MOST_CANDIDATES 500

static struct command_line begin(const struct git *git, const char *const *words)
{
    struct command_line command = {.arena = git->arena};

    for (; *words; words++)
        command_add(&command, "%s", *words);
    return command;
}

/* Returns the lines that it printed; or NULL. */
static const struct words *lines_of(const struct command_line *command, struct error *err)
{
    struct words *lines = ARENA_NEW(command->arena, struct words);
    struct process process = {0};
    int status = process_run(&process, command, err);

    *lines = process_last_lines(&process, MOST_CANDIDATES, command->arena);
    process_stop(&process);
    return status ? NULL : lines;
}

/* Its last line, which may be empty; or NULL. */
static const char *ask(const struct git *git, const char *directory, const char *const *words,
                       struct error *err)
{
    struct command_line command = begin(git, (const char *[]){git->program, "-C", directory, NULL});
    const struct words *lines;

    for (; *words; words++)
        command_add(&command, "%s", *words);
    lines = lines_of(&command, err);
    return !lines ? NULL : lines->count ? lines->list[lines->count - 1] : "";
}

#define ASK(git, directory, err, ...) ask(git, directory, (const char *[]){__VA_ARGS__, NULL}, err)

/* With these set, a command that is meant for a checkout would act on the user's own. */
int git_open(struct git *git, struct arena *arena, struct error *err)
{
    static const char *const redirections[] = {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE",
                                               "GIT_COMMON_DIR"};

    *git = (struct git){program_find("git", "git", arena, err), .arena = arena};
    if (!git->program)
        return -1;
    git->repository = ASK(git, ".", err, "rev-parse", "--absolute-git-dir");
    if (!git->repository)
        return fail(err, "%s; run bisect in a checkout of the project", err->text);
    for (size_t i = 0; i < COUNT_OF(redirections); i++)
        unsetenv(redirections[i]);
    return 0;
}

const char *git_resolve(const struct git *git, const char *revision, struct error *err)
{
    const char *commit = ASK(git, git->repository, err, "rev-parse", "--verify", "--end-of-options",
                             arena_printf(git->arena, "%s^{commit}", revision));

    if (!commit)
        error_set(err, ERROR_FAILED, "'%s' is no commit of this repository; check it, or fetch it",
                  revision);
    return commit;
}

const char *git_title(const struct git *git, const char *commit, struct error *err)
{
    const char *subject =
        ASK(git, git->repository, err, "log", "-1", "--no-show-signature", "--format=%s", commit);

    return subject ? arena_printf(git->arena, "%.*s (\"%s\")", SHORT_COMMIT, commit, subject)
                   : NULL;
}

int git_check_ends(const struct git *git, struct step ends, struct error *err)
{
    const char *good = ends.commits[ROLE_GOOD], *bad = ends.commits[ROLE_BAD];
    const char *base = ASK(git, git->repository, err, "merge-base", good, bad);

    if (!strcmp(good, bad))
        return fail(err, "--good and --bad are one commit; give two");
    if (!base)
        return fail(err, "--good and --bad have no history in common; fetch more of it");
    if (!strcmp(base, bad))
        return fail(
            err,
            "--good comes after --bad; swap them, and bisect finds the commit that made it better");
    if (strcmp(base, good) != 0)
        return fail(err, "--good is not an ancestor of --bad; try --good %.*s, where they part",
                    SHORT_COMMIT, base);
    return 0;
}

static const struct words *list_range(const struct git *git, const struct bisection *so_far,
                                      const char *how, struct error *err)
{
    struct command_line command = begin(
        git,
        (const char *[]){"/bin/sh", "-c", "most=$1; shift; \"$@\" | sed -n \"1,${most}p\"", "sh",
                         decimal(MOST_CANDIDATES).text, git->program, "-C", git->repository,
                         "rev-list", how, so_far->tried.list[so_far->suspect].commit, NULL});

    FOR_EACH (tried, so_far->tried)
        if (tried->standing == STANDING_GOOD)
            command_add(&command, "^%s", tried->commit);
    return lines_of(&command, err);
}

static bool was_tried(const struct bisection *so_far, const char *line)
{
    FOR_EACH (tried, so_far->tried)
        if (text_starts_with(line, tried->commit))
            return true;
    return false;
}

/* A broken commit's neighbours are often broken too, so each skip in a row looks twice as far. */
int git_choose(const struct git *git, const struct bisection *so_far, const char **commit,
               size_t *left, struct error *err)
{
    const struct words *count = list_range(git, so_far, "--count", err);
    const struct words *best_first = count ? list_range(git, so_far, "--bisect-all", err) : NULL;
    size_t reach = 1;

    if (!best_first)
        return -1;
    *left = count->count ? strtoul(count->list[0], NULL, 10) : 0;
    if (!*left)
        return fail(err, "git cannot list the commits: %s",
                    count->count ? count->list[0] : "it gave no reason");
    for (size_t i = so_far->tried.count; so_far->tried.list[--i].standing == STANDING_SKIPPED;)
        reach = MIN(2 * reach, best_first->count / 2 + 1);
    *commit = NULL;
    FOR_EACH (line, *best_first) {
        if (reach && !was_tried(so_far, *line)) {
            *commit = arena_strndup(git->arena, *line, strcspn(*line, " "));
            reach--;
        }
    }
    return 0;
}

/* The lock of a checkout that was cut short is stale, since one bisection has the directory. */
int git_check_out(const struct git *git, const char *commit, const char *directory,
                  struct error *err)
{
    const char *own = arena_printf(git->arena, "%s/.git", directory);

    if (access(own, F_OK) && !ASK(git, "/", err, "clone", "--quiet", "--shared", "--no-checkout",
                                  git->repository, directory))
        return -1;
    unlink(arena_printf(git->arena, "%s/index.lock", own));
    return ASK(git, directory, err, "--git-dir=.git", "checkout", "--quiet", "--force", "--detach",
               commit)
               ? 0
               : -1;
}
