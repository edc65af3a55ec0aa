#include "controller/cli/bisect.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <xxhash.h>

#include "controller/cli/question.h"
#include "controller/cli/recipe.h"
#include "controller/fleet/home.h"
#include "controller/output/text/bisection.h"
#include "controller/output/text/console.h"
#include "controller/output/text/sentences.h"
#include "controller/output/text/setup.h"
#include "controller/run/bisect/search.h"
#include "controller/store/record.h"

#define ROUNDS_OF_A_BOOT 3
#define MOST_ROUNDS_OF_A_BOOT 1000
#define STEPS_OF_CONFIRMING 2 /* it takes about as long as so many */

static const char *plan_flag(const struct invocation *call, const char *option)
{
    for (size_t i = 0; i < call->plan.flag_count; i++)
        if (option_find(call->plan.flags[i].name) == option_find(option))
            return call->plan.flags[i].value ? call->plan.flags[i].value : "";
    return NULL;
}

static int choose_kind(struct bisecting *own, struct error *err)
{
    struct invocation *call = own->call;
    bool has_kernel = plan_flag(call, "boot"), in_guest = invocation_value(call, "guest");
    const char *repeat = plan_flag(call, "repeat");

    own->builds.kind = in_guest && !has_kernel        ? BUILD_FOR_GUEST
                       : invocation_value(call, "on") ? BUILD_FOR_MACHINE
                                                      : BUILD_PROGRAM;
    if (own->builds.kind == BUILD_PROGRAM && !call->plan.program.count)
        return fail(
            err,
            "give --guest or --on NAME to bisect a kernel, or `-- PROGRAM` for any other project");
    if (own->builds.kind != BUILD_PROGRAM && !own->builds.command)
        return fail(err,
                    "give --build with a command that builds the kernel, and prints its path last");
    if (text_equal(call->plan.source, "-"))
        return fail(err, "each step reads the plan again; put it in a file");
    if (plan_flag(call, "budget") || plan_flag(call, "block_rounds") || plan_flag(call, "by") ||
        plan_flag(call, "baseline") || invocation_value(call, "kernel-dir") ||
        (repeat && own->builds.kind == BUILD_PROGRAM))
        return fail(err, "bisect itself chooses what to compare, and for how long; drop --by, "
                         "--baseline, --budget, --block_rounds, --kernel-dir, and with a "
                         "program --repeat");
    own->rounds = own->builds.kind == BUILD_PROGRAM ? 1 : ROUNDS_OF_A_BOOT;
    invocation_default(call, "repeat", repeat);
    return invocation_number(call, "repeat", 1, MOST_ROUNDS_OF_A_BOOT, &own->rounds, err);
}

/* A slip in it should not wait for two builds. */
static int check_plan(struct bisecting *own, const char **text, struct error *err)
{
    struct invocation *call = own->call;
    struct invocation tried = {.plan = call->plan};
    struct plan plan;
    int status;

    tried.plan.flags = NULL;
    tried.plan.flag_count = 0;
    for (size_t i = 0; i < call->plan.flag_count; i++)
        *ARENA_PUSH(&call->arena, tried.plan.flags, tried.plan.flag_count) = call->plan.flags[i];
    FOR_EACH (word, call->plan.program)
        if (strstr(*word, "{commit}") && tried.plan.flag_count == call->plan.flag_count)
            *ARENA_PUSH(&call->arena, tried.plan.flags, tried.plan.flag_count) =
                (struct plan_flag){"param.commit", "0", false};
    status = invocation_load_plan(&tried, &plan, err);
    *text = status ? NULL : arena_strdup(&call->arena, plan.text);
    plan_free(&plan);
    return status;
}

static uint64_t hash_words(struct words words)
{
    uint64_t hash = 0;

    FOR_EACH (word, words)
        hash = XXH3_64bits_withSeed(*word ? *word : "", *word ? strlen(*word) : 0, hash);
    return hash;
}

/* All but the ends. With `for_others`, without what is true only here. */
static struct words spell_arguments(struct bisecting *own, bool for_others)
{
    struct invocation *call = own->call;
    struct words words = {0};

    if (call->plan.source)
        *ARENA_PUSH(&call->arena, words.list, words.count) = call->plan.source;
    recipe_add_plan_flags(call, &words);
    recipe_add_flags(
        call, "build repeat guest metric margin " GUEST_SETTINGS " " GUEST_LISTS " " GRANT_FLAGS,
        &words);
    recipe_add_flags(call, for_others ? "" : "on dir device", &words);
    if (call->plan.program.count)
        *ARENA_PUSH(&call->arena, words.list, words.count) = "--";
    FOR_EACH (word, call->plan.program)
        *ARENA_PUSH(&call->arena, words.list, words.count) = *word;
    return words;
}

static int find_ends(struct bisecting *own, struct error *err)
{
    static const char *const flags[] = {[ROLE_GOOD] = "good", [ROLE_BAD] = "bad"};

    for (enum role role = 0; role < ROLE_TRIED; role++) {
        const char *typed = invocation_value(own->call, flags[role]);

        if (!typed)
            return fail(err, "name both ends, as in --good v6.1 --bad v6.2");
        if (!(own->ends.commits[role] = git_resolve(&own->git, typed, err)))
            return fail_at(err, "--%s", flags[role]);
    }
    return git_check_ends(&own->git, own->ends, err);
}

