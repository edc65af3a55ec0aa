/*
 * Readings of some running totals, at the edges of intervals. When it is full it forgets every
 * other edge and doubles its interval, so a longer trial takes no more memory and loses no count.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct series {
    uint64_t interval;
    size_t width, most_edges;
    uint64_t *rows; /* each is a time, then `width` readings */
    size_t edges, capacity;
};

void series_init(struct series *series, size_t width, uint64_t interval, size_t most_intervals);
void series_free(struct series *series);

/* The first edge opens the first interval. */
void series_add(struct series *series, uint64_t time, const uint64_t *readings);

/* Adds the last edge. A last interval too short to give a meaningful rate joins the one before. */
void series_end(struct series *series, uint64_t time, const uint64_t *readings);

/* When the next edge is due: on a multiple of the interval, and not just after the last edge. */
uint64_t series_next(const struct series *series);

uint64_t series_time(const struct series *series, size_t edge);
uint64_t series_reading(const struct series *series, size_t edge, size_t column);
