#include "controller/analysis/turns.h"

#include <math.h>
#include <string.h>

/* Of the pairs of one run from each side. Strict turns give at most 0.75. */
#define NEARLY_ALL 0.85
/* Turns narrow an interval only past this, since chance alone gives less. */
#define CLEAR_GAIN 1.5

/* Noise of variance 1, of which `share` is drift. Each run keeps `memory` of the last one's. */
struct model {
    double share, memory;
    double rise;   /* the deviation of a steady slope under that, from the first run to the last */
    double credit; /* before any run is seen */
};

/* A few runs cannot tell these apart, so all count, by how well each fits. */
static const struct model models[] = {
    {0, 0, 0, 3},     {1, 0.4, 0, 1},   {1, 0.7, 0, 1},     {1, 0.9, 0, 1}, {1, 0.99, 0, 2},
    {0.5, 0.8, 0, 1}, {0.8, 0.9, 0, 1}, {0.95, 0.99, 0, 1}, {0, 0, 7, 3},
};

struct turn {
    const struct run *run;
    int64_t period;
    size_t side;
    double value;
};

struct turns {
    struct turn *list;
    size_t count, of_side[2];
};

static int by_time(const void *a, const void *b)
{
    const struct turn *first = a, *second = b;
    int order = strcmp(first->run->started_at, second->run->started_at);

    order = order ? order : COMPARE(first->run->id, second->run->id);
    return order ? order : COMPARE(first->period, second->period);
}

static int by_side_and_time(const void *a, const void *b)
{
    int order = COMPARE(((const struct turn *)a)->side, ((const struct turn *)b)->side);

    return order ? order : by_time(a, b);
}

static void add(struct turns *turns, struct turn turn, struct arena *arena)
{
    *ARENA_PUSH(arena, turns->list, turns->count) = turn;
    turns->of_side[turn.side]++;
}

bool turns_were_not_taken(const struct pair *pair)
{
    const struct side *sides[] = {&pair->baseline, &pair->other};
    struct arena arena = {0};
    struct turns turns = {0};
    double seen = 0, in_order = 0, share;
    bool is_shared = false;

    for (size_t s = 0; pair->on_one_machine && s < 2; s++)
        FOR_EACH (batch, sides[s]->batches)
            if (batch == sides[s]->batches.list || batch[-1]->run != (*batch)->run)
                add(&turns, (struct turn){(*batch)->run, .side = s}, &arena);
    SORT(turns, by_time);
    FOR_EACH (turn, turns) {
        is_shared |= turn > turns.list && turn->run == turn[-1].run;
        seen += !turn->side;
        in_order += turn->side ? seen : 0;
    }
    arena_free(&arena);
    if (is_shared || MIN(turns.of_side[0], turns.of_side[1]) < 2)
        return false;
    share = in_order / (seen * (double)turns.of_side[1]);
    return MAX(share, 1 - share) >= NEARLY_ALL;
}

/* The side's extremes are pulled in, as for its trimmed mean, and its own level is taken out. */
static void add_side(struct turns *turns, const struct samples *side, size_t which,
                     struct arena *arena)
{
    size_t count = side->counts[SAMPLE_RUN], cut = stats_trimmed_from_each_end(count);
    double *sorted = arena_copy(arena, side->values[SAMPLE_RUN], count * sizeof *sorted);

    stats_sort(sorted, count);
    for (const struct run_sample *one = side->runs; one < side->runs + count; one++) {
        double value = MIN(MAX(one->estimate.mean, sorted[cut]), sorted[count - 1 - cut]);

        add(turns, (struct turn){one->run, one->period, which, value - sorted[count / 2]}, arena);
    }
}

static double weight_of(const struct turns *turns, const struct turn *turn)
{
    return (turn->side ? 1 : -1) / (double)turns->of_side[turn->side];
}

static double slope_at(struct model model, const struct turns *turns, const struct turn *turn)
{
    return model.rise * (double)(turn - turns->list) / (double)turns->count;
}

