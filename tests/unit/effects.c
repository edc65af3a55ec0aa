/*
 * Seeded simulations of effects, of runs that stop themselves, and of gates. Each prints what it
 * found. SIMULATIONS=4 runs four times as many, as for the figures of docs/statistics.md.
 */
#include "tests/unit/unit.h"

#include <stdio.h>

#include "tests/unit/experiment.h"

/* Parts of the experiments, but for the last. */
struct rates {
    double any, worse, found, covered, split, passed, quick, trials;
};

/* `found` is for the first factor being worse, in its main effect or in any that stands for it. */
static void tally(const struct experiment *own, const struct effects *effects, struct rates *rates)
{
    bool any = effects->dependences.count, worse = false, found = false, covered = true;
    double truth = own->world.where == 1 && !own->world.first_affected ? 1 - own->world.loss : 1;

    FOR_EACH (effect, *effects) {
        struct answer answer = effect->answer;

        any |= verdict_is_difference(answer.verdict);
        worse |= answer.verdict == VERDICT_WORSE;
        found |= answer.verdict == VERDICT_WORSE && effect->pair->factor.name[0] == 'a';
        if (effect == effects->list)
            covered = answer.limits.low <= truth && truth <= answer.limits.high;
        /* No interval may seem to contradict its verdict. */
        if (verdict_is_difference(answer.verdict))
            assert_true(answer.limits.low > 1 || answer.limits.high < 1);
        else if (answer.verdict == VERDICT_SAME)
            assert_true(answer.limits.low >= 1 - MARGIN &&
                        (effects->is_gate || answer.limits.high <= 1 + MARGIN));
        else
            assert_false(answer.limits.low > 1 + MARGIN || answer.limits.high < 1 - MARGIN);
    }
    rates->any += any;
    rates->worse += worse;
    rates->found += found;
    rates->covered += covered;
    rates->split += effects->dependences.count > 0;
    rates->passed += !worse && !effects->open;
    rates->quick += !worse && !effects->open && own->trials <= 1200;
    rates->trials += (double)own->trials;
}

/* An emulator or a sanitizer runs enough to find faults of its kind, and too few to pin a rate
 * down. */
static bool is_slowed(void)
{
#ifdef __SANITIZE_ADDRESS__
    return true;
#else
    return getenv("EMULATED");
#endif
}

static struct rates simulate(const char *name, struct world world, double count)
{
    static struct experiment own;
    const char *times = getenv("SIMULATIONS");
    struct rates sum = {0};

    count = ceil(count * (times ? strtod(times, NULL) : is_slowed() ? 0.03 : 1));
    experiment_begin(&own, world);
    for (int i = 0; i < count; i++)
        tally(&own, experiment_run(&own), &sum);
    experiment_end(&own);
    sum = (struct rates){sum.any / count,     sum.worse / count, sum.found / count,
                         sum.covered / count, sum.split / count, sum.passed / count,
                         sum.quick / count,   sum.trials / count};
    printf("%-22s %5.0f of %-3s any %.3f worse %.3f found %.3f covered %.3f split %.3f passed %.3f "
           "quick %.3f "
           "trials %.0f\n",
           name, count, world.levels, sum.any, sum.worse, sum.found, sum.covered, sum.split,
           sum.passed, sum.quick, sum.trials);
    return sum;
}

#define assert_at_most(rate, bound) assert_true((rate) <= (bound) + (is_slowed() ? 0.4 : 0))
#define assert_at_least(rate, bound) assert_at_most(bound, rate)

/* The noise is wide, so that the margin does not do the test's work for it. */
static const struct {
    const char *name;
    struct world world;
} placebos[] = {
    {"normal", {"222", .noise = 0.15}},
    {"outliers", {"222", .noise = 0.1, .outliers = 0.1}},
    {"unequal noise", {"222", .noise = 0.07, .noisier = 4}},
    {"drift", {"222", .noise = 0.1, .drift = 0.05}},
    {"missing", {"222", .noise = 0.15, .missing = 0.1}},
    {"recorded 1", {"222", .noise = 0.15, .series = 1}},
    {"recorded 2", {"222", .noise = 0.15, .series = 2}},
    {"recorded 3", {"222", .noise = 0.15, .series = 3}},
    {"three by four", {"34", .noise = 0.15}},
    {"two cases", {"2", .noise = 0.15}},
    {"two that share noise", {"22", .machines = 2, .noise = 0.15, .shared = 0.8}},
    {"two that compete", {"22", .machines = 2, .noise = 0.15, .shared = -0.8}},
};

TEST(a_placebo_of_fixed_length_seldom_gets_a_verdict_and_its_interval_covers_the_truth)
{
    static const unsigned lengths[] = {5, 8, 32};

    for (size_t i = 0; i < COUNT_OF(placebos); i++) {
        for (size_t k = 0; k < COUNT_OF(lengths); k++) {
            struct world world = placebos[i].world;
            struct rates rates;

            world.rounds = lengths[k];
            rates = simulate(placebos[i].name, world, k < 2 ? 500 : 250);
            assert_at_most(rates.any, 0.07);
            assert_at_least(rates.covered, 0.91);
        }
    }
}

