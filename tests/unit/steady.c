/* fio's criteria for a steady state, on rates whose answers are worked out by hand. */
#include "agent/worker/load/steady.h"
#include "common/clock.h"
#include "tests/unit/unit.h"

/* The number of samples after which it is steady, with a window of four of 2 s each; or 0. */
static size_t steady_after(Iolab__Steadiness__Kind kind, double limit, bool is_percent,
                           const double *iops, size_t count)
{
    Iolab__Steadiness wanted = {.kind = kind, .limit = limit, .is_percent = is_percent};
    Iolab__Job job = {.steadystate = &wanted,
                      .steadystate_duration = 8 * SECOND,
                      .steadystate_check_interval = 2 * SECOND};
    struct arena arena = {0};
    struct steady steady;
    size_t taken = 0;

    steady_init(&steady, &job, &arena);
    while (taken < count && !steady_add(&steady, (struct rates){iops[taken], 10 * iops[taken]}))
        taken++;
    arena_free(&arena);
    return taken < count ? taken + 1 : 0;
}

TEST(every_sample_of_the_window_must_be_near_its_mean)
{
    static const double falling[] = {900, 500, 104, 96, 104, 96};

    assert_int_equal(steady_after(IOLAB__STEADINESS__KIND__IOPS, 4.1, true, falling, 6), 6);
    assert_int_equal(steady_after(IOLAB__STEADINESS__KIND__IOPS, 3.9, false, falling, 6), 0);
    assert_int_equal(steady_after(IOLAB__STEADINESS__KIND__BW, 41, false, falling, 6), 6);
    assert_int_equal(steady_after(IOLAB__STEADINESS__KIND__BW, 39, false, falling, 6), 0);
}

TEST(a_slope_is_for_each_second_and_a_hung_job_is_not_steady)
{
    static const double sloped[] = {500, 106, 102, 98, 94}, hung[5] = {0};

    assert_int_equal(steady_after(IOLAB__STEADINESS__KIND__IOPS_SLOPE, 2.1, true, sloped, 5), 5);
    assert_int_equal(steady_after(IOLAB__STEADINESS__KIND__IOPS_SLOPE, 1.9, true, sloped, 5), 0);
    assert_int_equal(steady_after(IOLAB__STEADINESS__KIND__IOPS, 100, false, hung, 5), 0);
}

RUN_TESTS(cmocka_unit_test(every_sample_of_the_window_must_be_near_its_mean),
          cmocka_unit_test(a_slope_is_for_each_second_and_a_hung_job_is_not_steady))
