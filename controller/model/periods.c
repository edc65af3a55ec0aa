#include "controller/model/periods.h"

#include <string.h>

#include "common/map.h"
#include "common/units.h"
#include "controller/model/factor.h"

/* A resume may have filled in an early round, in a late period. */
static void insert_trial(struct dataset *dataset, struct batch *whole, const struct batch *part,
                         size_t trial)
{
    size_t width = dataset->metric_count, at = whole->count;

    whole->values = arena_grow(&dataset->arena, whole->values, at, width * sizeof(double));
    (void)ARENA_PUSH(&dataset->arena, whole->trials, whole->count);
    for (; at && whole->trials[at - 1].round > part->trials[trial].round; at--) {
        whole->trials[at] = whole->trials[at - 1];
        memcpy(whole->values + at * width, whole->values + (at - 1) * width,
               width * sizeof(double));
    }
    whole->trials[at] = part->trials[trial];
    memcpy(whole->values + at * width, part->values + trial * width, width * sizeof(double));
}

struct joining {
    struct map boots, sets; /* the runs that do */
    struct map wholes, series, periods;
    struct arena arena;
};

static void find_runs(struct joining *joining, const struct dataset *dataset)
{
    FOR_EACH (batch, *dataset) {
        if (batch > dataset->list && batch[-1].job == batch->job && batch[-1].run == batch->run)
            continue;
        FOR_EACH (option, batch->job->options)
            if (batch->run->tool == TOOL_IOLAB && option_sets_machine(option->name))
                map_add(text_starts_with(option->name, "boot") ? &joining->boots : &joining->sets,
                        TUPLE(batch->run->number), &joining->arena);
    }
}

/* The first periods of all the cases count as one, and so do their second periods. */
static struct period common_period(struct joining *joining, const struct batch *batch,
                                   struct tuple series)
{
    int64_t *count = MAP_ITEM(&joining->series, int64_t, series, &joining->arena);
    struct period *common = MAP_ITEM(
        &joining->periods, struct period,
        TUPLE(batch->run->number, batch->machine, decimal(++*count).text), &joining->arena);

    return *common = common->id ? *common : batch->period;
}

/* Returns whether the batch has become part of an earlier one. Otherwise it is to go to `place`. */
static bool join(struct joining *joining, struct dataset *dataset, struct batch *part,
                 struct batch *place)
{
    struct number_text which = decimal(part->case_id), job = decimal(part->job_position);
    struct tuple series =
        TUPLE(which.text, job.text, part->machine, part->target, part->operation->name);
    bool boots = map_find(&joining->boots, TUPLE(part->run->number));
    struct batch **whole =
        boots ? MAP_ITEM(&joining->wholes, struct batch *, series, &joining->arena) : NULL;

    if (whole && *whole) {
        for (size_t t = 0; t < part->count; t++)
            insert_trial(dataset, *whole, part, t);
        return true;
    }
    if (whole)
        *whole = place;
    if (boots || map_find(&joining->sets, TUPLE(part->run->number)))
        part->period = common_period(joining, part, series);
    return false;
}

void periods_join(struct dataset *dataset)
{
    struct joining joining = {0};
    size_t kept = 0;

    find_runs(&joining, dataset);
    if (joining.boots.count + joining.sets.count) {
        FOR_EACH (batch, *dataset)
            if (!join(&joining, dataset, batch, &dataset->list[kept]))
                dataset->list[kept++] = *batch;
        dataset->count = kept;
    }
    arena_free(&joining.arena);
}
