#include "agent/monitor/series.h"

#include <stdlib.h>
#include <string.h>

#include "common/alloc.h"

#define SLIVERS_PER_INTERVAL 4

void series_init(struct series *series, size_t width, uint64_t interval, size_t most_intervals)
{
    *series =
        (struct series){.interval = interval, .width = width, .most_edges = most_intervals | 1};
}

void series_free(struct series *series)
{
    free(series->rows);
}

static uint64_t *row(const struct series *series, size_t edge)
{
    return series->rows + edge * (series->width + 1);
}

/* There is an odd number of edges, so the first and the last both stay. */
static void coarsen(struct series *series)
{
    for (size_t edge = 2; edge < series->edges; edge += 2)
        memcpy(row(series, edge / 2), row(series, edge), (series->width + 1) * sizeof(uint64_t));
    series->edges = series->edges / 2 + 1;
    series->interval *= 2;
}

void series_add(struct series *series, uint64_t time, const uint64_t *readings)
{
    if (series->edges == series->capacity) {
        series->capacity = MAX(series->capacity * 2, 32);
        series->rows =
            xrealloc(series->rows, series->capacity * (series->width + 1), sizeof(uint64_t));
    }
    row(series, series->edges)[0] = time;
    memcpy(row(series, series->edges) + 1, readings, series->width * sizeof(uint64_t));
    if (++series->edges == series->most_edges)
        coarsen(series);
}

void series_end(struct series *series, uint64_t time, const uint64_t *readings)
{
    while (series->edges > 1 &&
           time < series_time(series, series->edges - 1) + series->interval / SLIVERS_PER_INTERVAL)
        series->edges--;
    series_add(series, time, readings);
}

uint64_t series_next(const struct series *series)
{
    uint64_t last = series_time(series, series->edges - 1);

    return ((last + series->interval / SLIVERS_PER_INTERVAL) / series->interval + 1) *
           series->interval;
}

uint64_t series_time(const struct series *series, size_t edge)
{
    return row(series, edge)[0];
}

uint64_t series_reading(const struct series *series, size_t edge, size_t column)
{
    return row(series, edge)[1 + column];
}
