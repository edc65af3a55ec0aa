/* Effects between runs or machines, and of metrics with zeros: many pairs are made into one. */
#include "controller/analysis/family.h"

#include <math.h>

#include "common/units.h"
#include "controller/analysis/stats.h"

/* A run of a side, or a period of one; or, where machines are compared, a machine's period. */
struct unit {
    struct batch batch;
    struct map rounds;
};

/* How far its cases lie from their own means, and what they weigh. Some may be missing. */
struct round_sum {
    struct trial trial;
    double deviation, weight;
};

struct pool {
    const struct family *family;
    struct map units;
    double mean, weight;
    struct arena *arena;
};

static double value_of(const struct family *family, const struct batch *batch, size_t trial)
{
    double value = batch_value(family->dataset, batch, trial, family->column);

    return family->has_zeros ? value : log(value);
}

static double mean_of(const struct family *family, struct batches side)
{
    double sum = 0, count = 0;

    FOR_EACH (batch, side) {
        for (size_t t = 0; t < (*batch)->count; t++) {
            double value = value_of(family, *batch, t);

            sum += isnan(value) ? 0 : value;
            count += !isnan(value);
        }
    }
    return sum / count;
}

static void add_side(struct pool *pool, struct batches side, double weight, bool on_one_machine)
{
    double mean = mean_of(pool->family, side);
    int64_t period = 0; /* in its run */

    pool->mean += weight * mean;
    pool->weight += fabs(weight);
    FOR_EACH (at, side) {
        const struct batch *batch = *at;
        struct unit *unit;

        period = at > side.list && at[-1]->run == batch->run ? period + 1 : 0;
        unit = MAP_ITEM(
            &pool->units, struct unit,
            TUPLE(batch->run->number, decimal(on_one_machine ? period : batch->period.id).text),
            pool->arena);
        unit->batch = unit->batch.run ? unit->batch : *batch;
        for (size_t t = 0; t < batch->count; t++) {
            double value = value_of(pool->family, batch, t);
            struct round_sum *sum =
                isnan(value) ? NULL
                             : MAP_ITEM(&unit->rounds, struct round_sum,
                                        TUPLE(decimal(batch->trials[t].round).text), pool->arena);

            if (sum)
                *sum =
                    (struct round_sum){batch->trials[t], sum->deviation + weight * (value - mean),
                                       sum->weight + fabs(weight)};
        }
    }
}

/* Where every pair is on one machine, the machines of a run stand as one. */
static struct batches batches_of(const struct pool *pool, const char *machine)
{
    struct batches batches = {0};

    for (size_t u = 0; u < pool->units.count; u++) {
        struct unit *unit = pool->units.items[u];
        struct batch *batch = &unit->batch;

        batch->machine = machine ? machine : batch->machine;
        batch->count = unit->rounds.count;
        batch->trials = arena_calloc(pool->arena, batch->count, sizeof *batch->trials);
        batch->values = arena_calloc(pool->arena, batch->count, sizeof *batch->values);
        for (size_t t = 0; t < batch->count; t++) {
            const struct round_sum *sum = unit->rounds.items[t];
            double value = pool->mean + sum->deviation * pool->weight / sum->weight;

            batch->trials[t] = sum->trial;
            /* Rounding must not make a zero into a small count. */
            batch->values[t] = !pool->family->has_zeros    ? exp(value)
                               : value > pool->mean * 1e-9 ? value
                                                           : 0;
        }
        *ARENA_PUSH(pool->arena, batches.list, batches.count) = batch;
    }
    return batches;
}

/* With one run a side, only the cases' histories know the drift, and all of it may be shared. */
static void borrow_history(struct contrast *contrast, struct terms terms)
{
    struct estimate spread = {contrast->difference.mean, 0, INFINITY};

    FOR_EACH (term, terms) {
        const struct contrast *row = term->kin->row;

        if (!row || row->basis != BASIS_HISTORY)
            return;
        spread.variance =
            pow(sqrt(spread.variance) + fabs(term->weight) * sqrt(row->difference.variance), 2);
        spread.freedom = MIN(spread.freedom, row->difference.freedom);
    }
    contrast->basis = BASIS_HISTORY;
    contrast->difference = spread;
    contrast->p_value = stats_p_value(spread);
}

struct contrast pooled_contrast(const struct family *family, struct terms terms, double drift)
{
    struct dataset dataset = {.metrics = &family->dataset->metrics[family->column],
                              .metric_count = 1};
    const struct pair *first = terms.list->kin->pair;
    struct pair pair = *first;
    struct side *sides[] = {&pair.baseline, &pair.other};
    double scale = family->has_zeros ? (double)terms.count : 1; /* events add up, and stay whole */
    struct contrast contrast;

    for (size_t s = 0; s < COUNT_OF(sides); s++) {
        struct pool pool = {family, .arena = &dataset.arena};

        FOR_EACH (term, terms)
            add_side(&pool, s ? term->kin->pair->other.batches : term->kin->pair->baseline.batches,
                     term->weight * scale, pair.on_one_machine);
        sides[s]->batches =
            batches_of(&pool, pair.on_one_machine ? pair.other.machines.list[0] : NULL);
    }
    contrast = contrast_make(&dataset, &pair, 0, (struct drift){drift, NULL});
    contrast.pair = first;
    if (contrast.basis == BASIS_ONE_RUN)
        borrow_history(&contrast, terms);
    arena_free(&dataset.arena);
    return contrast;
}
