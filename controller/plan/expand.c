#include "controller/plan/expand.h"

#include <stdlib.h>
#include <string.h>

#include "controller/plan/identity.h"
#include "controller/plan/labels.h"
#include "controller/plan/roles.h"
#include "controller/plan/rules.h"
#include "controller/plan/run_options.h"
#include "proto/bounds.h"

struct expansion {
    struct plan *plan;
    struct draft *draft;
    const char **names;   /* of the draft's jobs */
    size_t *group_starts; /* then one past the last job */
    size_t group_count;
};

/* fio lets jobs share a name. Here results go by it, so the second is NAME-2. */
static void name_jobs(struct expansion *expansion)
{
    const struct draft *draft = expansion->draft;
    const char **names = arena_calloc(draft->arena, draft->job_count, sizeof(char *));
    const char **given = arena_calloc(draft->arena, draft->job_count, sizeof(char *));

    for (size_t i = 0; i < draft->job_count; i++) {
        const struct setting *name = draft->jobs[i]->settings[option_slot("name")];
        size_t copy = 1;

        names[i] = given[i] = name && (!name->global || name->overrides)
                                  ? name->levels->text
                                  : draft->jobs[i]->section_name;
        for (size_t k = 0; k < i; k++)
            copy += !strcmp(given[k], given[i]);
        for (copy = MAX(copy, 2); names_find(names, i, names[i]) >= 0; copy++)
            names[i] = arena_printf(draft->arena, "%s-%zu", given[i], copy);
    }
    expansion->names = names;
}

/* As in fio, the option holds for every job if any one has it, wherever that stands. */
static void spread_to_all(struct draft *draft, const char *option)
{
    size_t slot = option_slot(option);
    struct setting *set = draft->globals.settings[slot];

    for (size_t i = 0; i < draft->job_count; i++) {
        struct setting *own = draft->jobs[i]->settings[slot];

        set = own && (own->swept || own->levels->value.number) ? own : set;
    }
    for (size_t i = 0; set && i < draft->job_count; i++)
        draft->jobs[i]->settings[slot] = set;
}

static int find_groups(struct expansion *expansion, struct error *err)
{
    const struct draft *draft = expansion->draft;
    size_t *starts = arena_calloc(draft->arena, draft->job_count + 1, sizeof *starts), count = 0;

    for (size_t i = 0; i < draft->job_count; i++) {
        const struct setting *stonewall = draft->jobs[i]->settings[option_slot("stonewall")];

        if (!i || (stonewall && stonewall->levels->value.number) ||
            draft_job_is_setup(draft->jobs[i - 1]) != draft_job_is_setup(draft->jobs[i]))
            starts[count++] = i;
        if (i - starts[count - 1] == MAX_JOBS_PER_CASE)
            return fail(err, "%s: at most %d jobs run at one time; use numjobs, or stonewall",
                        draft->jobs[i]->place, MAX_JOBS_PER_CASE);
    }
    starts[count] = draft->job_count;
    expansion->group_starts = starts;
    expansion->group_count = count;
    return 0;
}

/* How many different sweeps of an option there are: in all, and of those the global ones. */
static void count_sweeps(const struct draft *draft, size_t slot, size_t *all, size_t *global)
{
    const struct setting *last_global = NULL;

    *all = *global = 0;
    for (size_t i = 0; i < draft->job_count; i++) {
        const struct setting *setting = draft->jobs[i]->settings[slot];

        if (!setting || !setting->swept || setting == last_global)
            continue;
        ++*all;
        *global += setting->global;
        last_global = setting->global ? setting : last_global;
    }
}

static int by_name(const void *a, const void *b)
{
    return strcmp((*(struct axis *const *)a)->name, (*(struct axis *const *)b)->name);
}

static struct axis *new_axis(struct arena *arena, const struct setting *setting, const char *owner)
{
    struct axis *axis = ARENA_NEW(arena, struct axis);

    axis->name =
        owner ? arena_printf(arena, "%s.%s", owner, setting->option->name) : setting->option->name;
    for (size_t i = 0; i < setting->level_count; i++)
        *ARENA_PUSH(arena, axis->levels, axis->level_count) = setting->levels[i].text;
    return axis;
}

static int find_axes(struct expansion *expansion, struct error *err)
{
    const struct draft *draft = expansion->draft;
    struct plan *plan = expansion->plan;
    size_t variants = 1, all, global;

    for (size_t slot = 0; slot < plan->options->count; slot++) {
        count_sweeps(draft, slot, &all, &global);
        for (size_t i = 0; all && i < draft->job_count; i++) {
            struct setting *setting = draft->jobs[i]->settings[slot];
            bool plain_name =
                setting && !setting->names_job && (all == 1 || (setting->global && global == 1));

            if (!setting || !setting->swept || setting->axis)
                continue;
            setting->axis =
                new_axis(&plan->arena, setting, plain_name ? NULL : expansion->names[i]);
            *ARENA_PUSH(&plan->arena, plan->axes, plan->axis_count) = setting->axis;
            variants *= setting->level_count;
            if (variants * expansion->group_count > MAX_CASES ||
                variants * draft->job_count > MAX_JOBS_IN_ALL_CASES || plan->axis_count > 64)
                return fail(err,
                            "%s: with this sweep the plan passes its limit of %d cases, with %d "
                            "jobs in all; sweep fewer levels",
                            setting->place, MAX_CASES, MAX_JOBS_IN_ALL_CASES);
        }
    }
    if (plan->axis_count)
        qsort(plan->axes, plan->axis_count, sizeof(struct axis *), by_name);
    plan->case_count = variants * expansion->group_count;
    return 0;
}

