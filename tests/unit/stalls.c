#include "tests/unit/unit.h"

#include <string.h>

#include "agent/monitor/series.h"
#include "agent/monitor/stalls.h"
#include "common/units.h"

#define TICK (25 * MILLISECOND)

/*
 * Checks a picture of a trial, drawn `times` over with a character for each tick: '#' at full
 * speed, 'h' at half, 's' at a tenth, '.' with nothing done, and 'z' asleep on purpose.
 */
static void check(const Iolab__Job *job, const char *picture, size_t times, uint64_t stalls,
                  uint64_t first_start, uint64_t ticks_in_all)
{
    struct stall_finder *finder = stalls_new(job);
    size_t length = strlen(picture);
    struct stall_list list;

    for (size_t i = 0; i < length * times; i++) {
        char mark = picture[i % length];
        uint64_t bytes = mark == '#' ? 1000 : mark == 'h' ? 500 : mark == 's' ? 100 : 0;

        stalls_add(finder, (struct tick){i * TICK, (i + 1) * TICK, bytes * KIB, mark == 'z', 1});
        if (i % 10 == 3)
            stalls_so_far(finder); /* which must change nothing */
    }
    list = stalls_finish(finder);
    assert_int_equal(list.count, stalls);
    assert_int_equal(list.total_time, ticks_in_all * TICK);
    assert_true(!stalls || list.stalls[0].start == first_start * TICK);
    stalls_free(finder);
}

static const Iolab__Job usual = IOLAB__JOB__INIT;

TEST(a_stall_is_a_long_enough_stretch_below_the_threshold)
{
    check(&usual, "#####....#####", 1, 1, 5, 4);
    check(&usual, "######ss..ss######", 1, 1, 6, 6);
    check(&usual, "....######....", 1, 2, 0, 8);
    check(&usual, "#####...#####hhhhhh#####", 1, 0, 0, 0);
}

TEST(slow_operations_at_their_usual_pace_and_rests_are_none)
{
    check(&usual, ".........#", 6, 0, 0, 0);
    check(&usual, "####zzzzzzzz####", 1, 0, 0, 0);
    check(&usual, "..#..#..#..#...................#..#..#", 1, 1, 12, 20);
}

TEST(a_stall_that_ends_in_a_rest_counts)
{
    check(&usual, "#####......z#####", 1, 1, 5, 6);
    check(&usual, "#####......zzz", 1, 1, 5, 6);
    check(&usual, "#####...zz...#####", 1, 0, 0, 0);
}

TEST(a_fixed_threshold_is_obeyed)
{
    Iolab__Amount below = IOLAB__AMOUNT__INIT;
    Iolab__Job job = usual;

    below.has_bytes = 1;
    below.bytes = 30 * MIB; /* full speed is 39 MiB/s */
    job.stall_below = &below;
    check(&job, "##hhhhhhhh##", 1, 1, 2, 8);
}

TEST(a_very_long_trial_counts_every_stall)
{
    check(&usual, "################....", 900, 900, 16, 3600);
    check(&usual, "################....", 5000, 5000, 16, 20000);
}

TEST(a_series_coarsens_and_keeps_its_ends)
{
    struct series series;

    series_init(&series, 1, 10, 8);
    series_add(&series, 0, (uint64_t[]){0});
    for (uint64_t time; (time = series_next(&series)) < 10000;)
        series_add(&series, time, (uint64_t[]){3 * time});
    series_end(&series, 10000, (uint64_t[]){30000});
    assert_in_range(series.edges, 5, 9);
    assert_int_equal(series_time(&series, 0), 0);
    assert_int_equal(series_time(&series, series.edges - 1), 10000);
    for (size_t edge = 0; edge < series.edges; edge++)
        assert_int_equal(series_reading(&series, edge, 0), 3 * series_time(&series, edge));
    series_free(&series);
}

RUN_TESTS(cmocka_unit_test(a_stall_is_a_long_enough_stretch_below_the_threshold),
          cmocka_unit_test(slow_operations_at_their_usual_pace_and_rests_are_none),
          cmocka_unit_test(a_stall_that_ends_in_a_rest_counts),
          cmocka_unit_test(a_fixed_threshold_is_obeyed),
          cmocka_unit_test(a_very_long_trial_counts_every_stall),
          cmocka_unit_test(a_series_coarsens_and_keeps_its_ends))
