#include "controller/analysis/pairs.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "common/numbers.h"
#include "common/units.h"

/* How levels are read as numbers: all of a factor's alike, since 1m may be a size or a time. */
enum scale {
    SCALE_NONE,
    SCALE_PLAIN,
    SCALE_SIZE,
    SCALE_TIME,
    SCALE_VERSION, /* 6.10 comes after 6.9. These all have one magnitude, and go by their text */
};

struct pairer {
    struct pairs *pairs;
    const struct dataset *dataset;
    struct factor factor;
    const char *baseline;
    struct arena *arena;
    enum scale steps; /* if each level is set against the one before */
    bool holds_machine;
    bool across_targets; /* the factor is a fact of targets, so those are not held fixed */
    struct map tried;    /* for each scope, the set of its levels */
};

/* Says which group a batch belongs in. A batch with NULL is left out. */
typedef const char *grouping_fn(const struct pairer *pairer, const struct batch *batch);

/* A struct side for each group, whose `level` is what its batches share. */
static struct map group_by(const struct pairer *pairer, struct batches all, grouping_fn *grouping)
{
    struct map groups = {0};

    FOR_EACH (batch, all) {
        const char *key = grouping(pairer, *batch);
        struct side *group = key ? MAP_ITEM(&groups, struct side, TUPLE(key), pairer->arena) : NULL;

        if (group) {
            group->level = key;
            *ARENA_PUSH(pairer->arena, group->batches.list, group->batches.count) = *batch;
        }
    }
    return groups;
}

static struct side *group_at(struct map groups, size_t index)
{
    return groups.items[index];
}

static bool chooses_place(const char *axis)
{
    const char *dot = strrchr(axis, '.');

    return words_contain("target directory filename", dot ? dot + 1 : axis);
}

static struct properties held_levels(const struct pairer *pairer, const struct batch *batch)
{
    enum factor_kind kind = pairer->factor.kind;
    const char *own = kind == FACTOR_OPTION || kind == FACTOR_TARGET
                          ? factor_axis_name(pairer->factor, batch)
                          : NULL;
    struct properties held = {0};

    FOR_EACH (level, batch->job->levels)
        if (kind != FACTOR_VARIANT && kind != FACTOR_CASE_KEY && !text_equal(level->name, own) &&
            !(pairer->across_targets && chooses_place(level->name)))
            *ARENA_PUSH(pairer->arena, held.list, held.count) = *level;
    return held;
}

static const char *by_level(const struct pairer *pairer, const struct batch *batch)
{
    return factor_level(pairer->factor, batch);
}

static const char *by_machine(const struct pairer *pairer, const struct batch *batch)
{
    (void)pairer;
    return batch->machine;
}

static const char *by_period(const struct pairer *pairer, const struct batch *batch)
{
    return arena_strdup(pairer->arena, decimal(batch->period.id).text);
}

/* What is never compared across. Jobs may be, to learn about an option that they set apart. */
static const char *by_fixed(const struct pairer *pairer, const struct batch *batch)
{
    struct factor factor = pairer->factor;
    bool across_jobs = factor.kind == FACTOR_JOB || factor.kind == FACTOR_PLAN ||
                       (factor.kind == FACTOR_OPTION && !factor_is_swept(factor, batch));

    if (!factor_level(factor, batch))
        return NULL;
    return arena_printf(pairer->arena, "%s\n%s\n%s", across_jobs ? "" : batch->job->name,
                        properties_spell(held_levels(pairer, batch), pairer->arena),
                        pairer->holds_machine ? batch->machine : "");
}

static const char *by_job(const struct pairer *pairer, const struct batch *batch)
{
    (void)pairer;
    return batch->job->name;
}

static const char *by_operation(const struct pairer *pairer, const struct batch *batch)
{
    (void)pairer;
    return batch->operation->name;
}

/* The machines of a level, such as an arch, each have their own names for targets. */
static const char *by_target(const struct pairer *pairer, const struct batch *batch)
{
    bool comparable = pairer->holds_machine || pairer->factor.kind == FACTOR_MACHINE;

    return comparable && !pairer->across_targets && batch->target ? batch->target : "";
}

/* The work, but for the factor. A swept level may imply other options, so that goes by the plan. */
static const char *by_work(const struct pairer *pairer, const struct batch *batch)
{
    struct text work = {0};

    if (factor_is_swept(pairer->factor, batch) || pairer->factor.kind == FACTOR_VARIANT)
        return batch->run->plan_key;
    if (pairer->factor.kind != FACTOR_OPTION)
        return batch->run_case->key;
    FOR_EACH (option, batch->job->options)
        if (strcmp(option->name, pairer->factor.name) != 0 &&
            !properties_get(pairer->dataset->incidental_options, option->name))
            text_printf(&work, "%s=%s\n", option->name, option->value);
    return text_finish(&work, pairer->arena);
}

