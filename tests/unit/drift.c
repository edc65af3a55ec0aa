/* Seeded simulations of runs that drift together, under compare and history. They print rates. */
#include "tests/unit/unit.h"

#include <stdio.h>
#include <string.h>

#include "controller/analysis/contrast.h"
#include "controller/analysis/turns.h"
#include "tests/unit/recorded.h"
#include "tests/unit/simulation.h"

enum noise {
    INDEPENDENT,
    MILD,
    STRONG,
    WALK,
    SLOPE,
    RECORDED,
    NOISES
};

static const char *const noise_names[] = {"independent", "AR(1) 0.5", "AR(1) 0.8",
                                          "random walk", "slope",     "recorded"};

/* Logarithms, of deviation `size`; a walk's steps have a third of that. Records are as they were.
 */
static void draw(enum noise noise, double size, double *values, size_t count, struct prng *prng)
{
    double memory = (double[NOISES]){[MILD] = 0.5, [STRONG] = 0.8, [WALK] = 1}[noise];
    double fresh = noise == WALK ? size / 3 : size * sqrt(1 - memory * memory);
    size_t first = noise == RECORDED ? (size_t)prng_below(prng, COUNT_OF(recorded) - count + 1) : 0;

    for (size_t i = 0; i < count; i++)
        values[i] = noise == RECORDED ? log(recorded[first + i])
                    : i               ? memory * values[i - 1] + fresh * normal(prng)
                                      : size * normal(prng);
    for (size_t i = 0; noise == SLOPE && i < count; i++)
        values[i] += 5 * size * (double)i / (double)count;
}

/* A bound on a rate, which fewer tries measure less well. */
static double slack(double most)
{
    return effort(1) < 1 ? most + 0.05 : most;
}

/* One case over some runs of one trial each, whose values are to be filled in. */
static double *build(struct dataset *dataset, size_t count)
{
    static const struct run_case only_case = {.key = "", .variant = ""};
    static const struct job job = {.name = "a"};
    static const struct facts none;
    double *values = arena_calloc(&dataset->arena, count, sizeof *values);

    dataset_column(dataset, metrics[METRIC_IOPS]);
    dataset->runs.list = arena_calloc(&dataset->arena, count, sizeof(struct run));
    for (size_t i = 0; i < count; i++) {
        struct run *run = &dataset->runs.list[dataset->runs.count++];

        *run = (struct run){(int64_t)i + 1, .started_at = ""};
        *ARENA_PUSH(&dataset->arena, dataset->list, dataset->count) =
            (struct batch){run,
                           &only_case,
                           &job,
                           .machine = "m",
                           .facts = &none,
                           .operation = &operations[DIR_READ],
                           .count = 1,
                           .values = &values[i]};
    }
    return values;
}

/* `order` has an o for each old run and an n for each new one. */
static struct pair pair_up(struct dataset *dataset, const char *order)
{
    struct pair pair = {.on_one_machine = true};

    for (size_t i = 0; order[i]; i++) {
        struct batches *side = order[i] == 'n' ? &pair.other.batches : &pair.baseline.batches;

        *ARENA_PUSH(&dataset->arena, side->list, side->count) = &dataset->list[i];
    }
    return pair;
}

/* How often the difference is significant, whatever the margin. The noise is 3%. */
static double significant(const char *order, enum noise noise, double ratio)
{
    struct dataset dataset = {0};
    struct prng prng = {2026};
    double *values = build(&dataset, strlen(order)), tries = effort(4000), found = 0;
    struct pair pair = pair_up(&dataset, order);

    for (int i = 0; i < tries; i++) {
        draw(noise, 0.03, values, dataset.count, &prng);
        for (size_t run = 0; run < dataset.count; run++)
            values[run] = exp(values[run]) * (order[run] == 'n' ? ratio : 1);
        found += contrast_make(&dataset, &pair, 0, (struct drift){NAN, NULL}).p_value < ALPHA;
    }
    arena_free(&dataset.arena);
    printf("%-32s %-11s truth %.2f: significant %.3f\n", order, noise_names[noise], ratio,
           found / tries);
    return found / tries;
}