static int set_up(struct bisecting *own, struct error *err)
{
    struct invocation *call = own->call;
    struct builds *builds = &own->builds;
    const char *plan_text, *of_builds[4];
    struct words all;

    *builds = (struct builds){&own->git, .command = invocation_value(call, "build"),
                              .modules = invocation_values(call, "module"),
                              .announce = bisection_say_building};
    if (choose_kind(own, err) || check_plan(own, &plan_text, err) ||
        git_open(&own->git, &call->arena, err) || find_ends(own, err))
        return -1;
    of_builds[0] = own->git.repository;
    of_builds[1] = builds->command;
    of_builds[2] = (const char *[]){"program", "guest", "machine"}[builds->kind];
    of_builds[3] = spell_list(builds->modules, " ", &call->arena);
    builds->directory = home_path(
        arena_printf(&call->arena, "bisect/%08" PRIx32,
                     (uint32_t)hash_words((struct words){of_builds, COUNT_OF(of_builds)})),
        &call->arena, err);
    all = spell_arguments(own, false);
    *ARENA_PUSH(&call->arena, all.list, all.count) = plan_text;
    *ARENA_PUSH(&call->arena, all.list, all.count) = own->git.repository;
    own->id = arena_printf(&call->arena, "%08" PRIx32, (uint32_t)hash_words(all));
    return !builds->directory || builds_open(builds, err) ||
                   !(builds->interrupt = wake_on_interrupt(err))
               ? -1
               : 0;
}

static int choose(void *context, const struct bisection *so_far, const char **commit, size_t *left,
                  struct error *err)
{
    struct bisecting *own = context;
    size_t steps;

    if (git_choose(&own->git, so_far, commit, left, err))
        return -1;
    steps = (size_t)ceil(log2((double)*left));
    if (*commit)
        bisection_say_left(*left, steps,
                           own->steps ? own->step_time / own->steps * (steps + STEPS_OF_CONFIRMING)
                                      : 0);
    own->step_began = monotonic_ns();
    own->has_run = false;
    return 0;
}

static const char *parent_of(void *context, const char *commit, struct error *err)
{
    struct bisecting *own = context;

    return git_resolve(&own->git, arena_printf(&own->call->arena, "%s^", commit), err);
}

static void judged(void *context, struct bisection *so_far)
{
    struct tried_commit *last = &so_far->tried.list[so_far->tried.count - 1];
    struct bisecting *own = context;

    last->title = git_title(&own->git, last->commit, &(struct error){0});
    last->title = last->title ? last->title : last->commit;
    if (own->step_began && own->has_run) {
        own->step_time += monotonic_ns() - own->step_began;
        own->steps++;
    }
    bisection_say_judged(so_far);
}

/* The mail goes by these. */
static int label_culprit(struct bisecting *own, const struct bisection *found, struct error *err)
{
    struct invocation *call = own->call;
    const struct tried_commit *culprit = &found->tried.list[found->suspect];
    struct store *store = invocation_open_store(call, STORE_WRITE, err);
    struct words command = {0}, rest = spell_arguments(own, true);
    const char *start[] = {
        "iolab", "bisect",
        arena_printf(&call->arena, "--good=%.*s~", SHORT_COMMIT, culprit->commit),
        arena_printf(&call->arena, "--bad=%.*s", SHORT_COMMIT, culprit->commit)};
    struct properties labels = {0};
    struct text spelt = {0};
    int status;

    for (size_t i = 0; i < COUNT_OF(start) + rest.count; i++)
        *ARENA_PUSH(&call->arena, command.list, command.count) =
            i < COUNT_OF(start) ? start[i] : rest.list[i - COUNT_OF(start)];
    setup_wrap_command((struct words){0}, command, MAIL_WIDTH, &spelt);
    properties_set(&labels, LABEL_OF_CULPRIT, culprit->title, &call->arena);
    properties_set(&labels, LABEL_OF_COMMAND, text_finish(&spelt, &call->arena), &call->arena);
    status =
        !store || record_labels(store, (struct ids){&(int64_t){found->run_id}, 1}, labels, err) < 0;
    store_close(store);
    return status ? -1 : 0;
}

static int bisect(struct invocation *call, struct error *err)
{
    struct bisecting own = {.call = call};
    double margin = DEFAULT_MARGIN;
    struct bisection found;

    call->asks_for_effects = true;
    if (invocation_percent(call, "margin", &margin, err) || set_up(&own, err))
        return -1;
    if (search_run(&found, own.ends, margin,
                   (struct search_hooks){choose, parent_of, bisect_measure, judged, &own},
                   &call->arena, err) ||
        (found.outcome == BISECT_FOUND && label_culprit(&own, &found, err))) {
        if (wake_drain(own.builds.interrupt)) {
            console_say("Interrupted. The same command goes on from here.");
            return EXIT_INTERRUPTED;
        }
        console_say("iolab: %s", err->text);
        return found.run_id ? EXIT_INCOMPLETE : EXIT_USAGE;
    }
    bisection_print(call->format, &found, own.builds.directory);
    return found.outcome == BISECT_FOUND ? EXIT_DONE : EXIT_UNDECIDED;
}

const struct command bisect_command = {
    .name = "bisect",
    .switches = "guest destroy-data wait",
    .settings = "good bad build on format db lease margin boot-timeout " GUEST_SETTINGS,
    .lists = "label dir device metric " GRANT_FLAGS " " GUEST_LISTS,
    .takes_plan = true,
    .most_operands = 1,
    .run = bisect,
};
