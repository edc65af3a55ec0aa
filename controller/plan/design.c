#include "controller/plan/design.h"

#include <stdio.h>
#include <string.h>

#include "common/units.h"
#include "controller/model/looks.h"
#include "controller/plan/labels.h"
#include "controller/plan/roles.h"
#include "controller/plan/values.h"
#include "proto/bounds.h"

/* The others belong to the run or to the grouping, and are stored there. */
static bool is_parameter(const struct option *option)
{
    return !option->stands_for && !(option->traits & NO_SWEEP);
}

/* Every option that is set or has a default. Sizes are in bytes, and times in ns. */
static struct properties params_of(const struct plan_job *job, struct arena *arena)
{
    const struct value *const *values = job->values;
    bool sizes_vary = values[option_slot("bsrange")] || values[option_slot("bssplit")];
    struct properties params = {0};
    struct arena scratch = {0};

    for (size_t slot = 0; slot < job->options->count; slot++) {
        const struct option *option = job->options->at[slot];
        struct value value =
            values[slot] ? *values[slot] : (struct value){.text = option->fallback};
        struct error unused;
        const char *note;

        if (!value.text || !is_parameter(option) || (sizes_vary && !strcmp(option->name, "bs")))
            continue;
        if (!values[slot])
            (void)value_read(option, option->fallback, &(struct machine_sizes){0}, &scratch, &value,
                             &note, &unused);
        *ARENA_PUSH(arena, params.list, params.count) = (struct property){
            option->name,
            arena_strdup(arena, value.is_number ? decimal((int64_t)value.number).text : value.text),
            value.is_number};
    }
    arena_free(&scratch);
    return params;
}

/* With no job, they are the case's on every axis. */
static struct properties levels_of(const struct plan *plan, const struct plan_case *which,
                                   const struct plan_job *job, struct arena *arena)
{
    struct properties levels = {0};

    for (size_t a = 0; a < plan->axis_count; a++)
        if (!job || job->axis_names[a])
            properties_set(&levels, job ? job->axis_names[a] : plan->axes[a]->name,
                           plan->axes[a]->levels[which->levels[a]], arena);
    return levels;
}

static struct job describe_job(const struct plan *plan, const struct plan_case *which,
                               const struct plan_job *job, struct arena *arena)
{
    struct job described = {job->name, job->file_stem, job->variant,
                            levels_of(plan, which, job, arena), .params = params_of(job, arena)};

    for (size_t slot = 0; slot < job->options->count; slot++)
        if (job->values[slot] && is_parameter(job->options->at[slot]))
            properties_set(&described.options, job->options->at[slot]->name,
                           job->values[slot]->text, arena);
    return described;
}

void design_describe(const struct plan *plan, struct run *run, struct arena *arena)
{
    run->plan = plan->name;
    run->plan_text = plan->text;
    run->rounds = plan->rounds;
    run->inquiry = plan->inquiry;
    run->schedule = plan->schedule;
    run->warnings = (struct words){plan->warnings, plan->warning_count};
    run->cases = arena_calloc(arena, plan->case_count, sizeof *run->cases);
    for (run->case_count = 0; run->case_count < plan->case_count; run->case_count++) {
        const struct plan_case *which = &plan->cases[run->case_count];
        struct run_case *own = &run->cases[run->case_count];

        *own = (struct run_case){which->key, which->variant, which->chain,
                                 .levels = levels_of(plan, which, NULL, arena)};
        for (size_t i = 0; i < which->job_count; i++)
            *ARENA_PUSH(arena, own->jobs, own->job_count) =
                describe_job(plan, which, &which->jobs[i], arena);
    }
}

void design_describe_options(struct dataset *dataset)
{
    for (const struct option *option = options; option < options + option_count; option++) {
        if (!option->stands_for)
            properties_set(&dataset->option_defaults, option->name,
                           option->fallback ? option->fallback : "unset", &dataset->arena);
        if (option->traits & NOT_WORK)
            properties_set(&dataset->incidental_options, option->name, "", &dataset->arena);
    }
}

