#include "controller/analysis/pool.h"

#include "common/map.h"

/* Something that counterparts have in common. */
typedef struct tuple likeness_fn(const struct batch *batch);

static struct tuple by_job(const struct batch *batch)
{
    return TUPLE(batch->job->name, batch->job->variant);
}

static struct tuple by_case(const struct batch *batch)
{
    return TUPLE(batch->job->name, batch->job->variant, batch->run_case->key);
}

static struct tuple by_machine(const struct batch *batch)
{
    return TUPLE(batch->machine);
}

static struct tuple by_target(const struct batch *batch)
{
    return TUPLE(batch->machine, batch->target);
}

static struct tuple by_nothing(const struct batch *batch)
{
    (void)batch;
    return TUPLE("");
}

/* Drops what is not like the judged run. A `scope` in which nothing is like it is spared. */
static void narrow(struct dataset *dataset, likeness_fn *likeness, likeness_fn *scope)
{
    struct map wanted = {0}, matched = {0};
    struct arena arena = {0};
    size_t kept = 0;

    FOR_EACH (batch, *dataset)
        if (!batch->run->pool)
            map_add(&wanted, likeness(batch), &arena);
    FOR_EACH (gap, dataset->gaps)
        map_add(&wanted, likeness(&gap->batch), &arena);
    FOR_EACH (batch, *dataset)
        if (scope && batch->run->pool && map_find(&wanted, likeness(batch)))
            map_add(&matched, scope(batch), &arena);
    FOR_EACH (batch, *dataset)
        if (map_find(&wanted, likeness(batch)) || (scope && !map_find(&matched, scope(batch))))
            dataset->list[kept++] = *batch;
    dataset->count = kept;
    arena_free(&arena);
}

void pool_form(struct dataset *dataset, int64_t judged, const char *pool)
{
    size_t kept = 0;

    FOR_EACH (run, dataset->runs)
        run->pool = run->id == judged ? NULL : pool;
    FOR_EACH (gap, dataset->gaps)
        if (!gap->batch.run->pool)
            dataset->gaps.list[kept++] = *gap;
    dataset->gaps.count = kept;
    narrow(dataset, by_job, NULL);
    narrow(dataset, by_case, by_job);
    narrow(dataset, by_machine, by_nothing);
    narrow(dataset, by_target, by_machine);
}
