#include "controller/model/factor.h"
#include "proto/settings.h"

#include <fnmatch.h>
#include <string.h>

const char *const factor_names[FACTOR_KINDS] = {
    [FACTOR_RUN] = "run",         [FACTOR_PLAN] = "plan",       [FACTOR_TOOL] = "tool",
    [FACTOR_JOB] = "job",         [FACTOR_VARIANT] = "variant", [FACTOR_CASE_KEY] = "case_key",
    [FACTOR_MACHINE] = "machine", [FACTOR_TARGET] = "target",   [FACTOR_DIRECTION] = "direction",
};

struct factor factor_of_kind(enum factor_kind kind)
{
    return (struct factor){kind, factor_names[kind], NULL};
}

struct factor factor_of_option(const struct dataset *dataset, const char *name)
{
    const char *fallback = properties_get(dataset->option_defaults, name);

    if (!fallback && strchr(name, '.'))
        FOR_EACH (family, dataset->option_defaults)
            fallback = fnmatch(family->name, name, 0) ? fallback : family->value;
    return (struct factor){FACTOR_OPTION, name, fallback};
}

bool factor_is_swept(struct factor factor, const struct batch *batch)
{
    return factor.kind == FACTOR_OPTION && properties_get(batch->run_case->levels, factor.name);
}

const char *factor_axis_name(struct factor factor, const struct batch *batch)
{
    FOR_EACH (level, batch->job->levels) {
        size_t owner = strlen(level->name) - strlen(factor.name);

        if (text_ends_with(level->name, factor.name) &&
            (!owner || (level->name[owner - 1] == '.' &&
                        !properties_get(batch->run_case->levels, level->name))))
            return level->name;
    }
    return NULL;
}

static const char *either(const char *first, const char *second)
{
    return first ? first : second;
}

static const char *option_level(struct factor factor, const struct batch *batch)
{
    if (!factor_is_swept(factor, batch))
        return either(properties_get(batch->job->options, factor.name), factor.fallback);
    return factor_axis_name(factor, batch) ? properties_get(batch->run_case->levels, factor.name)
                                           : NULL;
}

const char *factor_level(struct factor factor, const struct batch *batch)
{
    switch (factor.kind) {
    case FACTOR_RUN:
        return either(batch->run->pool, batch->run->number);
    case FACTOR_PLAN:
        return batch->run->plan;
    case FACTOR_TOOL:
        return tool_names[batch->run->tool];
    case FACTOR_LABEL:
        return properties_get(batch->run->labels, factor.name);
    case FACTOR_JOB:
        return batch->job->name;
    case FACTOR_VARIANT:
        return batch->job->variant;
    case FACTOR_CASE_KEY:
        return batch->run_case->key;
    case FACTOR_OPTION:
        return option_level(factor, batch);
    case FACTOR_MACHINE:
        return batch->machine;
    case FACTOR_FACT:
        return facts_get(batch->facts, factor.name);
    case FACTOR_LABEL_OR_FACT:
        return either(properties_get(batch->run->labels, factor.name),
                      facts_get(batch->facts, factor.name));
    case FACTOR_TARGET:
        return batch->target;
    default:
        return batch->operation->name;
    }
}

struct words factor_levels(struct factor factor, const struct dataset *dataset, struct arena *arena)
{
    struct words levels = {0};
    struct map seen = {0};

    FOR_EACH (batch, *dataset) {
        const char *level = factor_level(factor, batch);

        if (level && map_add(&seen, TUPLE(level), arena))
            *ARENA_PUSH(arena, levels.list, levels.count) = level;
    }
    return levels;
}

void conditions_allow(struct conditions *conditions, struct factor factor, const char *level,
                      struct arena *arena)
{
    struct condition *own = NULL;

    FOR_EACH (one, *conditions)
        if (one->factor.kind == factor.kind && !strcmp(one->factor.name, factor.name))
            own = one;
    if (!own)
        (own = ARENA_PUSH(arena, conditions->list, conditions->count))->factor = factor;
    map_add(&own->levels, TUPLE(level), arena);
}

bool conditions_hold(struct conditions conditions, enum factor_kind first, enum factor_kind last,
                     const struct batch *batch)
{
    FOR_EACH (one, conditions) {
        const char *level;

        if (one->factor.kind < first || one->factor.kind > last)
            continue;
        level = factor_level(one->factor, batch);
        if (!level || !map_find(&one->levels, TUPLE(level)))
            return false;
    }
    return true;
}

/* A gap has no target or operation, and was let in if it lacked a fact. */
struct ids conditions_runs(struct conditions conditions, const struct dataset *dataset,
                           struct arena *arena)
{
    struct ids runs = {0};
    bool judges_gaps = true;

    FOR_EACH (one, conditions)
        judges_gaps &= one->factor.kind < FACTOR_TARGET;
    FOR_EACH (batch, *dataset)
        *ARENA_PUSH(arena, runs.list, runs.count) = batch->run->id;
    FOR_EACH (gap, dataset->gaps)
        if (judges_gaps &&
            conditions_hold(conditions, FACTOR_FACT, FACTOR_LABEL_OR_FACT, &gap->batch))
            *ARENA_PUSH(arena, runs.list, runs.count) = gap->batch.run->id;
    return ids_sort(runs);
}

bool option_sets_machine(const char *name)
{
    const char *dot = strchr(name, '.');

    if (setting_kind_of(name) != SETTING_UNKNOWN || words_contain("boot boot_args", name))
        return true;
    return dot && !text_starts_with(name, "param.") && !text_starts_with(name, "capture.") &&
           option_sets_machine(dot + 1);
}
