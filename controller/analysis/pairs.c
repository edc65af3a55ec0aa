#include "controller/analysis/pairs.h"

#include <assert.h>
#include <string.h>

#include "controller/plan/options.h"

struct pairer {
    struct pairs *pairs;
    struct factor factor;
    const char *baseline;
    struct arena *arena;
    bool holds_machine, across_targets;
    json_t *levels; /* for each scope, the set of levels that were tried */
};

/* Says which of several heaps a batch belongs in. A batch with NULL is left out. */
typedef const char *sorting_fn(const struct pairer *pairer, const struct batch *batch);

struct heaps {
    struct side *list; /* in the order first met; `level` is what they were sorted by */
    size_t count;
};

static struct heaps sort_by(const struct pairer *pairer, struct side all, sorting_fn *sorting)
{
    json_t *places = json_object();
    struct heaps heaps = {0};

    for (size_t i = 0; i < all.count; i++) {
        const char *key = sorting(pairer, all.batches[i]);
        struct side *heap;

        if (!key)
            continue;
        if (!json_object_get(places, key)) {
            json_object_set_new_nocheck(places, key, json_integer((json_int_t)heaps.count));
            ARENA_PUSH(pairer->arena, heaps.list, heaps.count)->level = key;
        }
        assert(heaps.list);
        heap = &heaps.list[row_integer(places, key)];
        *ARENA_PUSH(pairer->arena, heap->batches, heap->count) = all.batches[i];
    }
    json_decref(places);
    return heaps;
}

static bool is_named(struct factor factor, enum key_kind kind, const char *name)
{
    return factor.kind == kind && !strcmp(factor.name, name);
}

static bool chooses_place(const char *axis)
{
    const char *dot = strrchr(axis, '.');

    return words_find("target directory filename", dot ? dot + 1 : axis) >= 0;
}

static json_t *held_levels(const struct batch *batch, struct factor factor, bool across_targets)
{
    const char *own = factor.kind == KEY_OPTION || factor.kind == KEY_TARGET
                          ? factor_axis_name(factor, batch)
                          : NULL;
    json_t *all = json_object_get(batch->job, "levels"), *levels = json_object();

    if (is_named(factor, KEY_OF_JOB, "variant") || is_named(factor, KEY_OF_JOB, "case_key"))
        return levels;
    for (void *at = json_object_iter(all); at; at = json_object_iter_next(all, at)) {
        const char *axis = json_object_iter_key(at);

        if ((!own || strcmp(axis, own) != 0) && !(across_targets && chooses_place(axis)))
            json_object_set(levels, axis, json_object_iter_value(at));
    }
    return levels;
}

json_t *pairs_held_levels(const struct pair *pair)
{
    return held_levels(pair->other.batches[0], pair->factor, pair->across_targets);
}

/* Takes over the levels. */
static const char *spell_levels(json_t *levels, struct arena *arena)
{
    struct text variant = {0};

    for (void *at = json_object_iter(levels); at; at = json_object_iter_next(levels, at))
        text_printf(&variant, "%s%s=%s", variant.length ? " " : "", json_object_iter_key(at),
                    json_string_value(json_object_iter_value(at)));
    json_decref(levels);
    return text_finish(&variant, arena);
}

