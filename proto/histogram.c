#include "proto/histogram.h"

#include <math.h>
#include <string.h>

#include "proto/wire.h"

static unsigned width_bits(unsigned bucket)
{
    return MAX(bucket >> HISTOGRAM_BITS, 1) - 1;
}

uint64_t histogram_low(unsigned bucket)
{
    unsigned shift = width_bits(bucket);

    return (uint64_t)(bucket - (shift << HISTOGRAM_BITS)) << shift;
}

uint64_t histogram_high(unsigned bucket)
{
    return histogram_low(bucket) + ((UINT64_C(1) << width_bits(bucket)) - 1);
}

uint64_t histogram_count(const struct histogram *histogram)
{
    uint64_t count = 0;

    for (unsigned i = 0; i <= histogram_bucket(histogram->max); i++)
        count += histogram->counts[i];
    return count;
}

void histogram_merge(struct histogram *into, const struct histogram *from)
{
    for (unsigned i = 0; i <= histogram_bucket(from->max); i++)
        into->counts[i] += from->counts[i];
    into->sum += from->sum;
    into->max = MAX(into->max, from->max);
}

uint64_t histogram_percentile(const struct histogram *histogram, double percent)
{
    double count = (double)histogram_count(histogram);
    /* 99.9% of 1000 is slightly over 999 in binary, and must not round up to the 1000th. */
    double rank = MAX(ceil(count * percent / 100 * (1 - 1e-14)), 1);
    uint64_t seen = 0;

    if (rank >= count)
        return histogram->max;
    for (unsigned i = 0; i <= histogram_bucket(histogram->max); i++) {
        seen += histogram->counts[i];
        if ((double)seen >= rank) {
            uint64_t middle = histogram_low(i) + (histogram_high(i) - histogram_low(i)) / 2;

            return MIN(middle, histogram->max);
        }
    }
    return histogram->max;
}

Iolab__Histogram *histogram_encode(const struct histogram *histogram, struct arena *arena)
{
    Iolab__Histogram *message = wire_new(arena, &iolab__histogram__descriptor);

    for (unsigned i = 0; i <= histogram_bucket(histogram->max); i++) {
        if (!histogram->counts[i])
            continue;
        *ARENA_PUSH(arena, message->buckets, message->n_buckets) = i;
        *ARENA_PUSH(arena, message->counts, message->n_counts) = histogram->counts[i];
    }
    WIRE_SET(message, sum, histogram->sum);
    WIRE_SET(message, max, histogram->max);
    return message;
}

int histogram_decode(struct histogram *histogram, const Iolab__Histogram *message,
                     struct error *err)
{
    if (!message || message->n_buckets != message->n_counts)
        return fail(err, "a histogram is missing or incomplete");
    memset(histogram, 0, sizeof *histogram);
    for (size_t i = 0; i < message->n_buckets; i++) {
        if (message->buckets[i] > histogram_bucket(message->max))
            return fail(err, "a histogram has a bucket above its maximum");
        histogram->counts[message->buckets[i]] += message->counts[i];
    }
    histogram->sum = message->sum;
    histogram->max = message->max;
    return 0;
}