/* Levels may differ in these, but one level is never pooled across them. */
static grouping_fn *const never_pooled[] = {by_job, by_operation, by_target, by_work};

static bool would_pool(const struct pairer *pairer, struct map levels, grouping_fn *grouping)
{
    for (size_t i = 0; i < levels.count; i++) {
        struct batches own = group_at(levels, i)->batches;
        const char *first = grouping(pairer, own.list[0]);

        for (size_t k = 1; k < own.count; k++)
            if (!text_equal(first, grouping(pairer, own.list[k])))
                return true;
    }
    return false;
}

/* Each machine has kernels of its own, but should have every run, label and option. */
static struct map *levels_tried(struct pairer *pairer, const struct batch *batch)
{
    bool of_machine = pairer->holds_machine && pairer->factor.kind == FACTOR_FACT;

    return MAP_ITEM(&pairer->tried, struct map, TUPLE(of_machine ? batch->machine : ""),
                    pairer->arena);
}

static void expect_level(struct pairer *pairer, const struct batch *batch)
{
    const char *level = factor_level(pairer->factor, batch);

    if (level)
        map_add(levels_tried(pairer, batch), TUPLE(level), pairer->arena);
}

static void name_machines(const struct pairer *pairer, struct side *side)
{
    struct map machines = group_by(pairer, side->batches, by_machine);

    for (size_t i = 0; i < machines.count; i++)
        *ARENA_PUSH(pairer->arena, side->machines.list, side->machines.count) =
            group_at(machines, i)->level;
}

/* NAN if it is not a number on that scale. */
static double magnitude(const char *level, enum scale scale)
{
    struct number_reader reader = {0};
    struct error ignored;
    uint64_t whole;
    char *end;
    double plain = strtod(level, &end);

    if (scale == SCALE_VERSION)
        return isdigit((unsigned char)level[*level == 'v']) ? 0 : (double)NAN;
    if (scale == SCALE_PLAIN)
        return end > level && (!*end || !strcmp(end, "%")) ? plain : (double)NAN;
    if (scale == SCALE_SIZE ? read_size(&reader, level, &whole, &ignored)
                            : read_time(&reader, level, SECOND, &whole, &ignored))
        return NAN;
    return (double)whole;
}

static enum scale scale_of(struct factor factor, struct words levels)
{
    bool is_version =
        words_contain("boot kernel release", factor.name) || text_ends_with(factor.name, "version");
    enum scale last = is_version ? SCALE_VERSION : SCALE_TIME;

    for (enum scale scale = is_version ? last : SCALE_PLAIN; levels.count && scale <= last;
         scale++) {
        bool fits = true;

        FOR_EACH (level, levels)
            fits &= !isnan(magnitude(*level, scale));
        if (fits)
            return scale;
    }
    return SCALE_NONE;
}

bool pairs_can_order(struct factor factor, struct words levels)
{
    return scale_of(factor, levels) != SCALE_NONE;
}

static void add_pair(struct pairer *pairer, const struct side *base, const struct side *other)
{
    *ARENA_PUSH(pairer->arena, pairer->pairs->list, pairer->pairs->count) =
        (struct pair){pairer->factor, *base, *other, held_levels(pairer, other->batches.list[0]),
                      pairer->holds_machine};
}

struct step {
    double magnitude;
    const struct side *side;
};

static int least_first(const void *a, const void *b)
{
    const struct step *first = a, *second = b;
    int order = COMPARE(first->magnitude, second->magnitude);

    return order ? order : strverscmp(first->side->level, second->side->level);
}

static void pair_steps(struct pairer *pairer, struct map levels)
{
    struct step *steps = arena_calloc(pairer->arena, levels.count, sizeof *steps);

    for (size_t i = 0; i < levels.count; i++)
        steps[i] = (struct step){magnitude(group_at(levels, i)->level, pairer->steps),
                                 group_at(levels, i)};
    qsort(steps, levels.count, sizeof *steps, least_first);
    for (size_t i = 1; i < levels.count; i++)
        add_pair(pairer, steps[i - 1].side, steps[i].side);
}

