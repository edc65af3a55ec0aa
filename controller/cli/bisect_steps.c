/* The steps of a bisection. They are found again by their labels, so it needs no other state. */
#include "controller/cli/bisect.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "controller/analysis/bisection.h"
#include "controller/cli/recipe.h"
#include "controller/cli/study.h"
#include "controller/fleet/process.h"
#include "controller/output/text/bisection.h"
#include "controller/store/runs.h"
#include "controller/store/selection.h"

struct step_run {
    struct bisecting *own;
    const char *levels[ROLES];
    const char *axis, *label;
    struct run run;  /* its id is 0 until it has been stored */
    bool is_refused; /* its run did not begin, and the error says why */
};

static void add(struct bisecting *own, struct words *words, const char *word)
{
    *ARENA_PUSH(&own->call->arena, words->list, words->count) = word;
}

/* A word that names a file of the project means each commit's own. */
static int place_program(struct bisecting *own, const char *level, struct error *err)
{
    struct arena *arena = &own->call->arena;
    struct words typed = own->call->plan.program;
    bool varies = own->builds.kind != BUILD_PROGRAM;

    if (own->program.count || !typed.count)
        return 0;
    FOR_EACH (word, typed) {
        bool is_theirs =
            own->builds.kind == BUILD_PROGRAM && **word && !strchr("/-", **word) &&
            (word > typed.list || strchr(*word, '/')) &&
            !access(arena_printf(arena, "%s/%s/%s", own->builds.directory, level, *word), F_OK);
        const char *path = *word + (text_starts_with(*word, "./") ? 2 : 0);

        add(own, &own->program,
            is_theirs ? arena_printf(arena, "%s/{commit}/%s", own->builds.directory, path) : *word);
        varies |= is_theirs || strstr(*word, "{commit}");
    }
    return varies
               ? 0
               : fail(err,
                      "no word after -- names a file in the checkout of %s, so every commit would "
                      "run alike; give paths from the top of the repository, and --build to "
                      "make them",
                      level);
}

static const char *spell_sweep(const struct step_run *step)
{
    struct text sweep = {0};

    text_printf(&sweep, "%s=", step->axis);
    for (enum role role = 0; role < ROLES && step->levels[role]; role++) {
        text_printf(&sweep, "%s", role ? "," : "");
        for (const char *at = step->levels[role]; *at; at++)
            text_printf(&sweep, *at == ',' ? "\\%c" : "%c", *at);
    }
    return text_finish(&sweep, &step->own->call->arena);
}

/* Its own flags come first, since one after a --name would be only that job's. */
static void describe_run(const struct step_run *step, size_t turns, struct words *words)
{
    struct bisecting *own = step->own;
    struct invocation *call = own->call;

    add(own, words, "run");
    add(own, words, arena_printf(&call->arena, "--repeat=%" PRIu64, turns * own->rounds));
    if (own->builds.kind != BUILD_PROGRAM)
        add(own, words, arena_printf(&call->arena, "--block_rounds=%" PRIu64, own->rounds));
    if (own->builds.kind == BUILD_FOR_GUEST)
        add(own, words, arena_printf(&call->arena, "--kernel-dir=%s", own->builds.directory));
    if (call->plan.pasted_from_fio)
        add(own, words, "--like_fio=1");
    add(own, words, arena_printf(&call->arena, "--by=%s", step->axis));
    add(own, words, arena_printf(&call->arena, "--vary=%s", spell_sweep(step)));
    add(own, words, arena_printf(&call->arena, "--label=%s", step->label));
    if (call->plan.source)
        add(own, words, call->plan.source);
    recipe_add_plan_flags(call, words);
    recipe_add_flags(call, BISECT_RUN_FLAGS " " BISECT_RESUME_FLAGS, words);
    if (own->program.count)
        add(own, words, "--");
    FOR_EACH (word, own->program)
        add(own, words, *word);
}

