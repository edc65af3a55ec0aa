/* Seeded simulations of the code behind compare. Each prints the rate that it found. */
#include "tests/unit/unit.h"

#include <stdio.h>

#include "controller/analysis/pairs.h"
#include "controller/analysis/stats.h"
#include "controller/analysis/verdicts.h"
#include "tests/unit/simulation.h"

#define TABLES 10000

struct world {
    size_t rows, runs, trials; /* runs and trials are of each level */
    double noise, drift;       /* deviations of a trial and of a run */
    double outliers;           /* the part of trials that lose 10% to 50% */
    double first_ratio;        /* the truth in the first row; in the others it is 1 */
    bool shared_runs;          /* each run has both levels, as with a sweep */
    double stalls;             /* if not 0, the metric is stalls: this many a trial, in bursts */
};

/* Parts of the tables simulated. */
struct rates {
    double false_alarms, first_worse, first_covered, gates_passed;
};

static double poisson(struct prng *prng, double mean)
{
    double count = 0;

    while ((mean += log1p(-prng_unit(prng))) > 0)
        count++;
    return count;
}

static void draw(const struct world *world, struct dataset *dataset, struct prng *prng)
{
    double drift = 0;

    for (size_t i = 0; i < dataset->count; i++) {
        bool is_level = i % 2, is_first = i < 2 * world->runs;
        double truth = is_level && is_first ? world->first_ratio : 1;

        if (!is_level || !world->shared_runs)
            drift = world->drift * normal(prng);
        for (size_t t = 0; t < world->trials; t++) {
            double *value = &dataset->list[i].values[t];

            *value = 1000 * truth * exp(drift + world->noise * normal(prng));
            if (prng_unit(prng) < world->outliers)
                *value *= 0.5 + 0.4 * prng_unit(prng);
            if (world->stalls > 0)
                *value = poisson(prng, -world->stalls * truth * log1p(-prng_unit(prng)));
        }
    }
}

/* Each row is a job, and the levels are those of a label. */
static void build(const struct world *world, struct dataset *dataset)
{
    static const struct run_case only_case = {.key = "", .variant = ""};
    static const struct facts none;
    struct arena *arena = &dataset->arena;

    for (size_t i = 0; i < 2 * world->rows * world->runs; i++) {
        size_t number = i % (2 * world->runs);
        struct run *run = ARENA_NEW(arena, struct run);
        struct job *job = ARENA_NEW(arena, struct job);

        run->id = (int64_t)(world->shared_runs ? number / 2 : number);
        run->started_at = "";
        properties_set(&run->labels, "build", i % 2 ? "new" : "old", arena);
        job->name = arena_printf(arena, "%zu", i / (2 * world->runs));
        *ARENA_PUSH(arena, dataset->list, dataset->count) = (struct batch){
            run,
            &only_case,
            job,
            .machine = "m",
            .facts = &none,
            .operation = &operations[DIR_READ],
            .trials = arena_calloc(arena, world->trials, sizeof(struct trial)),
            .count = world->trials,
            .values = arena_calloc(arena, world->trials, sizeof(double)),
        };
    }
}

static void tally(const struct world *world, const struct comparison *verdicts, struct rates *rates)
{
    const struct contrast *first = verdicts->list;
    bool alarm = false, passes = true;

    assert_int_equal(verdicts->count, world->rows);
    for (size_t i = 0; i < verdicts->count; i++) {
        alarm |= verdicts->list[i].verdict >= VERDICT_BETTER;
        passes &= verdict_clears(&verdicts->list[i], MARGIN);
    }
    rates->false_alarms += alarm;
    rates->gates_passed += passes;
    rates->first_worse += first->verdict == VERDICT_WORSE;
    rates->first_covered += first->low <= world->first_ratio && world->first_ratio <= first->high;
}

static struct rates simulate(struct world world, double tables)
{
    struct dataset dataset = {0};
    struct prng prng = {2009};
    struct rates rates = {0};
    struct pairs pairs = {0};

