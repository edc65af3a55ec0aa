/* Stores histograms and counters, with many numbers to a row. The views take them apart again. */
#include "controller/store/internal.h"

#include "common/units.h"

#define LONGEST_STRETCH 128 /* so that a row seldom overflows its page */

static void add_element(struct text *array, const char *element)
{
    text_append(array, array->length ? "," : "[", 1);
    text_join(array, "", element);
}

/* How many buckets as wide as `first` lie from it to `later`; or -1, if that is not one of them. */
static int64_t steps_to(const struct bucket *first, const struct bucket *later)
{
    int64_t width = first->high_ns - first->low_ns + 1, distance = later->low_ns - first->low_ns;

    return later->high_ns - later->low_ns + 1 == width && width > 0 && distance % width == 0
               ? distance / width
               : -1;
}

/* Writes the counts of as many as make a stretch, and returns how many that is. */
static size_t pack_stretch(const struct bucket *buckets, size_t count, struct text *counts)
{
    int64_t filled = 0, place = 0;
    size_t taken = 0;

    do {
        for (; filled < place; filled++)
            add_element(counts, "0");
        add_element(counts, decimal(buckets[taken].count).text);
        filled++;
    } while (++taken < count && (place = steps_to(buckets, &buckets[taken])) >= filled &&
             place < LONGEST_STRETCH);
    text_append(counts, "]", 1);
    return taken;
}

int store_insert_buckets(struct store *store, struct histogram_owner owner,
                         const struct bucket *buckets, size_t count, struct error *err)
{
    int status = 0;

    for (size_t next = 0; next < count && !status;) {
        const struct bucket *first = &buckets[next];
        struct text counts = {0};

        next += pack_stretch(first, count - next, &counts);
        status =
            store_execute(store, "insert_stretch",
                          ARGS(INTEGER(owner.trial_id), INTEGER(owner.job), TEXT(owner.direction),
                               INTEGER(owner.is_service), INTEGER(first->low_ns),
                               INTEGER(first->high_ns - first->low_ns + 1), TEXT(counts.data)),
                          err);
        text_free(&counts);
    }
    return status;
}

static int insert_interval(struct store *store, int64_t trial_id, const Iolab__Result *result,
                           size_t index, struct error *err)
{
    uint64_t start = result->counter_starts[index];
    uint64_t end = index + 1 < result->n_counter_starts ? result->counter_starts[index + 1]
                                                        : result->counter_end;
    struct text readings = {0};
    int status;

    for (size_t i = 0; i < result->n_counters; i++) {
        const Iolab__Counter *counter = result->counters[i];

        if (counter->n_samples)
            add_element(&readings, index < counter->n_samples
                                       ? decimal((int64_t)counter->samples[index]).text
                                       : "null");
    }
    text_append(&readings, "]", 1);
    status = store_execute(store, "insert_counter_interval",
                           ARGS(INTEGER(trial_id), INTEGER(start), INTEGER(MAX(end, start) - start),
                                TEXT(readings.data)),
                           err);
    text_free(&readings);
    return status;
}

int store_insert_counters(struct store *store, int64_t trial_id, const Iolab__Result *result,
                          struct error *err)
{
    size_t sampled = 0, intervals = 0;

    for (size_t i = 0; i < result->n_counters; i++) {
        const Iolab__Counter *counter = result->counters[i];
        int64_t name = store_integer(store, "find_counter_name", ARGS(TEXT(counter->name)), err);

        name = name ? name
                    : store_insert(store, "insert_counter_name", ARGS(TEXT(counter->name)), err);
        if (name < 0 ||
            store_execute(store, "insert_counter",
                          ARGS(INTEGER(trial_id), INTEGER(name), INTEGER(counter->value),
                               counter->n_samples ? INTEGER(sampled) : NO_DATUM),
                          err))
            return -1;
        sampled += counter->n_samples > 0;
        intervals = MAX(intervals, counter->n_samples);
    }
    for (size_t i = 0; i < intervals; i++)
        if (insert_interval(store, trial_id, result, i, err))
            return -1;
    return 0;
}