/* What the values are fitted to, and then the values. */
enum series {
    OF_BASELINE,
    OF_OTHER,
    OF_SLOPE,
    OF_VALUES,
    SERIES
};

/*
 * Kalman's filter, over each series. It adds up the products of what it could not foretell of them,
 * and returns the logarithm of the determinant of the runs' correlations.
 */
static double filter(struct model model, const struct turns *turns, double sums[SERIES][SERIES])
{
    double expected[SERIES] = {0}, doubt = model.share, logs = 0;

    FOR_EACH (turn, *turns) {
        double total = doubt + 1 - model.share, gain = doubt / total;
        double news[] = {!turn->side, (double)turn->side, slope_at(model, turns, turn),
                         turn->value};

        for (size_t i = 0; i < SERIES; i++) {
            news[i] -= expected[i];
            expected[i] = model.memory * (expected[i] + gain * news[i]);
            for (size_t k = 0; k <= i; k++)
                sums[i][k] += news[i] * news[k] / total;
        }
        logs += log(total);
        doubt = model.share + model.memory * model.memory * (doubt * (1 - gain) - model.share);
    }
    return logs;
}

/* Gauss's elimination, on the lower triangle. Returns the logarithm of the pivots' product. */
static double eliminate(double sums[SERIES][SERIES])
{
    double logs = 0;

    for (size_t pivot = 0; pivot < OF_VALUES; pivot++) {
        logs += log(sums[pivot][pivot]);
        for (size_t i = pivot + 1; i < SERIES; i++)
            for (size_t k = pivot + 1; k <= i; k++)
                sums[i][k] -= sums[i][pivot] * sums[k][pivot] / sums[pivot][pivot];
    }
    return logs;
}

struct fit {
    double likelihood; /* its logarithm, with the sides' levels and the noise's size left open */
    double variance;   /* of the difference of the sides' means */
};

static struct fit fit_model(struct model model, const struct turns *turns)
{
    double sums[SERIES][SERIES] = {[OF_SLOPE][OF_SLOPE] = 1}, freedom = (double)turns->count - 2;
    double logs = filter(model, turns, sums), spread = 0, carried = 0, lean = 0, noise, slope;

    logs += eliminate(sums);
    noise = sums[OF_VALUES][OF_VALUES] / freedom;
    slope = sums[OF_VALUES][OF_SLOPE] / sums[OF_SLOPE][OF_SLOPE];
    FOR_EACH (turn, *turns) {
        double weight = weight_of(turns, turn);

        spread += weight * (weight + 2 * model.share * carried);
        carried = model.memory * (carried + weight);
        lean += weight * slope_at(model, turns, turn);
    }
    return (struct fit){log(model.credit) - (logs + freedom * log(noise)) / 2,
                        noise * spread +
                            lean * lean * (slope * slope + noise / sums[OF_SLOPE][OF_SLOPE])};
}

/* Two machines drift each in its own way, so nothing cancels, however their runs were ordered. */
struct estimate turns_allow_for(struct estimate difference, const struct samples *sides,
                                bool on_one_machine)
{
    struct fit fits[COUNT_OF(models)];
    struct arena arena = {0};
    struct turns turns = {0};
    double best = -INFINITY, total = 0, factor = 0;

    add_side(&turns, &sides[0], 0, &arena);
    add_side(&turns, &sides[1], 1, &arena);
    SORT(turns, on_one_machine ? by_time : by_side_and_time);
    for (size_t i = 0; i < COUNT_OF(models); i++) {
        fits[i] = fit_model(models[i], &turns);
        best = MAX(best, fits[i].likelihood);
    }
    arena_free(&arena);
    if (!(fits[0].variance > 0)) /* there is no noise */
        return difference;
    for (size_t i = 0; i < COUNT_OF(models); i++) {
        double weight = exp(fits[i].likelihood - best);

        total += weight;
        factor += weight * fits[i].variance / fits[0].variance;
    }
    factor /= total;
    difference.variance *= MAX(factor, MIN(factor * CLEAR_GAIN, 1));
    return difference;
}
