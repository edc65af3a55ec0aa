#include "tests/unit/unit.h"

#include "controller/fleet/clock.h"
#include "proto/clock.h"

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

RUN_TESTS(cmocka_unit_test(the_quickest_round_trip_gives_the_offset_in_either_direction),
          cmocka_unit_test(an_old_probe_gives_way_to_a_slower_new_one))
