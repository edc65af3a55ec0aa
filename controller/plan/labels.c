#include "controller/plan/labels.h"

#include <assert.h>
#include <string.h>

#include "controller/plan/values.h"

static bool differ(const struct plan_job *a, const struct plan_job *b)
{
    for (size_t slot = 0; slot < a->options->count; slot++) {
        const struct value *first = a->values[slot], *second = b->values[slot];

        if (first != second && (!first || !second || strcmp(first->text, second->text) != 0))
            return true;
    }
    return false;
}

/*
 * Cases are ordered by variant and then by group, so two that differ by one level of an axis are
 * `stride` apart.
 */
struct sweep {
    struct plan *plan;
    size_t groups, axis, stride;
};

static bool changes_job(struct sweep sweep, size_t group, size_t job)
{
    const struct plan *plan = sweep.plan;

    for (size_t i = group; i < plan->case_count; i += sweep.groups) {
        const struct plan_case *which = &plan->cases[i];

        if (which->levels[sweep.axis] && i >= sweep.stride &&
            job < MIN(which->job_count, (which - sweep.stride)->job_count) &&
            differ(&which->jobs[job], &(which - sweep.stride)->jobs[job]))
            return true;
    }
    return false;
}

/* The first job that it changes, of a case and of those before it in its chain; or NULL. */
static const char *first_changed(struct sweep sweep, const char **by_group, size_t index)
{
    const struct plan_case *cases = sweep.plan->cases;

    assert(sweep.groups);
    for (size_t i = cases[index].chain; i <= index; i++)
        if (cases[i].chain == cases[index].chain && by_group[i % sweep.groups])
            return by_group[i % sweep.groups];
    return NULL;
}

static void name_in_group(struct sweep sweep, size_t group, size_t job, const char *name)
{
    for (size_t i = group; i < sweep.plan->case_count; i += sweep.groups)
        if (job < sweep.plan->cases[i].job_count)
            sweep.plan->cases[i].jobs[job].axis_names[sweep.axis] = name;
}

/* A sweep that changes no job is a placebo, or has one level, and is then every job's. */
static void trace_axis(struct sweep sweep)
{
    struct plan *plan = sweep.plan;
    const char *name = plan->axes[sweep.axis]->name;
    const char **by_group = arena_calloc(&plan->arena, sweep.groups, sizeof *by_group);
    bool is_plain = option_set_slot(plan->options, name) < plan->options->count;
    bool changes_any = false;

    for (size_t group = 0; group < sweep.groups; group++) {
        for (size_t job = plan->cases[group].job_count; job--;) {
            if (changes_job(sweep, group, job)) {
                name_in_group(sweep, group, job, name);
                by_group[group] = plan->cases[group].jobs[job].name;
                changes_any = true;
            }
        }
    }
    for (size_t i = 0; i < plan->case_count; i++) {
        const char *through = first_changed(sweep, by_group, i), *called = through ? name : NULL;

        if (through && is_plain)
            called = arena_printf(&plan->arena, "%s.%s", through, name);
        for (size_t job = 0; job < plan->cases[i].job_count; job++)
            if (!plan->cases[i].jobs[job].axis_names[sweep.axis])
                plan->cases[i].jobs[job].axis_names[sweep.axis] = changes_any ? called : name;
    }
}

/* With no job, it is the case's. */
static const char *spell_variant(struct plan *plan, const struct plan_case *which,
                                 const struct plan_job *job)
{
    struct text variant = {0};

    for (size_t a = 0; a < plan->axis_count; a++)
        if (which->jobs->axis_names[a])
            text_printf(&variant, "%s%s=%s", variant.length ? " " : "",
                        job ? job->axis_names[a] : plan->axes[a]->name,
                        plan->axes[a]->levels[which->levels[a]]);
    return text_finish(&variant, &plan->arena);
}

void labels_set(struct plan *plan)
{
    struct sweep sweep = {plan, plan->case_count, 0, 0};

    for (size_t a = 0; a < plan->axis_count; a++)
        sweep.groups = MAX(sweep.groups / plan->axes[a]->level_count, 1);
    for (struct plan_case *which = plan->cases; which < plan->cases + plan->case_count; which++)
        for (size_t job = 0; job < which->job_count; job++)
            which->jobs[job].axis_names =
                arena_calloc(&plan->arena, plan->axis_count, sizeof(char *));
    sweep.stride = sweep.groups;
    for (sweep.axis = plan->axis_count; sweep.axis--;) {
        trace_axis(sweep);
        sweep.stride *= plan->axes[sweep.axis]->level_count;
    }
    for (struct plan_case *which = plan->cases; which < plan->cases + plan->case_count; which++) {
        which->variant = spell_variant(plan, which, NULL);
        for (size_t job = 0; job < which->job_count; job++)
            which->jobs[job].variant = spell_variant(plan, which, &which->jobs[job]);
    }
}
