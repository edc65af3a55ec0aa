#include "controller/exchange/csv/turns.h"

#include <math.h>
#include <string.h>
#include <xxhash.h>

#include "common/map.h"
#include "common/units.h"
#include "controller/exchange/merge.h"

/* The trials of one case on one machine, by their places in the order of running. */
struct series {
    const struct imported_trial *trial;
    size_t first, last;
};

static int by_time(const void *a, const void *b)
{
    const struct imported_trial *first = *(void *const *)a, *second = *(void *const *)b;
    int order = COMPARE(first->time_ms, second->time_ms);

    return order ? order : COMPARE(first, second);
}

/* In the order in which they began. */
static struct map list_series(struct imported_trials trials, struct arena *arena)
{
    void **order = arena_calloc(arena, trials.count, sizeof *order);
    struct map all = {0};
    bool is_dated = true;

    for (size_t i = 0; i < trials.count; i++) {
        order[i] = &trials.list[i];
        is_dated &= !isnan(trials.list[i].time_ms);
    }
    if (is_dated)
        qsort(order, trials.count, sizeof *order, by_time);
    for (size_t i = 0; i < trials.count; i++) {
        const struct imported_trial *trial = order[i];
        struct series *series =
            MAP_ITEM(&all, struct series,
                     TUPLE(trial->machine, decimal((int64_t)trial->case_index).text), arena);

        *series = (struct series){trial, series->trial ? series->first : i, i};
    }
    return all;
}

static uint64_t hash_level(const struct run_case *which, size_t axis)
{
    const char *level = which->levels.list[axis].value;

    return XXH3_64bits_withSeed(level, strlen(level), axis);
}

/*
 * The sum of the hashes of each case's levels. Cases that differ only on one axis, which are called
 * rivals below, have the same sum once that axis's hash is subtracted.
 */
static uint64_t *hash_cases(const struct run *run, struct arena *arena)
{
    uint64_t *hashes = arena_calloc(arena, run->case_count, sizeof *hashes);

    for (size_t i = 0; i < run->case_count; i++)
        for (size_t axis = 0; axis < run->cases[i].levels.count; axis++)
            hashes[i] += hash_level(&run->cases[i], axis);
    return hashes;
}

/* Of the series that follow a rival with several trials, most began only after it had ended. */
static bool ran_in_blocks(const struct run *run, const uint64_t *hashes, struct map all,
                          size_t axis)
{
    struct arena arena = {0};
    struct map latest = {0};
    size_t after = 0, among = 0;

    for (size_t i = 0; i < all.count; i++) {
        const struct series *own = all.items[i];
        size_t which = own->trial->case_index;
        uint64_t held = hashes[which] - hash_level(&run->cases[which], axis);
        struct series *rival =
            MAP_ITEM(&latest, struct series,
                     TUPLE(own->trial->machine, decimal((int64_t)held).text), &arena);

        if (rival->last > rival->first)
            ++*(own->first > rival->last ? &after : &among);
        if (own->last >= rival->last)
            *rival = *own;
    }
    arena_free(&arena);
    return after > among;
}

void turns_check(struct import *import, struct arena *arena)
{
    struct run *run = &import->run;
    struct arena scratch = {0};
    struct map all = list_series(import->trials, &scratch);
    const uint64_t *hashes = hash_cases(run, &scratch);
    struct text axes = {0};

    for (size_t axis = 0; axis < run->cases->levels.count; axis++)
        if (ran_in_blocks(run, hashes, all, axis))
            text_join(&axes, ", ", run->cases->levels.list[axis].name);
    if (axes.length)
        SOURCE_WARN(run, arena,
                    "the levels of %s were not run in turns, so drift can pass for an effect; "
                    "alternate them, or if the rows have only been sorted, give their started_at",
                    text_string(&axes));
    text_free(&axes);
    arena_free(&scratch);
}