/* `excused` levels are absent by the plan's own choice, as writes are from rw=read. */
static void pair_levels(struct pairer *pairer, struct map levels, size_t excused)
{
    const struct batch *first = group_at(levels, 0)->batches.list[0];
    const struct side *base =
        pairer->baseline ? map_find(&levels, TUPLE(pairer->baseline)) : group_at(levels, 0);
    struct pairs *pairs = pairer->pairs;

    /* So is a job from the level that turns it off. */
    excused += text_ends_with(pairer->factor.name, "numjobs") &&
               map_find(levels_tried(pairer, first), TUPLE("0")) && !map_find(&levels, TUPLE("0"));
    if (!pairs->unmatched && levels.count + excused < levels_tried(pairer, first)->count)
        pairs->unmatched = first;
    for (size_t i = 0; i < levels.count; i++)
        name_machines(pairer, group_at(levels, i));
    if (pairer->steps)
        pair_steps(pairer, levels);
    for (size_t i = 0; base && i < levels.count; i++)
        if (group_at(levels, i) != base)
            add_pair(pairer, base, group_at(levels, i));
}

static void pair_group(struct pairer *pairer, struct batches group, size_t rule, size_t excused)
{
    bool can_change_operations =
        pairer->factor.kind == FACTOR_OPTION || pairer->factor.kind == FACTOR_VARIANT;
    struct map levels = group_by(pairer, group, by_level), parts;

    while (rule < COUNT_OF(never_pooled) && !would_pool(pairer, levels, never_pooled[rule]))
        rule++;
    if (rule == COUNT_OF(never_pooled)) {
        pair_levels(pairer, levels, excused);
        return;
    }
    parts = group_by(pairer, group, never_pooled[rule]);
    for (size_t i = 0; i < parts.count; i++) {
        struct batches part = group_at(parts, i)->batches;

        if (never_pooled[rule] == by_operation && can_change_operations)
            excused = levels.count - group_by(pairer, part, by_level).count;
        pair_group(pairer, part, rule + 1, excused);
    }
}

static bool some_group_has_two_levels(const struct pairer *pairer, struct batches all,
                                      grouping_fn *grouping)
{
    struct map groups = group_by(pairer, all, grouping);

    for (size_t i = 0; i < groups.count; i++)
        if (group_by(pairer, group_at(groups, i)->batches, by_level).count > 1)
            return true;
    return false;
}

static enum scale steps_of(const struct pairer *pairer)
{
    struct words levels = {0};

    if (text_equal(pairer->baseline, PREVIOUS_LEVEL))
        levels = factor_levels(pairer->factor, pairer->dataset, pairer->arena);
    return scale_of(pairer->factor, levels);
}

void pairs_add(struct pairs *pairs, const struct dataset *dataset, struct factor factor,
               const char *baseline, bool whole_jobs, struct arena *arena)
{
    struct pairer pairer = {pairs, dataset, factor, baseline, .arena = arena};
    struct map sweeping_runs = {0}, groups;
    struct batches all = {0};

    pairer.steps = steps_of(&pairer);
    FOR_EACH (batch, *dataset)
        if (factor_is_swept(factor, batch))
            map_add(&sweeping_runs, TUPLE(batch->run->number), arena);
    FOR_EACH (batch, *dataset) {
        /* Each group of an import has its own axes, and another's never reached it. */
        if (!factor_is_swept(factor, batch) && map_find(&sweeping_runs, TUPLE(batch->run->number)))
            continue;
        if (!whole_jobs || batch == dataset->list || !batches_share_trials(batch - 1, batch))
            *ARENA_PUSH(arena, all.list, all.count) = batch;
    }
    /* A kernel is compared on each machine if any has had two, and otherwise between machines. */
    pairer.holds_machine =
        sweeping_runs.count || some_group_has_two_levels(&pairer, all, by_machine);
    /* A fleet that lacks a machine is not a slower fleet. */
    pairer.holds_machine |= dataset->parts && factor.kind != FACTOR_MACHINE;
    /* A fact that has two values at one time is one of targets. */
    pairer.across_targets = (factor.kind == FACTOR_FACT || factor.kind == FACTOR_LABEL_OR_FACT) &&
                            some_group_has_two_levels(&pairer, all, by_period);
    FOR_EACH (batch, all)
        expect_level(&pairer, *batch);
    FOR_EACH (gap, dataset->gaps)
        if (factor.kind < FACTOR_TARGET)
            expect_level(&pairer, &gap->batch);
    groups = group_by(&pairer, all, by_fixed);
    for (size_t i = 0; i < groups.count; i++)
        pair_group(&pairer, group_at(groups, i)->batches, 0, 0);
}