/* No test can tell a random walk or a slope from a step, so those are allowed a little more. */
TEST(old_runs_and_then_new_ones_raise_few_false_alarms)
{
    static const char *const orders[] = {"oooonnnn", "oooooooonnnnnnnn", "oooon", "oooooooooon"};

    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        for (enum noise noise = 0; noise < NOISES; noise++)
            assert_true(significant(orders[i], noise, 1) <=
                        slack(noise == WALK || noise == SLOPE ? 0.085 : 0.06));
        assert_true(significant(orders[i], INDEPENDENT, 0.8) >= 0.9);
        assert_true(significant(orders[i], INDEPENDENT, 0.9) >= 0.33);
    }
}

TEST(runs_in_turns_keep_their_power_and_see_through_drift)
{
    static const char *const orders[] = {"onononon", "onononononononon"};

    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        for (enum noise noise = 0; noise < NOISES; noise++)
            assert_true(significant(orders[i], noise, 1) <= slack(0.055));
        assert_true(significant(orders[i], INDEPENDENT, 0.9) >= 0.95);
        assert_true(significant(orders[i], WALK, 0.97) >= 0.93);
    }
}

static bool is_warned_of(const char *order)
{
    struct dataset dataset = {0};
    struct pair pair;
    bool is_warned;

    build(&dataset, strlen(order));
    pair = pair_up(&dataset, order);
    is_warned = turns_were_not_taken(&pair);
    arena_free(&dataset.arena);
    return is_warned;
}

TEST(only_sides_that_could_have_taken_turns_are_warned_of)
{
    assert_true(is_warned_of("oonn") && is_warned_of("nnnooo") && is_warned_of("ooooononnnnn"));
    assert_false(is_warned_of("onon") || is_warned_of("onno") || is_warned_of("ooooon"));
    assert_false(is_warned_of("oooonnnnonononon"));
}

/* Of 3% noise. A trend takes the runs from `from` to `to`, and a step comes at any of the middle.
 */
struct story {
    size_t runs;
    enum noise noise;
    double step, bad_night, trend; /* as fractions gained */
    size_t from, to;
};

/* Parts of the histories simulated. */
struct found {
    double any, fails, in_doubt;
    double told;   /* it has the story's steps and trends, and no others */
    double placed; /* and its step is within a run of the truth */
    double trend;  /* the mean size of the trend, where it was told */
};

static size_t tell(const struct story *story, double *values, struct prng *prng)
{
    size_t at = story->runs / 6 + (size_t)prng_below(prng, story->runs * 2 / 3);

    draw(story->noise, 0.03, values, story->runs, prng);
    for (size_t run = 0; run < story->runs; run++) {
        double part = (double)(MIN(MAX(run, story->from), story->to) - story->from) /
                      (double)MAX(story->to - story->from, 1);

        values[run] =
            exp(values[run]) * (run >= at ? 1 + story->step : 1) * pow(1 + story->trend, part);
    }
    values[prng_below(prng, story->runs)] *= 1 + story->bad_night;
    return at;
}

static void tally(const struct story *story, const struct history *history, size_t at,
                  struct found *found)
{
    size_t steps = 0, trends = 0;
    bool is_placed = false, is_told;
    double trend = 0;

    FOR_EACH (change, history->changes) {
        steps += change->kind == CHANGE_STEP;
        trends += change->kind == CHANGE_TREND;
        is_placed |= change->kind == CHANGE_STEP && change->at + 1 - at <= 2;
        trend += change->kind == CHANGE_TREND ? change->after / change->before - 1 : 0;
    }
    is_told = steps == (story->step != 0) && trends == (story->trend != 0);
    found->any += history->changes.count > 0;
    found->fails += history->is_worse;
    found->in_doubt += history->ends_in_doubt;
    found->told += is_told;
    found->placed += is_told && is_placed;
    found->trend += is_told ? trend : 0;
}

static struct found follow(struct story story)
{
    struct dataset dataset = {0};
    struct prng prng = {2014};
    struct found found = {0};
    double *values = build(&dataset, story.runs);
    double tries = ceil(effort(MIN(1000, 100000 / (double)story.runs)));