static int restore_job(struct plan *plan, const struct job *stored, struct plan_job *job,
                       struct error *err)
{
    struct machine_sizes machine = own_machine_sizes();

    job->options = plan->options;
    job->name = stored->name;
    job->file_stem = stored->file_stem ? stored->file_stem : "";
    FOR_EACH (written, stored->options) {
        const struct option *option = option_find(written->name);
        struct value *value = ARENA_NEW(&plan->arena, struct value);
        const char *note;

        if (!option || option->stands_for)
            return fail(err, "it has the option %s, from a later iolab; upgrade this one",
                        written->name);
        option = option_set_take(plan->options, option, written->name, &plan->arena, err);
        if (!option ||
            value_read(option, written->value, &machine, &plan->arena, value, &note, err))
            return fail_at(err, "job %s: %s", job->name, written->name);
        job->values[option_set_slot(plan->options, option->name)] = value;
    }
    return 0;
}

static size_t find_level(struct plan *plan, struct axis *axis, const char *level)
{
    int known = names_find(axis->levels, axis->level_count, level ? level : "");

    if (known >= 0)
        return (size_t)known;
    *ARENA_PUSH(&plan->arena, axis->levels, axis->level_count) = level ? level : "";
    return axis->level_count - 1;
}

static int restore_case(struct plan *plan, const struct run_case *stored, uint32_t index,
                        struct error *err)
{
    struct plan_case *which = &plan->cases[index];
    uint32_t chain = stored->chain;

    if (chain > index || (chain < index && plan->cases[chain].follows) ||
        stored->job_count > MAX_JOBS_PER_CASE)
        return fail(err, "its case %u is damaged; run its plan anew", index + 1);
    snprintf(which->key, sizeof which->key, "%s", stored->key);
    which->chain = chain;
    which->follows = chain < index;
    for (uint32_t earlier = chain; earlier < index; earlier++)
        plan->cases[earlier].leads |= plan->cases[earlier].chain == chain;
    which->levels = arena_calloc(&plan->arena, plan->axis_count, sizeof *which->levels);
    for (size_t a = 0; a < plan->axis_count; a++)
        which->levels[a] =
            find_level(plan, plan->axes[a], properties_get(stored->levels, plan->axes[a]->name));
    which->jobs = arena_calloc(&plan->arena, stored->job_count, sizeof *which->jobs);
    for (; which->job_count < stored->job_count; which->job_count++)
        if (restore_job(plan, &stored->jobs[which->job_count], &which->jobs[which->job_count], err))
            return -1;
    return 0;
}

int design_restore(struct plan *plan, const struct run *run, struct error *err)
{
    *plan = (struct plan){.name = run->plan,
                          .text = run->plan_text ? run->plan_text : "",
                          .rounds = run->inquiry.is_auto ? FIRST_LOOK : run->rounds,
                          .has_repeat = true,
                          .block_rounds =
                              run->inquiry.blocking.count ? run->inquiry.blocking.rounds : 0,
                          .inquiry = run->inquiry,
                          .schedule = run->schedule,
                          .case_count = run->case_count,
                          .warnings = run->warnings.list,
                          .warning_count = run->warnings.count};
    if (run->schedule == SCHEDULE_UNKNOWN || !run->rounds || run->rounds > MAX_ROUNDS ||
        !run->case_count || run->case_count > MAX_CASES)
        return fail(err, "it is damaged, or from a later iolab; run its plan anew");
    plan->options = option_set_new(&plan->arena);
    FOR_EACH (level, run->cases->levels)
        (*ARENA_PUSH(&plan->arena, plan->axes, plan->axis_count) =
             ARENA_NEW(&plan->arena, struct axis))
            ->name = level->name;
    plan->cases = arena_calloc(&plan->arena, plan->case_count, sizeof *plan->cases);
    for (uint32_t i = 0; i < plan->case_count; i++)
        if (restore_case(plan, &run->cases[i], i, err))
            return -1;
    labels_set(plan);
    return roles_set(plan, err);
}
