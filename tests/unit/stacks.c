/* How sampled stacks are kept within bounds, and what is then said of them. */
#include "tests/unit/unit.h"

#include "agent/monitor/stack_log.h"
#include "agent/monitor/stack_tree.h"
#include "common/clock.h"

#define TICK (25 * MILLISECOND)

static struct branch calls[] = {
    {"a;b;c;", 50, 0}, {"a;b;d;", 6, 0},  {"a;b;e;", 6, 0}, {"a;bb;", 3, 0},
    {"a;", 20, 0},     {"a;b;c;", 10, 0}, {"f;g;", 2, 2},   {"h;", 3, 0},
};

TEST(pruning_keeps_the_sum_and_gathers_the_rare_under_their_deepest_caller)
{
    static const struct branch expected[] = {
        {"a;", 20, 0},  {"a;b;c;", 60, 0},  {"a;b;[other];", 12, 0},
        {"f;g;", 2, 2}, {"[other];", 6, 0},
    };
    struct arena arena = {0};
    struct branches kept = stack_tree_prune((struct branches){calls, COUNT_OF(calls)},
                                            (struct branch){"", 10, 1}, &arena);

    assert_int_equal(kept.count, COUNT_OF(expected));
    for (size_t i = 0; i < kept.count; i++) {
        assert_string_equal(kept.list[i].frames, expected[i].frames);
        assert_near(kept.list[i].time, expected[i].time, 0);
        assert_near(kept.list[i].stalled, expected[i].stalled, 0);
    }
    arena_free(&arena);
}

TEST(the_trunk_goes_on_while_it_holds_a_third)
{
    struct branch spread[] = {{"a;b;", 3, 0}, {"a;c;", 3, 0}, {"a;d;", 3, 0}, {"e;", 1, 0}};
    struct arena arena = {0};

    assert_string_equal(stack_tree_trunk((struct branches){calls, COUNT_OF(calls)}, &arena),
                        "a;b;c;");
    assert_string_equal(stack_tree_trunk((struct branches){spread, COUNT_OF(spread)}, &arena),
                        "a;");
    assert_null(stack_tree_trunk((struct branches){0}, &arena));
    arena_free(&arena);
}

static uint32_t find(struct stack_log *log, uint32_t frame)
{
    return stack_log_find(log, (struct stack_key){RUNNING, .frames = &frame, .size = sizeof frame});
}

/* For an hour, each tick has a stack that was never seen before. */
TEST(a_long_trial_has_few_stacks_loses_no_time_and_remembers_an_early_stall)
{
    const uint32_t ticks = 144000;
    const struct stall stall = {100 * TICK, 8 * TICK, 0};
    struct stack_log log;
    uint32_t stalling;
    double sum = 0;

    stack_log_init(&log, 1);
    stalling = find(&log, UINT32_MAX);
    for (uint32_t i = 0; i < ticks; i++) {
        bool is_slow = i >= 100 && i < 108;

        stack_log_add(&log, is_slow || i % 1000 == 0 ? stalling : find(&log, i), TICK);
        stack_log_end_slice(
            &log, (struct tick){i * TICK, (i + 1) * TICK, .bytes = is_slow ? i % 2 : 1000 + i % 7});
    }
    stack_log_select(&log, &stall);
    FOR_EACH (stack, log)
        sum += stack->time;
    assert_in_range(log.count, 1000, 10000);
    assert_near(sum, ticks * TICK, 0);
    assert_near(log.list[stalling].in_stall, stall.duration, MICROSECOND);
    assert_near(log.list[stalling].time, (144 + 8) * TICK, 0);
    stack_log_free(&log);
}

RUN_TESTS(cmocka_unit_test(pruning_keeps_the_sum_and_gathers_the_rare_under_their_deepest_caller),
          cmocka_unit_test(the_trunk_goes_on_while_it_holds_a_third),
          cmocka_unit_test(a_long_trial_has_few_stacks_loses_no_time_and_remembers_an_early_stall))
