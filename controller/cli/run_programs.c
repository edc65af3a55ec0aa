#include "controller/cli/run_programs.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "common/files.h"
#include "controller/fleet/home.h"
#include "controller/output/text/console.h"
#include "proto/job.h"
#include "proto/program.h"

struct granter {
    struct arena *arena;
    struct {
        struct program_grant *list;
        size_t count;
    } allowed;
    struct properties needed; /* each `program` of the plan, and its file */
    bool has_noted;
};

static char *absolute(const char *path, struct arena *arena)
{
    char *made = file_absolute(path + (text_starts_with(path, "./") ? 2 : 0));
    char *kept = arena_strdup(arena, made);

    free(made);
    return kept;
}

/* As a shell would find it. NULL if it has no slash and is not on PATH. */
static char *find_file(const char *typed, struct arena *arena)
{
    char *rest = arena_strdup(arena, getenv("PATH") ? getenv("PATH") : "/usr/bin:/bin");

    if (strchr(typed, '/'))
        return absolute(typed, arena);
    for (char *directory; (directory = strsep(&rest, ":"));) {
        const char *path = arena_printf(arena, "%s/%s", *directory ? directory : ".", typed);

        if (!program_check_file(path, &(struct error){0}))
            return absolute(path, arena);
    }
    return NULL;
}

static int allow(struct granter *granter, struct words texts, struct error *err)
{
    FOR_EACH (text, texts) {
        struct program_grant *grant =
            ARENA_PUSH(granter->arena, granter->allowed.list, granter->allowed.count);
        char *found;

        if (program_read_grant(*text, grant, granter->arena, err))
            return fail_at(err, "--allow-program %s", *text);
        found = strchr(*text, '=') ? NULL : find_file(grant->path, granter->arena);
        grant->path = found ? found : absolute(grant->path, granter->arena);
    }
    return 0;
}

/* The first grant counts, so those of the command line outrank a stored run's. */
static const char *allowed_file(const struct granter *granter, const char *program)
{
    const char *file = strchr(program, '/') ? absolute(program, granter->arena) : NULL;

    FOR_EACH (grant, granter->allowed)
        if (program_answers_to(grant->name, grant->path, program) || text_equal(grant->path, file))
            return grant->path;
    return NULL;
}

static int refuse_unvouched(const struct plan_job *job, const char *program, struct arena *arena,
                            struct error *err)
{
    const struct value *arguments = plan_job_value(job, "arguments");
    const char *file = find_file(program, arena);
    struct text grant = {0};

    text_shell_word(&grant, arena_printf(arena, "%s=%s", program, file ? file : "PATH"));
    return fail(err,
                "job %s would run `%.200s%s%.300s`, which this command line does not name; if you "
                "trust that, add --allow-program %s",
                job->name, program, arguments ? " " : "", arguments ? arguments->text : "",
                text_finish(&grant, arena));
}

static void note_relative_files(struct granter *granter, const Iolab__Job *job)
{
    for (size_t i = 0; !granter->has_noted && job->arguments && i < job->arguments->n_names; i++) {
        const char *word = job->arguments->names[i];
        struct stat about;

        granter->has_noted = word[0] != '/' && !stat(word, &about) && S_ISREG(about.st_mode);
        if (granter->has_noted)
            console_say("note: %s runs in an empty directory, where there is no %s; to mean the "
                        "file here, write %s",
                        job->program, word, absolute(word, granter->arena));
    }
}

static int grant_for_job(struct granter *granter, const struct plan_job *job, struct error *err)
{
    const Iolab__Job *message = plan_job_message(job, NULL, granter->arena, err);
    const char *program = message->program, *file;

    if (!job_runs_program(message) || !program)
        return 0;
    file = allowed_file(granter, program);
    if (!file && !job->names_program)
        return refuse_unvouched(job, program, granter->arena, err);
    file = file ? file : find_file(program, granter->arena);
    if (!file)
        return fail(err, "there is no program %s on PATH; %s%s", program,
                    access(program, F_OK) ? "give its path" : "for the one here, write ./",
                    access(program, F_OK) ? "" : program);
    if (program_check_file(file, err))
        return -1;
    note_relative_files(granter, message);
    properties_set(&granter->needed, program, file, granter->arena);
    return 0;
}

