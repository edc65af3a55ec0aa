#include "tests/unit/unit.h"

#include "agent/worker/load/loop_clock.h"
#include "common/clock.h"
#include "controller/fleet/clock.h"

#define HOURS (7200 * SECOND)

TEST(the_quickest_round_trip_gives_the_offset_in_either_direction)
{
    for (int sign = -1; sign <= 1; sign += 2) {
        int64_t offset = sign * (int64_t)HOURS;
        uint64_t now = 2 * HOURS, remote = now + (uint64_t)offset;
        struct remote_clock clock = {0};
        struct clock_estimate estimate;

        clock_add(&clock, (struct clock_probe){now, now + 9000, remote + 8000});
        clock_add(&clock, (struct clock_probe){now + 9000, now + 9200, remote + 9150});
        estimate = clock_estimate(&clock, now + 9200);
        assert_true(estimate.offset == offset + 50);
        assert_int_equal(estimate.error, 100);
    }
}

TEST(an_old_probe_gives_way_to_a_slower_new_one)
{
    struct remote_clock clock = {0};

    clock_add(&clock, (struct clock_probe){0, 200, 100});
    clock_add(&clock, (struct clock_probe){HOURS, HOURS + 2000, HOURS + 6000});
    assert_int_equal(clock_estimate(&clock, HOURS + 2000).offset, 5000);
}

/* However long this thread is kept waiting, each reading lies between the two around it. */
TEST(the_stopwatch_keeps_time_with_the_monotonic_clock)
{
    struct loop_clock clock;

    loop_clock_mark(&clock);
    sleep_until(monotonic_ns() + 20 * MILLISECOND);
    loop_clock_calibrate(&clock);
    for (int i = 0; i < 10; i++) {
        uint64_t before = monotonic_ns(), reading = loop_clock_now(&clock), after = monotonic_ns();
        uint64_t drift = (after - clock.ns) / 1000 * (clock.scale != 0);

        assert_in_range(reading, before - drift, after + drift);
        sleep_until(after + 10 * MILLISECOND);
    }
}

RUN_TESTS(cmocka_unit_test(the_stopwatch_keeps_time_with_the_monotonic_clock),
          cmocka_unit_test(the_quickest_round_trip_gives_the_offset_in_either_direction),
          cmocka_unit_test(an_old_probe_gives_way_to_a_slower_new_one))
