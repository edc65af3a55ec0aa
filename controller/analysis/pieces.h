/* A series cut into pieces, each flat or sloped, by least squares. changes.h judges the cuts. */
#pragma once

#include <stdbool.h>

#include "common/alloc.h"

#define SHORTEST_LEVEL 2
#define SHORTEST_SLOPE 6

/* The values from `from` up to `to`. */
struct piece {
    size_t from, to;
    bool is_sloped;
};

struct pieces {
    double *values;
    double *sums, *moments, *squares; /* running, from 0: of each, times its place, and squared */
    double jitter;                    /* the sum of squared differences between neighbours */
    size_t length;
    struct piece *list;
    size_t count;
};

/* A piece's best fit. */
struct line {
    double centre, mean, slope;
    double count, spread; /* of its places: how many, and their sum of squares about the centre */
    double misfit;
};

/* The pieces with the least misfit, when each cut and each slope costs `price`. */
struct pieces pieces_cut(double *values, size_t length, double price, struct arena *arena);

struct line pieces_line(const struct pieces *pieces, struct piece piece);

static inline double line_at(struct line line, double place)
{
    return line.mean + line.slope * (place - line.centre);
}

/* The variance of that, where one value's is 1. */
static inline double line_doubt(struct line line, double place)
{
    double reach = place - line.centre;

    return 1 / line.count + (line.spread > 0 ? reach * reach / line.spread : 0);
}

/* Cut i lies before piece i. The misfit of the two pieces beside it, were it at this place. */
double pieces_misfit_if_cut(const struct pieces *pieces, size_t cut, size_t at);

/* The pieces beside a cut as one, which is sloped if that is worth `price`. */
struct piece pieces_joined(const struct pieces *pieces, size_t cut, double price);

/* These two move the cuts nearby to what are then their best places. */
void pieces_join(struct pieces *pieces, size_t cut, double price);
void pieces_flatten(struct pieces *pieces, size_t first, size_t end);