    tables = effort(tables);
    dataset_column(&dataset, metrics[world.stalls > 0 ? METRIC_STALL_COUNT : METRIC_IOPS]);
    build(&world, &dataset);
    pairs_add(&pairs, &dataset, (struct factor){FACTOR_LABEL, .name = "build"}, NULL, false,
              &dataset.arena);
    for (int table = 0; table < tables; table++) {
        struct arena arena = {0};
        struct comparison verdicts;

        draw(&world, &dataset, &prng);
        verdicts = verdicts_make(&dataset, 1, &pairs, MARGIN, (struct drift){NAN, NULL}, &arena);
        tally(&world, &verdicts, &rates);
        arena_free(&arena);
    }
    arena_free(&dataset.arena);
    rates = (struct rates){rates.false_alarms / tables, rates.first_worse / tables,
                           rates.first_covered / tables, rates.gates_passed / tables};
    printf("rows %2zu runs %zu trials %2zu noise %.2f drift %.2f outliers %.1f stalls %g truth %g: "
           "any verdict %.3f, worse %.3f, covered %.3f, gate %.3f\n",
           world.rows, world.runs, world.trials, world.noise, world.drift, world.outliers,
           world.stalls, world.first_ratio, rates.false_alarms, rates.first_worse,
           rates.first_covered, rates.gates_passed);
    return rates;
}

/* The noise is wide, so that the margin does not do the test's work for it. */
TEST(with_no_true_difference_few_tables_hold_a_verdict_and_intervals_cover_it)
{
    static const struct world worlds[] = {
        {1, 1, 8, 0.15, 0, 0, 1, true, 0},      {1, 1, 10, 0.1, 0, 0.1, 1, true, 0},
        {20, 1, 8, 0.1, 0, 0, 1, true, 0},      {1, 6, 8, 0.03, 0.1, 0, 1, false, 0},
        {1, 4, 8, 0.05, 0.1, 0.1, 1, false, 0}, {1, 4, 8, 0.1, 0.3, 0, 1, true, 0},
        {1, 1, 5, 0.15, 0, 0, 1, true, 0},      {1, 5, 8, 0.03, 0.1, 0, 1, false, 0},
    };

    for (size_t i = 0; i < COUNT_OF(worlds); i++) {
        struct rates rates = simulate(worlds[i], TABLES);

        assert_true(rates.false_alarms <= 0.06);
        assert_near(rates.first_covered, 0.95, 0.02);
    }
}

TEST(a_loss_of_a_tenth_in_one_row_of_twenty_is_found)
{
    struct rates clean = simulate((struct world){20, 1, 10, 0.03, 0, 0, 0.9, true, 0}, 1000);
    struct rates wild = simulate((struct world){20, 1, 10, 0.03, 0, 0.1, 0.9, true, 0}, 1000);

    assert_true(clean.first_worse >= 0.95 && wild.first_worse >= 0.7);
    assert_near(clean.first_covered, 0.95, 0.02);
}

TEST(a_gate_of_twelve_rows_needs_about_twenty_rounds_to_pass_unchanged_code)
{
    assert_true(simulate((struct world){12, 1, 8, 0.03, 0, 0, 1, true, 0}, 1000).gates_passed <
                0.5);
    assert_true(simulate((struct world){12, 1, 20, 0.03, 0, 0, 1, true, 0}, 1000).gates_passed >
                0.95);
    assert_true(simulate((struct world){12, 8, 8, 0.03, 0.01, 0, 1, false, 0}, 500).gates_passed >
                0.9);
}

TEST(stalls_that_come_in_bursts_raise_few_false_alarms_and_a_real_rise_is_found)
{
    static const double means[] = {0.2, 0.8, 3.2};

    for (size_t i = 0; i < COUNT_OF(means); i++)
        assert_true(
            simulate((struct world){1, 1, 8, 0, 0, 0, 1, true, means[i]}, 3000).false_alarms <=
            0.06);
    assert_true(simulate((struct world){1, 1, 12, 0, 0, 0, 20, true, 0.3}, 1000).first_worse > 0.7);
}

TEST(a_period_survives_a_missed_beat_and_a_stray_one)
{
    assert_near(stats_period((double[]){1, 3.1, 5, 7.05, 9}, 5), 2, 0.01);
    assert_near(stats_period((double[]){1, 3, 3.7, 5, 9, 11, 13}, 7), 2, 0.01);
    assert_near(stats_period((double[]){1, 1.4, 5, 6.5, 15}, 5), 0, 0);
    assert_near(stats_period((double[]){1, 3}, 2), 0, 0);
}

RUN_TESTS(
    cmocka_unit_test(with_no_true_difference_few_tables_hold_a_verdict_and_intervals_cover_it),
    cmocka_unit_test(a_loss_of_a_tenth_in_one_row_of_twenty_is_found),
    cmocka_unit_test(a_gate_of_twelve_rows_needs_about_twenty_rounds_to_pass_unchanged_code),
    cmocka_unit_test(stalls_that_come_in_bursts_raise_few_false_alarms_and_a_real_rise_is_found),
    cmocka_unit_test(a_period_survives_a_missed_beat_and_a_stray_one))
