/*
 * A log-linear histogram of 64-bit values. Values under 256 have a bucket each; above that, each
 * power of two is cut into 128, so a bucket is under 0.8% wide. Bucket numbers go over the wire:
 * the layout can never change. A histogram that is zeroed is empty.
 */
#pragma once

#include <stdint.h>

#include "common/alloc.h"
#include "proto/iolab.pb-c.h"

#define HISTOGRAM_BITS 7
#define HISTOGRAM_BUCKETS ((65u - HISTOGRAM_BITS) << HISTOGRAM_BITS)

struct histogram {
    uint64_t sum, max;
    uint64_t counts[HISTOGRAM_BUCKETS];
};

static inline unsigned histogram_bucket(uint64_t value)
{
    unsigned shift = 63 - HISTOGRAM_BITS - (unsigned)__builtin_clzll(value | 1u << HISTOGRAM_BITS);

    return (shift << HISTOGRAM_BITS) + (unsigned)(value >> shift);
}

static inline void histogram_add(struct histogram *histogram, uint64_t value)
{
    histogram->counts[histogram_bucket(value)]++;
    histogram->sum += value;
    if (value > histogram->max)
        histogram->max = value;
}

/* The least and the greatest value of a bucket. */
uint64_t histogram_low(unsigned bucket);
uint64_t histogram_high(unsigned bucket);

uint64_t histogram_count(const struct histogram *histogram);
void histogram_merge(struct histogram *into, const struct histogram *from);

/* By nearest rank: the middle of that value's bucket, but never above the maximum. */
uint64_t histogram_percentile(const struct histogram *histogram, double percent);

Iolab__Histogram *histogram_encode(const struct histogram *histogram, struct arena *arena);

/* Overwrites `histogram`. Fails if the message names a bucket that does not exist. */
int histogram_decode(struct histogram *histogram, const Iolab__Histogram *message,
                     struct error *err);
