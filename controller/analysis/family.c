#include "controller/analysis/family.h"

#include <math.h>

#include "controller/analysis/samples.h"

struct gathering {
    struct family family;
    struct map machines, helds, seen;
};

size_t family_count_trials(const struct family *family, struct batches side)
{
    size_t count = 0;

    FOR_EACH (batch, side)
        for (size_t t = 0; t < (*batch)->count; t++)
            count += isnan(batch_value(family->dataset, *batch, t, family->column)) ? 0 : 1;
    return count;
}

/* Keys are numbered as they are met. */
static size_t number_of(struct map *numbers, const char *key, struct arena *arena)
{
    size_t *number = MAP_ITEM(numbers, size_t, TUPLE(key), arena);

    *number = *number ? *number : numbers->count;
    return *number - 1;
}

/* What belongs to a whole job is taken once, under the first of its operations. */
static void add_pair(struct map *all, const struct family *like, struct kin kin, bool each_alone,
                     struct arena *arena)
{
    const struct pair *pair = kin.pair;
    const struct batch *base = pair->baseline.batches.list[0], *other = pair->other.batches.list[0];
    bool of_job = like->dataset->metrics[like->column].of_job;
    const char *held = properties_spell(pair->held, arena),
               *machine = pair->on_one_machine ? other->machine : "";
    struct gathering *own =
        MAP_ITEM(all, struct gathering,
                 TUPLE(pair->factor.name, pair->baseline.level, pair->other.level, base->job->name,
                       other->job->name, of_job ? "" : base->operation->name,
                       of_job ? "" : other->operation->name, each_alone ? held : "",
                       each_alone ? machine : "", each_alone ? other->target : ""),
                 arena);
    struct family *family = &own->family;

    if (of_job &&
        !map_add(&own->seen, TUPLE(held, machine, other->target, other->run_case->key), arena))
        return;
    *family = family->count ? *family : *like;
    kin.machine = number_of(&own->machines, machine, arena);
    kin.held = number_of(&own->helds, held, arena);
    *ARENA_PUSH(arena, family->list, family->count) = kin;
    family->held_count = own->helds.count;
    family->has_zeros |=
        !samples_are_positive(like->dataset, pair->baseline.batches, like->column) ||
        !samples_are_positive(like->dataset, pair->other.batches, like->column);
}

static int by_machine(const void *a, const void *b)
{
    const struct kin *first = a, *second = b;
    int order = COMPARE(first->machine, second->machine);

    return order ? order : COMPARE(first->pair, second->pair);
}

void families_add(struct families *families, const struct dataset *dataset, size_t column,
                  const struct pairs *pairs, const struct comparison *rows, bool each_alone,
                  struct arena *arena)
{
    const struct contrast **row_of = arena_calloc(arena, pairs->count, sizeof *row_of);
    struct family like = {dataset, .column = column};
    struct map all = {0};

    FOR_EACH (row, *rows)
        if (row->metric == &dataset->metrics[column])
            row_of[row->pair - pairs->list] = row;
    FOR_EACH (pair, *pairs)
        if (family_count_trials(&like, pair->baseline.batches) &&
            family_count_trials(&like, pair->other.batches))
            add_pair(&all, &like, (struct kin){pair, .row = row_of[pair - pairs->list]}, each_alone,
                     arena);
    for (size_t i = 0; i < all.count; i++) {
        struct family *family = &((struct gathering *)all.items[i])->family;

        SORT(*family, by_machine);
        blocks_find(family, arena);
        *ARENA_PUSH(arena, families->list, families->count) = *family;
    }
}
