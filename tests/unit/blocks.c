/* Simulations of a factor that is slow to change, whose every block has a level of its own. */
#include <stdio.h>

#include "tests/unit/experiment.h"
#include "tests/unit/unit.h"

static struct experiment experiment;

/* The part of the experiments in which the slow factor gets a verdict of a difference. */
static double rate_of_verdicts(struct world world, double count)
{
    double found = 0;

    experiment_begin(&experiment, world);
    for (int i = 0; i < effort(count); i++) {
        const struct effects *effects = experiment_run(&experiment);
        bool differs = false;

        FOR_EACH (effect, *effects)
            differs |=
                verdict_is_difference(effect->answer.verdict) && *effect->pair->factor.name == 'a';
        found += differs;
    }
    experiment_end(&experiment);
    printf("levels %s, %u rounds, loss %g: %.1f%%\n", world.levels, world.rounds, world.loss,
           100 * found / effort(count));
    return found / effort(count);
}

/* The bound allows for the error of the simulation itself. */
TEST(drift_between_blocks_raises_false_alarms_at_most_one_time_in_twenty)
{
    static const char *const designs[] = {"2", "22", "32"};
    static const unsigned lengths[] = {8, 18, 32, 0};

    for (size_t d = 0; d < COUNT_OF(designs); d++)
        for (size_t n = 0; n < COUNT_OF(lengths); n++) {
            double count = lengths[n] ? 1000 : 300;
            struct world world = {designs[d],    .rounds = lengths[n],  .trials = 160,
                                  .noise = 0.03, .between_blocks = 0.1, .drift = 0.02};

            assert_true(rate_of_verdicts(world, count) <= 0.05 + 2 * sqrt(0.05 / effort(count)));
        }
}

TEST(a_loss_is_still_found_through_that_drift)
{
    struct world world = {"2",         .trials = 160, .noise = 0.05, .between_blocks = 0.02,
                          .loss = 0.1, .where = 1};

    assert_true(rate_of_verdicts(world, 300) >= 0.85);
}

RUN_TESTS(cmocka_unit_test(drift_between_blocks_raises_false_alarms_at_most_one_time_in_twenty),
          cmocka_unit_test(a_loss_is_still_found_through_that_drift))
