/* Builds a plan again from what a run stored, which owes nothing to files or the environment. */
#include "controller/plan/params.h"

#include <stdio.h>
#include <string.h>

#include "controller/plan/labels.h"
#include "controller/plan/suggest.h"
#include "controller/row.h"
#include "proto/bounds.h"

static int restore_job(struct plan *plan, const json_t *stored, struct plan_job *job,
                       struct error *err)
{
    struct machine_sizes machine = own_machine_sizes();
    json_t *written = json_object_get(stored, "options");

    job->name = arena_strdup(&plan->arena, row_text(stored, "name"));
    job->file_stem = arena_strdup(&plan->arena, row_text(stored, "file_stem"));
    for (void *at = json_object_iter(written); at; at = json_object_iter_next(written, at)) {
        const char *name = json_object_iter_key(at), *note;
        const struct option *option = option_find(name);
        struct value *value = ARENA_NEW(&plan->arena, struct value);

        if (!option || option->stands_for)
            return fail(err, "it has the option %s, from a later iolab; upgrade this one", name);
        if (value_read(option, arena_strdup(&plan->arena, row_text(written, name)), &machine,
                       &plan->arena, value, &note, err))
            return fail_at(err, "job %s: %s", job->name, name);
        job->values[option_slot(name)] = value;
    }
    return 0;
}

static size_t find_level(struct plan *plan, struct axis *axis, const char *level)
{
    size_t at = 0;

    while (at < axis->level_count && strcmp(axis->levels[at], level) != 0)
        at++;
    if (at == axis->level_count)
        *ARENA_PUSH(&plan->arena, axis->levels, axis->level_count) =
            arena_strdup(&plan->arena, level);
    return at;
}

static int restore_case(struct plan *plan, const json_t *stored, uint32_t index, struct error *err)
{
    const json_t *jobs = json_object_get(stored, "jobs");
    struct plan_case *which = &plan->cases[index];
    int64_t chain = row_integer(stored, "chain");

    if (chain < 0 || chain > index || (chain < index && plan->cases[chain].follows) ||
        !json_array_size(jobs) || json_array_size(jobs) > MAX_JOBS_PER_CASE)
        return fail(err, "its case %u is damaged; run its plan anew", index + 1);

    snprintf(which->key, sizeof which->key, "%s", row_text(stored, "case_key"));
    which->chain = (uint32_t)chain;
    which->follows = chain < index;
    for (uint32_t earlier = which->chain; earlier < index; earlier++)
        plan->cases[earlier].leads |= plan->cases[earlier].chain == chain;
    which->levels = arena_calloc(&plan->arena, plan->axis_count, sizeof *which->levels);
    for (size_t a = 0; a < plan->axis_count; a++)
        which->levels[a] = find_level(
            plan, plan->axes[a], row_text(json_object_get(stored, "levels"), plan->axes[a]->name));
    which->jobs = arena_calloc(&plan->arena, json_array_size(jobs), sizeof *which->jobs);
    for (; which->job_count < json_array_size(jobs); which->job_count++)
        if (restore_job(plan, json_array_get(jobs, which->job_count),
                        &which->jobs[which->job_count], err))
            return -1;
    return 0;
}

int params_restore_plan(struct plan *plan, const json_t *run, struct error *err)
{
    const json_t *cases = json_object_get(run, "cases");
    const json_t *warnings = json_object_get(run, "warnings");
    json_t *axes = json_object_get(json_array_get(cases, 0), "levels");
    int schedule = words_find(option_find("schedule")->choices, row_text(run, "schedule"));
    int64_t rounds = row_integer(run, "rounds");

    *plan = (struct plan){.case_count = json_array_size(cases)};
    if (schedule < 0 || rounds < 1 || (uint64_t)rounds > option_find("repeat")->most ||
        !plan->case_count || plan->case_count > MAX_CASES)
        return fail(err, "it is damaged, or from a later iolab; run its plan anew");
    plan->name = arena_strdup(&plan->arena, row_text(run, "plan"));
    plan->text = arena_strdup(&plan->arena, row_text(run, "plan_text"));
    plan->rounds = (unsigned)rounds;
    plan->schedule = (enum schedule)schedule;
    for (void *at = json_object_iter(axes); at; at = json_object_iter_next(axes, at)) {
        struct axis *axis = ARENA_NEW(&plan->arena, struct axis);

        axis->name = arena_strdup(&plan->arena, json_object_iter_key(at));
        *ARENA_PUSH(&plan->arena, plan->axes, plan->axis_count) = axis;
    }
    for (size_t i = 0; i < json_array_size(warnings); i++)
        *ARENA_PUSH(&plan->arena, plan->warnings, plan->warning_count) =
            arena_strdup(&plan->arena, row_text(json_array_get(warnings, i), "text"));
    plan->cases = arena_calloc(&plan->arena, plan->case_count, sizeof *plan->cases);
    for (uint32_t i = 0; i < plan->case_count; i++)
        if (restore_case(plan, json_array_get(cases, i), i, err))
            return -1;
    labels_set(plan);
    return 0;
}
