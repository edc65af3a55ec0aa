/* Functions that SQLite lacks: median, percentile, stddev, histogram_percentile, is_main. */
#include "controller/store/internal.h"

#include <math.h>
#include <stdlib.h>

#include "common/stats.h"
#include "proto/histogram.h"
#include "proto/operation.h"

struct numbers {
    double *values;
    size_t count, capacity;
    double percent;
};

struct merged {
    struct histogram histogram;
    double percent;
};

static bool is_number(sqlite3_value *value)
{
    int type = sqlite3_value_numeric_type(value);

    return type == SQLITE_INTEGER || type == SQLITE_FLOAT;
}

static bool read_percent(sqlite3_context *context, sqlite3_value *value, double *percent)
{
    *percent = sqlite3_value_double(value);
    if (is_number(value) && *percent >= 0 && *percent <= 100)
        return true;
    sqlite3_result_error(context, "a percentile is a number from 0 to 100", -1);
    return false;
}

static void gather(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    struct numbers *numbers = sqlite3_aggregate_context(context, sizeof *numbers);

    if (!numbers || sqlite3_value_type(arguments[0]) == SQLITE_NULL)
        return;
    if (!is_number(arguments[0])) {
        sqlite3_result_error(context, "median, percentile and stddev take numbers", -1);
        return;
    }
    numbers->percent = 50;
    if (count == 2 && !read_percent(context, arguments[1], &numbers->percent))
        return;
    if (numbers->count == numbers->capacity) {
        numbers->capacity = MAX(numbers->capacity * 2, 16);
        numbers->values = xrealloc(numbers->values, numbers->capacity, sizeof(double));
    }
    numbers->values[numbers->count++] = sqlite3_value_double(arguments[0]);
}

static void finish_percentile(sqlite3_context *context)
{
    struct numbers *numbers = sqlite3_aggregate_context(context, 0);

    if (numbers) {
        sqlite3_result_double(context,
                              stats_percentile(numbers->values, numbers->count, numbers->percent));
        free(numbers->values);
    }
}

static void finish_stddev(sqlite3_context *context)
{
    struct numbers *numbers = sqlite3_aggregate_context(context, 0);

    if (numbers) {
        sqlite3_result_double(context, stats_deviation(numbers->values, numbers->count));
        free(numbers->values);
    }
}

void store_add_bucket(struct histogram *histogram, int64_t low, int64_t high, int64_t count)
{
    histogram->counts[histogram_bucket((uint64_t)(low + (high - low) / 2))] += (uint64_t)count;
    histogram->max = MAX(histogram->max, (uint64_t)high);
}

static void merge_bucket(sqlite3_context *context, int argument_count, sqlite3_value **arguments)
{
    struct merged *merged = sqlite3_aggregate_context(context, sizeof *merged);
    int64_t low = sqlite3_value_int64(arguments[0]), high = sqlite3_value_int64(arguments[1]);
    int64_t count = sqlite3_value_int64(arguments[2]);

    (void)argument_count;
    if (!merged || !read_percent(context, arguments[3], &merged->percent) || !count)
        return;
    if (low < 0 || high < low || count < 0) {
        sqlite3_result_error(context, "histogram_percentile takes low_ns, high_ns, count, percent",
                             -1);
        return;
    }
    store_add_bucket(&merged->histogram, low, high, count);
}

static void finish_histogram(sqlite3_context *context)
{
    const struct merged *merged = sqlite3_aggregate_context(context, 0);

    if (merged && histogram_count(&merged->histogram))
        sqlite3_result_int64(context,
                             (int64_t)histogram_percentile(&merged->histogram, merged->percent));
}

/* So that no statement need know the operations by name. */
static void is_main(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    const struct operation *operation =
        operation_find((const char *)sqlite3_value_text(arguments[0]));

    (void)count;
    sqlite3_result_int(context, operation && operation->is_main);
}

int store_add_functions(sqlite3 *db)
{
    static const struct {
        const char *name;
        int argument_count;
        void (*step)(sqlite3_context *, int, sqlite3_value **);
        void (*finish)(sqlite3_context *);
    } functions[] = {
        {"median", 1, gather, finish_percentile},
        {"percentile", 2, gather, finish_percentile},
        {"stddev", 1, gather, finish_stddev},
        {"histogram_percentile", 4, merge_bucket, finish_histogram},
    };
    int code = sqlite3_create_function(db, "is_main", 1, SQLITE_UTF8 | SQLITE_DETERMINISTIC, NULL,
                                       is_main, NULL, NULL);

    for (size_t i = 0; i < COUNT_OF(functions) && code == SQLITE_OK; i++)
        code = sqlite3_create_function(db, functions[i].name, functions[i].argument_count,
                                       SQLITE_UTF8 | SQLITE_DETERMINISTIC, NULL, NULL,
                                       functions[i].step, functions[i].finish);
    return code;
}
