/* Simulations of a whole bisection, over a line of commits whose true speeds are known. */
#include <stdio.h>

#include "controller/run/bisect/search.h"
#include "tests/unit/simulation.h"
#include "tests/unit/unit.h"

#define COMMITS 1000
#define ROUNDS 3 /* of a boot */
#define MOST_TURNS 64
#define NOISE 0.05
#define DRIFT 0.02

struct project {
    double loss;
    long first, spread; /* it comes in equal parts, with so many commits from the first */
    bool wanders;       /* each boot moves the machine for good, and not only for that boot */
    struct prng prng;
    double level;
    size_t boots;
    char names[COMMITS + 1][12];

    struct step step; /* the one in hand */
    double logs[ROLES][MOST_TURNS];
    size_t turns;
    struct arena arena;
};

static long number_of(const char *commit)
{
    return strtol(commit, NULL, 10);
}

static double boot(struct project *own, const char *commit)
{
    double part = (double)(number_of(commit) - own->first + 1) / (double)own->spread;

    own->level = (own->wanders ? own->level : 0) + DRIFT * normal(&own->prng);
    own->boots++;
    return own->level + log1p(-own->loss) * fmin(fmax(part, 0), 1) +
           NOISE * normal(&own->prng) / sqrt(ROUNDS);
}

static int measure(void *context, struct step step, size_t turns, struct readings *readings,
                   struct error *err)
{
    struct project *own = context;
    size_t roles = step.commits[ROLE_TRIED] ? ROLES : ROLE_TRIED;
    struct turns *series = ARENA_NEW(&own->arena, struct turns);

    (void)err;
    for (enum role role = 0; role < ROLES; role++)
        own->turns = step.commits[role] == own->step.commits[role] ? own->turns : 0;
    for (own->step = step; own->turns < turns; own->turns++)
        for (size_t i = 0, first = (size_t)prng_below(&own->prng, roles); i < roles; i++)
            own->logs[(first + i) % roles][own->turns] =
                boot(own, step.commits[(first + i) % roles]);
    *series = (struct turns){"job", "write", "", metrics[METRIC_IOPS], .count = turns};
    for (enum role role = 0; role < ROLES; role++)
        series->logs[role] = arena_copy(&own->arena, own->logs[role], sizeof own->logs[role]);
    *readings = (struct readings){series, .count = 1};
    return 0;
}

static int choose(void *context, const struct bisection *so_far, const char **commit, size_t *left,
                  struct error *err)
{
    long good = 0, bad = number_of(so_far->tried.list[so_far->suspect].commit);

    (void)err;
    FOR_EACH (tried, so_far->tried)
        good = tried->standing == STANDING_GOOD ? number_of(tried->commit) : good;
    *left = (size_t)(bad - good);
    *commit = *left > 1 ? ((struct project *)context)->names[(good + bad) / 2] : NULL;
    return 0;
}

static const char *parent_of(void *context, const char *commit, struct error *err)
{
    (void)err;
    return ((struct project *)context)->names[number_of(commit) - 1];
}

static void judged(void *context, struct bisection *so_far)
{
    (void)context, (void)so_far;
}

struct tally {
    double right, wrong, spread;
};

static struct tally simulate(struct project own, double count)
{
    struct tally tally = {0};
    struct bisection found;
    struct error err;

    own.prng.state = 2014;
    for (int i = 0; i <= COMMITS; i++)
        snprintf(own.names[i], sizeof own.names[i], "%d", i);
    for (int i = 0; i < count; i++) {
        own.first = 1 + (long)prng_below(&own.prng, (uint64_t)(COMMITS - own.spread + 1));
        own.step = (struct step){0};
        assert_int_equal(search_run(&found, (struct step){{own.names[0], own.names[COMMITS]}},
                                    MARGIN,
                                    (struct search_hooks){choose, parent_of, measure, judged, &own},
                                    &own.arena, &err),
                         0);
        if (found.outcome == BISECT_FOUND)
            *(own.loss > 0 && own.spread == 1 &&
                      number_of(found.tried.list[found.suspect].commit) == own.first
                  ? &tally.right
                  : &tally.wrong) += 1 / count;
        tally.spread += (found.outcome == BISECT_SPREAD) / count;
        arena_free(&own.arena);
    }
    printf("loss %g over %ld: right %.1f%%, wrong %.1f%%, spread %.1f%%; %.0f boots\n", own.loss,
           own.spread, 100 * tally.right, 100 * tally.wrong, 100 * tally.spread,
           (double)own.boots / count);
    return tally;
}

TEST(a_step_of_a_tenth_is_found_among_a_thousand_commits_through_noise_and_drift)
{
    for (int wanders = 0; wanders < 2; wanders++) {
        struct tally tally =
            simulate((struct project){0.1, .spread = 1, .wanders = wanders}, effort(2000));

        assert_true(tally.right >= 0.95 && tally.wrong <= 0.01);
    }
}

TEST(no_commit_is_named_where_nothing_changed)
{
    assert_true(simulate((struct project){0, .spread = 1, .wanders = true}, effort(1000)).wrong <=
                0.01);
}

TEST(a_loss_that_is_spread_over_several_commits_is_not_laid_on_one)
{
    struct tally tally = simulate((struct project){0.3, .spread = 3}, effort(500));

    assert_true(tally.wrong <= 0.02 && tally.spread >= 0.9);
    assert_true(simulate((struct project){0.1, .spread = 100}, effort(500)).wrong <= 0.02);
}

RUN_TESTS(
    cmocka_unit_test(a_step_of_a_tenth_is_found_among_a_thousand_commits_through_noise_and_drift),
    cmocka_unit_test(no_commit_is_named_where_nothing_changed),
    cmocka_unit_test(a_loss_that_is_spread_over_several_commits_is_not_laid_on_one))