/* Has it run, or go on, until it has so many turns. What its trials lack is read from the store. */
static int run_step(struct step_run *step, size_t turns, struct error *err)
{
    struct bisecting *own = step->own;
    struct command_line command = {.arena = &own->call->arena};
    uint64_t rounds = turns * own->rounds;
    struct process process = {0};
    struct words last;
    int status;

    add(own, &command.words, "/proc/self/exe");
    if (!step->run.id) {
        describe_run(step, turns, &command.words);
    } else {
        command_add(&command, "resume");
        command_add(&command, "%s", step->run.number);
        if (step->run.rounds < rounds)
            command_add(&command, "--more=%" PRIu64, rounds - step->run.rounds);
        recipe_add_flags(own->call, BISECT_RESUME_FLAGS, &command.words);
    }
    own->has_run = true;
    status = process_start(&process, &command, err) ||
             process_await(&process, own->builds.interrupt, err);
    last = process_last_lines(&process, 1, command.arena);
    step->is_refused = !status && process.code == EXIT_USAGE;
    if (!status && process.code && process.code != EXIT_INCOMPLETE)
        status =
            fail(err, "%s",
                 last.count ? last.list[0] + (text_starts_with(last.list[0], "iolab: ") ? 7 : 0)
                            : "a run was killed");
    process_stop(&process);
    return status ? -1 : 0;
}

/* The study's memory is kept, since the readings point into it. */
static int read_step(struct step_run *step, size_t turns, struct readings *readings,
                     struct error *err)
{
    struct invocation *call = step->own->call;
    struct store *store = invocation_open_store(call, STORE_WRITE, err);
    struct study study = {0};
    struct ids runs;
    int status = store ? 0 : -1;

    if (store && !selection_resolve(store, (struct words){&step->label, 1}, &runs, &call->arena,
                                    &(struct error){0}))
        status =
            runs_read(store, runs.list[runs.count - 1], false, &step->run, &call->arena, err) ||
            study_begin(&study, call, store, (struct ids){&step->run.id, 1}, err) ||
            study_gather(&study, true, err);
    if (!status && step->run.id) {
        const struct dataset *dataset = &study.question.dataset;

        *readings = bisection_read(dataset, study.question.metric_count,
                                   factor_of_option(dataset, step->axis), step->levels, turns,
                                   &call->arena);
        readings->run_id = step->run.id;
    }
    arena_move(&call->arena, &study.question.dataset.arena);
    store_close(store);
    return status ? -1 : 0;
}

/* A commit that does not build has that for its failure. */
static int build_all(struct step_run *step, struct step commits, struct readings *readings,
                     struct error *err)
{
    struct bisecting *own = step->own;
    struct text name = {0};

    for (enum role role = 0; role < ROLES && commits.commits[role]; role++) {
        if (!builds_get(&own->builds, commits.commits[role], &step->levels[role], err))
            continue;
        readings->failures[role] = arena_strdup(&own->call->arena, err->text);
        return err->kind == ERROR_REFUSED ? 1 : -1;
    }
    for (enum role role = 0; role < ROLES && commits.commits[role]; role++)
        text_printf(&name, "-%.*s", SHORT_COMMIT, commits.commits[role]);
    step->label = arena_printf(&own->call->arena, "bisect=%s%s", own->id,
                               text_finish(&name, &own->call->arena));
    return place_program(own, step->levels[ROLE_BAD], err);
}

int bisect_measure(void *context, struct step commits, size_t turns, struct readings *readings,
                   struct error *err)
{
    struct bisecting *own = context;
    struct step_run step = {own,
                            .axis = own->builds.kind == BUILD_PROGRAM ? "param.commit" : "boot"};
    int status;

    *readings = (struct readings){0};
    if ((status = build_all(&step, commits, readings, err)))
        return MIN(status, 0);
    if (read_step(&step, turns, readings, err))
        return -1;
    if (step.run.id && step.run.rounds >= turns * own->rounds && step.run.status != RUN_RUNNING &&
        step.run.status != RUN_INTERRUPTED && !readings->failures[ROLE_GOOD] &&
        !readings->failures[ROLE_BAD])
        return 0;
    bisection_say_turn(commits, turns);
    if (!run_step(&step, turns, err))
        return read_step(&step, turns, readings, err);
    /* The ends have run already, so it is this commit that cannot. */
    if (!step.is_refused || !commits.commits[ROLE_TRIED])
        return -1;
    *readings =
        (struct readings){.failures[ROLE_TRIED] = arena_strdup(&own->call->arena, err->text)};
    return 0;
}
