#include "tests/unit/unit.h"

#include <math.h>
#include <stdlib.h>

#include "common/prng.h"
#include "proto/histogram.h"

#define VALUES 2000

static int ascending(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

TEST(buckets_tile_all_64_bits_and_are_under_1_percent_wide)
{
    assert_int_equal(histogram_low(0), 0);
    assert_true(histogram_high(HISTOGRAM_BUCKETS - 1) == UINT64_MAX);
    for (unsigned i = 0; i < HISTOGRAM_BUCKETS; i++) {
        assert_int_equal(histogram_bucket(histogram_low(i)), i);
        assert_int_equal(histogram_bucket(histogram_high(i)), i);
        assert_true(histogram_high(i) - histogram_low(i) <= histogram_low(i) / 100);
        assert_true(!i || histogram_low(i) == histogram_high(i - 1) + 1);
    }
}

TEST(percentiles_of_merged_parts_are_within_1_percent_of_the_sorted_values)
{
    static const unsigned thousandths[] = {1, 250, 500, 990, 999, 1000};
    static uint64_t values[VALUES];

    for (uint64_t seed = 0; seed < 50; seed++) {
        struct histogram *parts = xcalloc(2, sizeof *parts);
        struct prng prng = {seed};

        for (size_t i = 0; i < VALUES; i++) {
            values[i] = prng_next(&prng) >> (seed + prng_below(&prng, 64 - seed));
            histogram_add(&parts[i % 2], values[i]);
        }
        histogram_merge(&parts[0], &parts[1]);
        qsort(values, VALUES, sizeof *values, ascending);
        assert_int_equal(histogram_count(parts), VALUES);
        for (size_t i = 0; i < COUNT_OF(thousandths); i++) {
            uint64_t exact = values[VALUES * thousandths[i] / 1000 - 1];
            uint64_t found = histogram_percentile(parts, thousandths[i] / 10.0);

            assert_near(found, exact, (double)exact / 100);
            assert_true(found <= values[VALUES - 1]);
        }
        free(parts);
    }
}

TEST(it_survives_the_wire_and_a_bucket_that_does_not_exist_is_refused)
{
    static struct histogram sent, received;
    struct arena arena = {0};
    Iolab__Histogram *message;
    struct error err;

    histogram_add(&sent, 3);
    histogram_add(&sent, UINT64_C(1) << 62);
    message = histogram_encode(&sent, &arena);
    assert_int_equal(histogram_decode(&received, message, &err), 0);
    assert_memory_equal(&sent, &received, sizeof sent);
    message->buckets[1] = HISTOGRAM_BUCKETS;
    assert_int_equal(histogram_decode(&received, message, &err), -1);
    arena_free(&arena);
}

RUN_TESTS(cmocka_unit_test(buckets_tile_all_64_bits_and_are_under_1_percent_wide),
          cmocka_unit_test(percentiles_of_merged_parts_are_within_1_percent_of_the_sorted_values),
          cmocka_unit_test(it_survives_the_wire_and_a_bucket_that_does_not_exist_is_refused))
