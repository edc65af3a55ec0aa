#include "controller/analysis/dependences.h"

#include <string.h>
#include <xxhash.h>

#define ARCH "arch"
#define FEW_MACHINES 8 /* among more, the mean of all is as good as that of the others */

struct group {
    const char *level;
    struct terms terms;
};

struct prober {
    const struct family *family;
    struct map *probes;
    struct arena *arena;
};

const char *split_level(const struct split *split, const struct pair *pair)
{
    const struct batch *batch = pair->other.batches.list[0];

    if (split->kind == SPLIT_BY_FACTOR)
        return properties_get(pair->held, split->name);
    if (!pair->on_one_machine)
        return NULL;
    return split->kind == SPLIT_BY_ARCH ? facts_get(batch->facts, ARCH) : batch->machine;
}

static struct map group_by(const struct split *split, struct terms terms, struct arena *arena)
{
    struct map groups = {0};

    FOR_EACH (term, terms) {
        const char *level = split_level(split, term->kin->pair);
        struct group *group = MAP_ITEM(&groups, struct group, TUPLE(level), arena);

        group->level = level;
        *ARENA_PUSH(arena, group->terms.list, group->terms.count) = *term;
    }
    return groups;
}

static int in_family_order(const void *a, const void *b)
{
    return COMPARE(((const struct term *)a)->kin, ((const struct term *)b)->kin);
}

static struct terms subtract(struct terms own, struct terms other, struct arena *arena)
{
    struct terms both = {arena_calloc(arena, own.count + other.count, sizeof *own.list),
                         own.count + other.count};

    memcpy(both.list, terms_weigh(own, 1).list, own.count * sizeof *own.list);
    memcpy(both.list + own.count, terms_weigh(other, -1).list, other.count * sizeof *own.list);
    SORT(both, in_family_order);
    return both;
}

/* Its key is the same from either factor's side. */
static struct probe *add_probe(const struct prober *prober, struct split *split, const char *level,
                               const char *against)
{
    const struct pair *pair = prober->family->list->pair;
    const struct batch *batch = pair->other.batches.list[0];
    const struct metric *metric = &prober->family->dataset->metrics[prober->family->column];
    const char *own = arena_printf(prober->arena, "%s\n%s\n%s", pair->factor.name,
                                   pair->baseline.level, pair->other.level);
    const char *other =
        arena_printf(prober->arena, "%s\n%s\n%s", split->name, against ? against : "", level);
    bool in_order = strcmp(own, other) < 0;
    struct probe *probe = MAP_ITEM(prober->probes, struct probe,
                                   TUPLE(metric->name, batch->job->name, batch->operation->name,
                                         pair->baseline.batches.list[0]->operation->name,
                                         in_order ? own : other, in_order ? other : own),
                                   prober->arena);

    if (!probe->query.family)
        *probe = (struct probe){{prober->family, .kind = QUERY_DEPENDENCE, .arena = prober->arena},
                                {pair, metric, {split->name, .value = level}, .against = against},
                                .part = 1};
    return *ARENA_PUSH(prober->arena, split->list, split->count) = probe;
}

/* The same for pairs that differ only in the factor. */
static int64_t all_but(const char *factor, const struct kin *kin)
{
    uint64_t digest = kin->machine;

    FOR_EACH (level, kin->pair->held)
        if (strcmp(level->name, factor) != 0)
            digest = XXH3_64bits_withSeed(level->value, strlen(level->value), digest);
    return (int64_t)digest;
}

/* Those that have their like among the others, so that no third factor passes for this one. */
static struct terms matched(struct terms terms, struct terms others, const char *factor,
                            struct arena *arena)
{
    struct ids likes = {xcalloc(others.count, sizeof(int64_t)), 0};
    struct terms kept = {0};

    FOR_EACH (term, others)
        likes.list[likes.count++] = all_but(factor, term->kin);
    likes = ids_sort(likes);
    FOR_EACH (term, terms)
        if (ids_have(likes, all_but(factor, term->kin)))
            *ARENA_PUSH(arena, kept.list, kept.count) = *term;
    free(likes.list);
    return kept;
}