    for (int i = 0; i < tries; i++) {
        struct arena arena = {0};
        size_t at = tell(&story, values, &prng);

        tally(&story, history_follow(&dataset, 1, MARGIN, &arena).list, at, &found);
        arena_free(&arena);
    }
    arena_free(&dataset.arena);
    found =
        (struct found){found.any / tries,  found.fails / tries,  found.in_doubt / tries,
                       found.told / tries, found.placed / tries, found.trend / MAX(found.told, 1)};
    printf("%4zu runs, %-11s step %5.2f night %5.2f trend %5.2f: any %.3f, told %.3f, placed %.3f, "
           "trend %6.3f, gate fails %.3f, in doubt %.3f\n",
           story.runs, noise_names[story.noise], story.step, story.bad_night, story.trend,
           found.any, found.told, found.placed, found.trend, found.fails, found.in_doubt);
    return found;
}

TEST(a_flat_history_has_no_change_even_with_a_bad_night)
{
    static const size_t lengths[] = {6, 20, 60};
    static const double nights[] = {0, -0.15, -0.6};

    for (size_t i = 0; i < COUNT_OF(lengths); i++)
        for (size_t k = 0; k < COUNT_OF(nights); k++)
            assert_true(follow((struct story){lengths[i], .bad_night = nights[k]}).any <=
                        slack(0.03));
}

/* The record has spells of over a hundred runs at two thirds of the speed, which are changes. */
TEST(drift_is_seldom_taken_for_a_change)
{
    for (enum noise noise = MILD; noise <= WALK; noise++) {
        assert_true(follow((struct story){20, .noise = noise}).any <= slack(0.13));
        assert_true(follow((struct story){60, .noise = noise}).any <= slack(0.08));
        assert_true(follow((struct story){320, .noise = noise}).any <= slack(0.02));
    }
    assert_true(follow((struct story){20, .noise = RECORDED}).fails <= slack(0.15));
    assert_true(follow((struct story){60, .noise = RECORDED}).fails <= slack(0.3));
}

TEST(a_step_is_found_and_placed_within_one_run)
{
    struct found tenth = follow((struct story){60, .step = -0.1});

    assert_true(tenth.fails >= 0.995 && tenth.placed >= 0.93);
    assert_true(follow((struct story){20, .step = -0.1}).fails >= 0.88);
    assert_true(follow((struct story){12, .step = -0.2}).placed >= 0.95);
    assert_true(follow((struct story){60, MILD, .step = -0.1}).fails >= 0.88);
    assert_true(follow((struct story){60, .step = 0.1, .bad_night = -0.5}).placed >= 0.85);
}

TEST(a_slope_is_one_trend_of_its_true_size)
{
    static const struct story stories[] = {
        {60, .trend = -0.2, .to = 59},
        {60, .trend = -0.1, .to = 59},
        {60, MILD, .trend = -0.2, .to = 59},
        {100, .trend = -0.2, .from = 30, .to = 70},
    };

    for (size_t i = 0; i < COUNT_OF(stories); i++) {
        struct found found = follow(stories[i]);

        assert_true(found.told >= (i ? 0.78 : 0.95) && found.fails >= 0.85);
        assert_near(found.trend, stories[i].trend, 0.015);
    }
}

TEST(a_step_on_a_trend_is_still_a_step)
{
    assert_true(follow((struct story){60, .step = -0.15, .trend = -0.2, .to = 59}).placed >= 0.68);
    assert_true(follow((struct story){2000, .step = -0.1, .trend = -0.2, .to = 1999}).told >= 0.8);
}

RUN_TESTS(cmocka_unit_test(old_runs_and_then_new_ones_raise_few_false_alarms),
          cmocka_unit_test(runs_in_turns_keep_their_power_and_see_through_drift),
          cmocka_unit_test(only_sides_that_could_have_taken_turns_are_warned_of),
          cmocka_unit_test(a_flat_history_has_no_change_even_with_a_bad_night),
          cmocka_unit_test(drift_is_seldom_taken_for_a_change),
          cmocka_unit_test(a_step_is_found_and_placed_within_one_run),
          cmocka_unit_test(a_slope_is_one_trend_of_its_true_size),
          cmocka_unit_test(a_step_on_a_trend_is_still_a_step))