static void add_word(struct words *words, const char *word, struct arena *arena)
{
    *ARENA_PUSH(arena, words->list, words->count) = word;
}

/*
 * A database can come from anyone, so stored grants count only under this seal, which takes the
 * user's secret key to make. It covers all that decides what is executed, and with which arguments.
 */
static const char *seal_of(const struct running *own, struct words grants, struct arena *arena)
{
    struct words sealed = {0};

    add_word(&sealed, "iolab programs", arena);
    FOR_EACH (grant, grants)
        add_word(&sealed, *grant, arena);
    for (size_t i = 0; i < own->plan.case_count; i++) {
        for (size_t k = 0; k < own->plan.cases[i].job_count; k++) {
            const Iolab__Job *job =
                plan_job_message(&own->plan.cases[i].jobs[k], NULL, arena, &(struct error){0});
            size_t count = job->arguments ? job->arguments->n_names : 0;

            add_word(&sealed,
                     arena_printf(arena, "%zu %s", count, job->program ? job->program : ""), arena);
            for (size_t word = 0; word < count; word++)
                add_word(&sealed, job->arguments->names[word], arena);
        }
    }
    return home_seal(&own->keys, sealed, arena);
}

int run_grant_programs(struct running *own, const struct placement *before, struct error *err)
{
    struct granter granter = {.arena = &own->call->arena, .has_noted = own->mode != RUN_NEW};
    struct placement *placement = &own->run.placement;
    bool is_sealed = before->programs.count &&
                     text_equal(before->seal, seal_of(own, before->programs, granter.arena));

    if (own->mode == RUN_STOP)
        return 0;
    if (allow(&granter, invocation_values(own->call, "allow-program"), err) ||
        (is_sealed && allow(&granter, before->programs, err)))
        return -1;
    for (size_t i = 0; i < own->plan.case_count; i++)
        for (size_t job = 0; job < own->plan.cases[i].job_count; job++)
            if (plan_job_value(&own->plan.cases[i].jobs[job], "program") &&
                grant_for_job(&granter, &own->plan.cases[i].jobs[job], err))
                return -1;
    FOR_EACH (one, granter.needed)
        *ARENA_PUSH(granter.arena, placement->programs.list, placement->programs.count) =
            arena_printf(granter.arena, "%s=%s", one->name, one->value);
    placement->seal =
        granter.needed.count ? seal_of(own, placement->programs, granter.arena) : NULL;
    return 0;
}

static const char *fact_of(const Iolab__Opened *opened, const char *name)
{
    for (size_t i = 0; i < opened->n_facts; i++)
        if (!opened->facts[i]->target && text_equal(opened->facts[i]->name, name))
            return opened->facts[i]->value;
    return NULL;
}

/* On another architecture it has to be another file. */
void run_check_programs(const struct running *own, const char *machine, const Iolab__Opened *opened)
{
    struct words typed = own->call->plan.program;
    struct arena arena = {0};
    const char *there, *here;
    struct utsname system;

    if (!own->run.placement.on.count || !typed.count || !text_starts_with(typed.list[0], "./") ||
        uname(&system) || !text_equal(fact_of(opened, "arch"), system.machine))
        return;
    there = fact_of(opened, arena_printf(&arena, PROGRAM_FACT "%s", typed.list[0] + 2));
    here = there ? program_hash(typed.list[0], &arena) : NULL;
    if (here && strcmp(here, there) != 0)
        console_say("warning: %s runs its own %s, which is not the same as %s here; to carry this "
                    "one over, give `iolab agents deploy` --program %s",
                    machine, typed.list[0] + 2, typed.list[0], typed.list[0]);
    arena_free(&arena);
}
