#include "controller/exchange/variants.h"

#include <string.h>

#include "common/map.h"
#include "controller/plan/options.h"

/* What varies among the jobs of one name. */
struct sweep {
    const struct job *first;
    struct properties axes; /* only their names */
};

static void add_differences(struct sweep *sweep, const struct job *own, const struct job *other,
                            struct arena *arena)
{
    FOR_EACH (option, own->options)
        if (!text_equal(option->value, properties_get(other->options, option->name)))
            properties_set(&sweep->axes, option->name, "", arena);
}

static struct properties axes_of(const struct map *sweeps, const struct job *job)
{
    return ((const struct sweep *)map_find(sweeps, TUPLE(job->name)))->axes;
}

static const char *level_of(const struct job *job, const char *axis)
{
    const char *given = properties_get(job->options, axis);
    const struct option *option = option_find(axis);

    return given && *given ? given : option && option->fallback ? option->fallback : "unset";
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct property *)a)->name, ((const struct property *)b)->name);
}

static void label_case(struct run_case *which, const struct map *sweeps, struct arena *arena)
{
    struct properties owners = {0}; /* for each axis, the name of the first job that has it */

    for (const struct job *job = which->jobs; job < which->jobs + which->job_count; job++) {
        struct properties axes = axes_of(sweeps, job);

        FOR_EACH (axis, axes)
            if (!properties_get(owners, axis->name)) {
                properties_set(&owners, axis->name, job->name, arena);
                properties_set(&which->levels, axis->name, level_of(job, axis->name), arena);
            }
    }
    for (struct job *job = which->jobs; job < which->jobs + which->job_count; job++) {
        FOR_EACH (axis, owners)
            if (properties_get(axes_of(sweeps, job), axis->name))
                properties_set(&job->levels, axis->name, level_of(job, axis->name), arena);
            else
                properties_set(&job->levels, arena_printf(arena, "%s.%s", axis->value, axis->name),
                               properties_get(which->levels, axis->name), arena);
        SORT(job->levels, by_name);
        job->variant = properties_spell(job->levels, arena);
    }
    SORT(which->levels, by_name);
    which->variant = properties_spell(which->levels, arena);
}

void variants_infer(struct run *run, struct arena *arena)
{
    struct map sweeps = {0};

    for (const struct run_case *which = run->cases; which < run->cases + run->case_count; which++)
        for (const struct job *job = which->jobs; job < which->jobs + which->job_count; job++) {
            struct sweep *sweep = MAP_ITEM(&sweeps, struct sweep, TUPLE(job->name), arena);

            sweep->first = sweep->first ? sweep->first : job;
            add_differences(sweep, job, sweep->first, arena);
            add_differences(sweep, sweep->first, job, arena);
        }
    for (size_t i = 0; i < run->case_count; i++)
        label_case(&run->cases[i], &sweeps, arena);
}