/* The last axis changes fastest. */
static const char *choose_variant(struct plan *plan, size_t number, size_t **levels)
{
    struct text variant = {0};

    *levels = arena_calloc(&plan->arena, plan->axis_count, sizeof **levels);
    for (size_t a = plan->axis_count; a--;) {
        (*levels)[a] = number % plan->axes[a]->level_count;
        number /= plan->axes[a]->level_count;
    }
    for (size_t a = 0; a < plan->axis_count; a++)
        text_printf(&variant, "%s%s=%s", a ? " " : "", plan->axes[a]->name,
                    plan->axes[a]->levels[(*levels)[a]]);
    return text_finish(&variant, &plan->arena);
}

static void choose_values(const struct plan *plan, const size_t *levels,
                          const struct draft_job *written, struct plan_job *job)
{
    for (size_t slot = 0; slot < plan->options->count; slot++) {
        const struct setting *setting = written->settings[slot];
        size_t level = 0;

        if (!setting)
            continue;
        for (size_t a = 0; setting_sweeps_job(setting, written) && a < plan->axis_count; a++)
            level = plan->axes[a] == setting->axis ? levels[a] : level;
        job->values[slot] = &setting->levels[level].value;
    }
}

static int build_case(const struct expansion *expansion, size_t group, struct plan_case *which,
                      struct error *err)
{
    size_t first = expansion->group_starts[group];
    struct plan *plan = expansion->plan;
    struct case_totals totals = {0};

    which->job_count = expansion->group_starts[group + 1] - first;
    which->jobs = arena_calloc(&plan->arena, which->job_count, sizeof *which->jobs);
    for (size_t i = 0; i < which->job_count; i++) {
        const struct draft_job *written = expansion->draft->jobs[first + i];
        struct plan_job *job = &which->jobs[i];

        job->options = plan->options;
        job->name = expansion->names[first + i];
        job->file_stem = written->section_name;
        choose_values(plan, which->levels, written, job);
        if (rules_apply(written, job, &totals, &plan->arena, err))
            return *which->variant ? fail(err, "%s (in the variant %s)", err->text, which->variant)
                                   : -1;
    }
    identity_set_key(which);
    return 0;
}

static int check_setups(const struct draft *draft, struct error *err)
{
    size_t count = 0;

    while (count < draft->job_count && draft_job_is_setup(draft->jobs[count]))
        count++;
    if (count == draft->job_count)
        return fail(
            err, "%s: every job has role=setup, so nothing would be measured; add a job without it",
            draft->jobs[0]->place);
    for (size_t i = 0; i < draft->job_count; i++) {
        if (i > count && draft_job_is_setup(draft->jobs[i]))
            return fail(err, "%s: a job with role=setup runs before all others; move it to the top",
                        draft->jobs[i]->place);
        for (size_t slot = 0; i < count && slot < draft->options->count; slot++) {
            const struct setting *setting = draft->jobs[i]->settings[slot];

            if (setting && setting->swept && !setting->global)
                return fail(err,
                            "%s: a job with role=setup runs only once, so it cannot be swept; give "
                            "one value",
                            setting->place);
        }
    }
    return 0;
}

int expand(struct plan *plan, struct draft *draft, struct error *err)
{
    struct expansion expansion = {.plan = plan, .draft = draft};
    size_t groups;

    name_jobs(&expansion);
    spread_to_all(draft, "readonly");
    spread_to_all(draft, "exitall");
    if (check_setups(draft, err) || find_groups(&expansion, err) || find_axes(&expansion, err))
        return -1;
    if (run_options_read(plan, draft, err))
        return -1;
    plan->cases = arena_calloc(&plan->arena, plan->case_count, sizeof *plan->cases);
    groups = expansion.group_count;
    for (size_t first = 0, variant = 0; first < plan->case_count; first += groups, variant++) {
        struct plan_case *cases = &plan->cases[first];

        cases->variant = choose_variant(plan, variant, &cases->levels);
        for (size_t group = 0; group < groups; group++) {
            cases[group].variant = cases->variant;
            cases[group].levels = cases->levels;
            if (build_case(&expansion, group, &cases[group], err))
                return -1;
        }
        identity_set_chains(cases, groups, (uint32_t)first);
    }
    labels_set(plan);
    if (roles_set(plan, err))
        return -1;
    roles_note(plan, draft);
    return rules_check_all_obeyed(draft, err);
}
