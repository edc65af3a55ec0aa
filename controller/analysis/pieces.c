#include "controller/analysis/pieces.h"

#include <math.h>
#include <string.h>

#define NEAR 32 /* further back than this, only some places are tried as the start of a piece */

struct line pieces_line(const struct pieces *pieces, struct piece piece)
{
    double count = (double)(piece.to - piece.from);
    double sum = pieces->sums[piece.to] - pieces->sums[piece.from];
    struct line line = {(double)piece.from + (count - 1) / 2, sum / count, .count = count};

    if (piece.is_sloped) {
        line.spread = count * (count * count - 1) / 12;
        line.slope = (pieces->moments[piece.to] - pieces->moments[piece.from] - line.centre * sum) /
                     line.spread;
    }
    line.misfit = pieces->squares[piece.to] - pieces->squares[piece.from] - sum * line.mean -
                  line.slope * line.slope * line.spread;
    return line;
}

/* Gives a piece a slope if that is worth the price. Returns its misfit, with the price if so. */
static double shape(const struct pieces *pieces, struct piece *piece, double price)
{
    struct line line;
    double gain;

    piece->is_sloped = piece->to - piece->from >= SHORTEST_SLOPE;
    line = pieces_line(pieces, *piece);
    gain = line.slope * line.slope * line.spread;
    piece->is_sloped &= gain > price;
    return line.misfit + MIN(gain, price);
}

/* The best way to cut the values up to some place. */
struct ending_at {
    double cost;
    struct piece last;
};

static void try_start(const struct pieces *pieces, struct ending_at *best, size_t from, size_t to,
                      double price)
{
    struct piece piece = {from, to, false};
    double cost = best[from].cost + price + shape(pieces, &piece, price);

    if (cost < best[to].cost)
        best[to] = (struct ending_at){cost, piece};
}

static void partition(struct pieces *pieces, double price, struct arena *arena)
{
    struct ending_at *best = arena_calloc(arena, pieces->length + 1, sizeof *best);

    best[1].cost = INFINITY;
    for (size_t to = SHORTEST_LEVEL; to <= pieces->length; to++) {
        best[to].cost = INFINITY;
        try_start(pieces, best, 0, to, price);
        try_start(pieces, best, best[to - 1].last.from, to, price);
        for (size_t back = SHORTEST_LEVEL; back < to; back += 1 + back / NEAR)
            try_start(pieces, best, to - back, to, price);
    }
    for (size_t to = pieces->length; to; to = best[to].last.from)
        pieces->count++;
    pieces->list = arena_calloc(arena, pieces->count, sizeof *pieces->list);
    for (size_t i = pieces->count, to = pieces->length; i--; to = best[to].last.from)
        pieces->list[i] = best[to].last;
}

double pieces_misfit_if_cut(const struct pieces *pieces, size_t cut, size_t at)
{
    struct piece left = pieces->list[cut - 1], right = pieces->list[cut];

    left.to = right.from = at;
    left.is_sloped &= left.to - left.from > 1;
    right.is_sloped &= right.to - right.from > 1;
    return pieces_line(pieces, left).misfit + pieces_line(pieces, right).misfit;
}

static size_t shortest(const struct piece *piece)
{
    return piece->is_sloped ? SHORTEST_SLOPE : SHORTEST_LEVEL;
}

static void settle(struct pieces *pieces, size_t cut)
{
    struct piece *right = &pieces->list[cut], *left = right - 1;
    double least = pieces_misfit_if_cut(pieces, cut, right->from);

    for (size_t at = left->from + shortest(left); at + shortest(right) <= right->to; at++) {
        double misfit = pieces_misfit_if_cut(pieces, cut, at);

        if (misfit < least) {
            least = misfit;
            left->to = right->from = at;
        }
    }
}

static void settle_around(struct pieces *pieces, size_t first, size_t end)
{
    for (size_t cut = MAX(first, 1); cut <= end && cut < pieces->count; cut++)
        settle(pieces, cut);
}

/* A slope that runs through a step may be worth its price once, and yet not on each side. */
static void share_slope(struct pieces *pieces, size_t cut, double price)
{
    struct piece *pair = &pieces->list[cut - 1];
    double now = 0, moment = 0, spread = 0;

    for (size_t i = 0; i < 2; i++) {
        struct line line = pieces_line(pieces, (struct piece){pair[i].from, pair[i].to, true});

        if (line.count < SHORTEST_SLOPE)
            return;
        now += pair[i].is_sloped ? line.slope * line.slope * line.spread - price : 0;
        moment += line.slope * line.spread;
        spread += line.spread;
    }
    if (moment * moment / spread - price > now)
        pair[0].is_sloped = pair[1].is_sloped = true;
}

struct pieces pieces_cut(double *values, size_t length, double price, struct arena *arena)
{
    struct pieces pieces = {values, arena_calloc(arena, length + 1, sizeof(double)),
                            arena_calloc(arena, length + 1, sizeof(double)),
                            arena_calloc(arena, length + 1, sizeof(double)), .length = length};

    for (size_t i = 0; i < length; i++) {
        pieces.sums[i + 1] = pieces.sums[i] + values[i];
        pieces.moments[i + 1] = pieces.moments[i] + (double)i * values[i];
        pieces.squares[i + 1] = pieces.squares[i] + values[i] * values[i];
        pieces.jitter += i ? pow(values[i] - values[i - 1], 2) : 0;
    }
    partition(&pieces, price, arena);
    for (size_t cut = 1; cut < pieces.count; cut++)
        share_slope(&pieces, cut, price);
    settle_around(&pieces, 0, pieces.count);
    return pieces;
}

struct piece pieces_joined(const struct pieces *pieces, size_t cut, double price)
{
    struct piece both = {pieces->list[cut - 1].from, pieces->list[cut].to, false};

    shape(pieces, &both, price);
    return both;
}

void pieces_join(struct pieces *pieces, size_t cut, double price)
{
    pieces->list[cut - 1] = pieces_joined(pieces, cut, price);
    memmove(&pieces->list[cut], &pieces->list[cut + 1],
            (--pieces->count - cut) * sizeof *pieces->list);
    settle_around(pieces, cut - 1, cut);
}

void pieces_flatten(struct pieces *pieces, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        pieces->list[i].is_sloped = false;
    settle_around(pieces, first, end);
}