TEST(a_placebo_that_keeps_looking_for_a_hundred_rounds_seldom_gets_a_verdict)
{
    for (size_t i = 0; i < COUNT_OF(placebos); i++) {
        struct world world = placebos[i].world;

        world.trials = 100;
        for (const char *levels = world.levels; *levels; levels++)
            world.trials *= (size_t)(*levels - '0');
        assert_at_most(simulate(placebos[i].name, world, 100).any, 0.05);
    }
}

TEST(a_loss_of_a_tenth_is_found_in_wide_noise)
{
    struct world world = {"222", .rounds = 16, .noise = 0.15, .loss = 0.1, .where = 1};
    struct rates fixed = simulate("128 fixed", world, 1000);

    assert_at_least(fixed.found, 0.75);
    assert_at_least(fixed.covered, 0.93);
    world.rounds = 0;
    world.trials = 256;
    assert_at_least(simulate("within 256", world, 300).found, 0.85);
    world.trials = 384;
    assert_at_least(simulate("within 384", world, 200).found, 0.95);
    world.outliers = 0.1;
    assert_at_least(simulate("outliers, 384", world, 200).found, 0.93);
    world.outliers = 0;
    world.missing = 0.1;
    assert_at_least(simulate("missing, 384", world, 200).found, 0.93);
    for (int series = 1; series <= NOISE_SERIES; series++)
        assert_at_least(simulate("recorded, 64 fixed",
                                 (struct world){"222", .rounds = 8, .noise = 0.1, .series = series,
                                                .loss = 0.1, .where = 1},
                                 500)
                            .found,
                        0.65);
}

TEST(a_loss_that_needs_two_factors_or_is_of_one_case_is_found)
{
    assert_at_least(
        simulate("two meet, 256",
                 (struct world){"222", .trials = 256, .noise = 0.15, .loss = 0.2, .where = 3}, 300)
            .split,
        0.9);
    assert_at_least(
        simulate("one case, 64 fixed",
                 (struct world){"222", .rounds = 8, .noise = 0.15, .loss = 0.3, .where = 7}, 1000)
            .any,
        0.78);
}

TEST(an_effect_of_one_machine_or_architecture_is_told_as_that)
{
    static struct experiment own;
    struct world world = {"22",        .machines = 12, .rounds = 12,        .noise = 0.03,
                          .loss = 0.3, .where = 1,     .first_affected = 11};
    const struct effect *list;

    experiment_begin(&own, world);
    list = experiment_run(&own)->list;
    assert_true(list[0].is_of_the_rest && list[0].machines == 11 &&
                list[0].answer.verdict == VERDICT_SAME);
    assert_string_equal(list[1].machine, "m11");
    assert_near(list[1].answer.ratio, 0.7, 0.03);
    experiment_end(&own);
    world.has_two_archs = true;
    world.first_affected = 8;
    experiment_begin(&own, world);
    list = experiment_run(&own)->list;
    assert_string_equal(properties_get(list[1].given, "arch"), "arm");
    assert_true(!list[1].machine && list[1].machines == 4 &&
                list[0].answer.verdict == VERDICT_SAME);
    assert_near(list[1].answer.ratio, 0.7, 0.02);
    experiment_end(&own);
    assert_at_most(simulate("twelve machines",
                            (struct world){"22", .machines = 12, .rounds = 8, .noise = 0.15}, 500)
                       .any,
                   0.07);
}

/* 2 levels by 12 jobs, which '<' stands for. */
TEST(a_gate_of_twelve_rows_passes_unchanged_code_and_no_regression)
{
    struct world world = {"2<", .trials = 400, .is_gate = true, .noise = 0.03, .where = 1};

    assert_at_least(simulate("gate, unchanged", world, 400).passed, 0.98);
    world.trials = 1200;
    world.loss = 0.05;
    assert_at_most(simulate("gate, 5% lost", world, 400).passed, 0.05);
    world.loss = 0.1;
    assert_at_least(simulate("gate, 10% lost", world, 200).worse, 0.99);
}

/* Only the steadiest two series let it pass within 1,200 trials. The manual has each one's rate. */
TEST(a_gate_passes_unchanged_code_on_recorded_noise)
{
    double passed = 0;

    for (int series = 1; series <= NOISE_SERIES; series++) {
        struct world world = {"2<", .trials = 3600, .is_gate = true, .noise = 0.1,
                              .series = series};
        struct rates rates = simulate("gate, recorded", world, 34);

        passed += rates.passed / NOISE_SERIES;
        if (series >= 5)
            assert_at_least(rates.quick, 0.97);
    }
    assert_at_least(passed, 0.97);
}

RUN_TESTS(cmocka_unit_test(
              a_placebo_of_fixed_length_seldom_gets_a_verdict_and_its_interval_covers_the_truth),
          cmocka_unit_test(a_placebo_that_keeps_looking_for_a_hundred_rounds_seldom_gets_a_verdict),
          cmocka_unit_test(a_loss_of_a_tenth_is_found_in_wide_noise),
          cmocka_unit_test(a_loss_that_needs_two_factors_or_is_of_one_case_is_found),
          cmocka_unit_test(an_effect_of_one_machine_or_architecture_is_told_as_that),
          cmocka_unit_test(a_gate_of_twelve_rows_passes_unchanged_code_and_no_regression),
          cmocka_unit_test(a_gate_passes_unchanged_code_on_recorded_noise))
