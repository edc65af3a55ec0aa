#include "controller/analysis/knees.h"

#include <math.h>
#include <string.h>

#include "common/map.h"
#include "common/numbers.h"

#define FEWEST_LEVELS 3
#define NEARLY 0.05 /* within this of the best, or within two standard errors, is as good */
#define MOST_ERROR 0.1

static const char *const loads[] = {"iodepth", "numjobs", "rate_iops", "rate"};

/* The axis by which a sweep sets this option of the job's own; or NULL. */
static const struct property *axis_of(const struct job *job, const char *option,
                                      struct arena *arena)
{
    const char *own = arena_printf(arena, "%s.%s", job->name, option);

    FOR_EACH (level, job->levels)
        if (!strcmp(level->name, option) || !strcmp(level->name, own))
            return level;
    return NULL;
}

/* A rate of 0 is no limit. */
static double load_of(const char *level)
{
    uint64_t load;

    if (read_size(&(struct number_reader){0}, level, &load, &(struct error){0}))
        return NAN;
    return load ? (double)load : (double)INFINITY;
}

static void add_point(struct map *sweeps, const struct figures *one, const char *option,
                      struct arena *arena)
{
    const struct batch *batch = one->batches.list[0];
    const struct property *axis = axis_of(batch->job, option, arena);
    struct text held = {0};
    struct knee *knee;

    if (!axis || isnan(load_of(axis->value)) || !batch->operation->is_main || !(one->iops > 0) ||
        one->under.count)
        return;
    FOR_EACH (level, batch->job->levels)
        if (level != axis)
            text_printf(&held, "%s=%s\n", level->name, level->value);
    knee = MAP_ITEM(sweeps, struct knee,
                    TUPLE(option, batch->run->number, batch->job->name, batch->operation->name,
                          batch->machine, text_finish(&held, arena)),
                    arena);
    knee->option = option;
    knee->axis = axis->name;
    *ARENA_PUSH(arena, knee->points.list, knee->points.count) =
        (struct load_point){axis->value, load_of(axis->value), one};
}

static int least_load_first(const void *a, const void *b)
{
    return COMPARE(((const struct load_point *)a)->load, ((const struct load_point *)b)->load);
}

/* The error is that of the difference of two levels, from the noise of all. */
static void place(struct knee *knee)
{
    double best = 0, variance = 0, error;

    SORT(knee->points, least_load_first);
    FOR_EACH (point, knee->points) {
        best = fmax(best, point->figures->iops);
        variance += fmax(pow(point->figures->spread, 2) / (double)point->figures->trials, 0);
    }
    error = sqrt(2 * variance / (double)knee->points.count);
    knee->is_clear = error < MOST_ERROR;
    while (knee->points.list[knee->at].figures->iops < best * (1 - fmax(NEARLY, 2 * error)))
        knee->at++;
}

struct knees knees_find(struct figures_list results, struct arena *arena)
{
    struct knees knees = {0};
    struct map sweeps = {0};

    FOR_EACH (one, results)
        for (size_t i = 0; i < COUNT_OF(loads); i++)
            add_point(&sweeps, one, loads[i], arena);
    for (size_t i = 0; i < sweeps.count; i++) {
        struct knee *knee = sweeps.items[i];

        if (knee->points.count >= FEWEST_LEVELS) {
            place(knee);
            *ARENA_PUSH(arena, knees.list, knees.count) = *knee;
        }
    }
    return knees;
}