static void probe_factor(const struct prober *prober, struct split *split, struct terms all)
{
    struct map groups = group_by(split, all, prober->arena);
    const struct group *first = groups.count ? groups.items[0] : NULL;

    for (size_t i = 1; first && first->level && i < groups.count; i++) {
        const struct group *group = groups.items[i];
        struct terms own = matched(group->terms, first->terms, split->name, prober->arena);
        struct probe *probe =
            group->level && own.count ? add_probe(prober, split, group->level, first->level) : NULL;

        if (probe && !probe->query.terms.count)
            probe->query.terms = subtract(
                own, matched(first->terms, own, split->name, prober->arena), prober->arena);
    }
}

/* Likewise the pairs that every machine has; or if there are none, all. */
static struct terms on_every_machine(const struct family *family, struct terms all,
                                     struct arena *arena)
{
    size_t *counts = arena_calloc(arena, family->held_count, sizeof *counts), machines = 0;
    struct terms kept = {0};

    FOR_EACH (term, all) {
        counts[term->kin->held]++;
        machines += term == all.list || term[-1].kin->machine != term->kin->machine;
    }
    FOR_EACH (term, all)
        if (counts[term->kin->held] >= machines)
            *ARENA_PUSH(arena, kept.list, kept.count) = *term;
    return kept.count ? kept : all;
}

/* Each machine or architecture against the others. Of two, that is one question. */
static void probe_each(const struct prober *prober, struct split *split, struct terms all)
{
    struct map groups = group_by(split, all, prober->arena);
    struct query *whole =
        groups.count > FEW_MACHINES ? ARENA_NEW(prober->arena, struct query) : NULL;

    split->levels += groups.count;
    if (whole)
        *whole = (struct query){prober->family, terms_weigh(all, 1), .arena = prober->arena};
    for (size_t i = groups.count <= 2; i < groups.count; i++) {
        const struct group *group = groups.items[i], *first = groups.items[0];
        struct probe *probe = add_probe(prober, split, group->level ? group->level : "",
                                        groups.count == 2 ? first->level : NULL);
        struct terms others = {0};

        for (size_t t = 0; !whole && t < all.count; t++)
            if (!text_equal(split_level(split, all.list[t].kin->pair), group->level))
                *ARENA_PUSH(prober->arena, others.list, others.count) = all.list[t];
        probe->query.less = whole;
        probe->query.terms =
            whole ? terms_weigh(group->terms, 1) : subtract(group->terms, others, prober->arena);
    }
}

static void keep(struct splits *splits, struct split split, struct arena *arena)
{
    FOR_EACH (probe, split)
        (*probe)->part = split.kind == SPLIT_BY_FACTOR ? 1 : 1 / (double)split.count;
    if (split.count)
        *ARENA_PUSH(arena, splits->list, splits->count) = split;
}

/* Where an architecture has several machines, each of those is set against its own kind. */
static void probe_machines(const struct prober *prober, struct splits *splits, struct terms all)
{
    struct split arch = {SPLIT_BY_ARCH, .name = ARCH};
    struct split machine = {SPLIT_BY_MACHINE, .name = factor_names[FACTOR_MACHINE]};
    struct map kinds = group_by(&arch, all, prober->arena);
    bool has_kinds = kinds.count > 1 && kinds.count < group_by(&machine, all, prober->arena).count;

    probe_each(prober, has_kinds ? &arch : &machine, all);
    for (size_t i = 0; has_kinds && i < kinds.count; i++)
        probe_each(prober, &machine, ((struct group *)kinds.items[i])->terms);
    keep(splits, arch, prober->arena);
    keep(splits, machine, prober->arena);
}

struct splits splits_make(const struct family *family, struct map *probes, struct arena *arena)
{
    struct prober prober = {family, probes, arena};
    struct splits splits = {0};
    struct terms all = {0};

    if (family->has_zeros || !family->list || !family->count)
        return splits;
    FOR_EACH (kin, *family)
        ARENA_PUSH(arena, all.list, all.count)->kin = kin;
    FOR_EACH (level, family->list->pair->held) {
        struct split split = {SPLIT_BY_FACTOR, .name = level->name};

        probe_factor(&prober, &split, all);
        keep(&splits, split, arena);
    }
    probe_machines(&prober, &splits, on_every_machine(family, all, arena));
    return splits;
}