const char *pairs_held_variant(const struct pair *pair, struct arena *arena)
{
    return spell_levels(pairs_held_levels(pair), arena);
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

/* What is never compared across. Jobs may be, to learn about an option that they set apart. */
static const char *by_fixed(const struct pairer *pairer, const struct batch *batch)
{
    struct factor factor = pairer->factor;
    bool across_jobs = is_named(factor, KEY_OF_JOB, "job") ||
                       is_named(factor, KEY_OF_RUN, "plan") ||
                       (factor.kind == KEY_OPTION && !factor_is_swept(factor, batch));

    if (!factor_level(factor, batch))
        return NULL;
    return arena_printf(
        pairer->arena, "%s\n%s\n%s", across_jobs ? "" : row_text(batch->job, "job"),
        spell_levels(held_levels(batch, factor, pairer->across_targets), pairer->arena),
        pairer->holds_machine ? batch->machine : "");
}

static const char *by_job(const struct pairer *pairer, const struct batch *batch)
{
    (void)pairer;
    return row_text(batch->job, "job");
}

static const char *by_direction(const struct pairer *pairer, const struct batch *batch)
{
    (void)pairer;
    return batch->direction;
}

/* The machines of a level, such as an arch, each have their own names for targets. */
static const char *by_target(const struct pairer *pairer, const struct batch *batch)
{
    bool comparable = pairer->holds_machine || pairer->factor.kind == KEY_MACHINE;

    return comparable && !pairer->across_targets && batch->target ? batch->target : "";
}

/* The work, but for the factor. A swept level may imply other options, so that goes by the plan. */
static const char *by_work(const struct pairer *pairer, const struct batch *batch)
{
    json_t *written = json_object_get(batch->job, "options");
    struct text work = {0};

    if (factor_is_swept(pairer->factor, batch) || is_named(pairer->factor, KEY_OF_JOB, "variant"))
        return row_text(batch->run, "plan_key");
    if (pairer->factor.kind != KEY_OPTION)
        return row_text(batch->job, "case_key");
    for (void *at = json_object_iter(written); at; at = json_object_iter_next(written, at)) {
        const char *name = json_object_iter_key(at);
        const struct option *option = option_find(name);

        if (strcmp(name, pairer->factor.name) != 0 && !(option && option->traits & NOT_WORK))
            text_printf(&work, "%s=%s\n", name, json_string_value(json_object_iter_value(at)));
    }
    return text_finish(&work, pairer->arena);
}

/* Levels may differ in these, but one level is never pooled across them. */
static sorting_fn *const never_pooled[] = {by_job, by_direction, by_target, by_work};

static bool would_pool(const struct pairer *pairer, struct heaps levels, sorting_fn *sorting)
{
    for (const struct side *level = levels.list; level < levels.list + levels.count; level++)
        for (size_t i = 1; i < level->count; i++)
            if (strcmp(sorting(pairer, level->batches[0]), sorting(pairer, level->batches[i])) != 0)
                return true;
    return false;
}

/* Each machine has kernels of its own, but should have every run, label and option. */
static const char *scope_of(const struct pairer *pairer, const struct batch *batch)
{
    return pairer->holds_machine && pairer->factor.kind == KEY_FACT ? batch->machine : "";
}

static void expect_level(const struct pairer *pairer, const struct batch *batch)
{
    const char *level = factor_level(pairer->factor, batch), *scope = scope_of(pairer, batch);

    if (!json_object_get(pairer->levels, scope))
        json_object_set_new(pairer->levels, scope, json_object());
    if (level)
        json_object_set_new(json_object_get(pairer->levels, scope), level, json_true());
}

static bool can_change_directions(struct factor factor)
{
    return factor.kind == KEY_OPTION || is_named(factor, KEY_OF_JOB, "variant");
}

/* `excused` levels are absent by the plan's own choice, as writes are from rw=read. */
static void pair_levels(const struct pairer *pairer, struct heaps levels, size_t excused)
{
    struct pairs *pairs = pairer->pairs;
    const struct batch *first = levels.list->batches[0];
    size_t expected = json_object_size(json_object_get(pairer->levels, scope_of(pairer, first)));
    size_t base = 0;

    if (!pairs->unmatched && levels.count + excused < expected)
        pairs->unmatched = first;
    while (pairer->baseline && base < levels.count &&
           strcmp(levels.list[base].level, pairer->baseline) != 0)
        base++;
    for (size_t i = 0; base < levels.count && i < levels.count; i++)
        if (i != base)
            *ARENA_PUSH(pairer->arena, pairs->list, pairs->count) =
                (struct pair){pairer->factor, levels.list[base], levels.list[i],
                              pairer->holds_machine, pairer->across_targets};
}

static void pair_group(const struct pairer *pairer, struct side group, size_t rule, size_t excused)
{
    struct heaps levels = sort_by(pairer, group, by_level), parts;

    if (!levels.count)
        return;
    while (rule < COUNT_OF(never_pooled) && !would_pool(pairer, levels, never_pooled[rule]))
        rule++;
    if (rule == COUNT_OF(never_pooled)) {
        pair_levels(pairer, levels, excused);
        return;
    }
    parts = sort_by(pairer, group, never_pooled[rule]);
    for (size_t i = 0; i < parts.count; i++) {
        if (never_pooled[rule] == by_direction && can_change_directions(pairer->factor))
            excused = levels.count - sort_by(pairer, parts.list[i], by_level).count;
        pair_group(pairer, parts.list[i], rule + 1, excused);
    }
}

/* A kernel, say, is compared on each machine if any has had two, and otherwise between machines. */
static bool some_machine_has_two_levels(const struct pairer *pairer, struct side all)
{
    struct heaps machines = sort_by(pairer, all, by_machine);

    for (size_t i = 0; i < machines.count; i++)
        if (sort_by(pairer, machines.list[i], by_level).count > 1)
            return true;
    return false;
}

static const char *by_period(const struct pairer *pairer, const struct batch *batch)
{
    return arena_printf(pairer->arena, "%lld", (long long)batch->period);
}

/* A fact that has two values at one time is one of targets, so it is those that are compared. */
static bool differs_between_targets(const struct pairer *pairer, struct side all)
{
    struct heaps periods = {0};

    if (pairer->factor.kind == KEY_FACT || pairer->factor.kind == KEY_LABEL_OR_FACT)
        periods = sort_by(pairer, all, by_period);
    for (size_t i = 0; i < periods.count; i++)
        if (sort_by(pairer, periods.list[i], by_level).count > 1)
            return true;
    return false;
}

/* The batches of one job on one machine lie together. */
static bool is_first_direction(const struct dataset *dataset, const struct batch *batch)
{
    const struct batch *first = batch;

    while (first > dataset->batches && first[-1].job == batch->job &&
           first[-1].run_id == batch->run_id && !strcmp(first[-1].machine, batch->machine))
        first--;
    return !strcmp(first->direction, batch->direction);
}

void pairs_add(struct pairs *pairs, const struct dataset *dataset, struct factor factor,
               const char *baseline, bool whole_jobs, struct arena *arena)
{
    struct pairer pairer = {pairs, factor, baseline, arena, false, false, json_object()};
    struct side all = {0};
    struct heaps groups;

    for (size_t i = 0; i < dataset->count; i++) {
        if (!whole_jobs || is_first_direction(dataset, &dataset->batches[i]))
            *ARENA_PUSH(arena, all.batches, all.count) = &dataset->batches[i];
        pairer.holds_machine |= factor_is_swept(factor, &dataset->batches[i]);
    }
    pairer.holds_machine |= some_machine_has_two_levels(&pairer, all);
    pairer.across_targets = differs_between_targets(&pairer, all);
    for (size_t i = 0; i < dataset->count; i++)
        expect_level(&pairer, &dataset->batches[i]);
    for (size_t i = 0; i < dataset->gap_count; i++)
        expect_level(&pairer, &dataset->gaps[i].batch);
    groups = sort_by(&pairer, all, by_fixed);
    for (size_t i = 0; i < groups.count; i++)
        pair_group(&pairer, groups.list[i], 0, 0);
    json_decref(pairer.levels);
}
