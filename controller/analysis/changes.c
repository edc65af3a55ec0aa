#include "controller/analysis/changes.h"

#include <math.h>
#include <string.h>

#include "controller/analysis/pieces.h"
#include "controller/analysis/stats.h"

#define WILD 3.5         /* deviations from both neighbours */
#define NEARLY_AS_GOOD 6 /* a fit this many variances worse is still plausible */
#define LEAST_VARIANCE 1e-10
#define MOST_CORRELATION 0.98
#define FEW 16         /* no one value makes a level that is longer than this */
#define STRICTNESS 1.3 /* more would miss slow trends, and less would report drift */

/* The values that are not wild, in pieces; and how they stray from those. */
struct fit {
    struct pieces pieces;
    size_t *places; /* of each among all the values */
    double least_fall, least_rise;

    double variance, freedom;
    double fresh;   /* the part of the variance that the residual before does not foretell */
    double widened; /* the variance, as it tells on a mean of many */
    double needed;  /* the strength of a change that is significant */
};

/* Something that a simpler fit would do without: a cut, or the slopes of some pieces. */
struct part {
    size_t first, end; /* the pieces; or for a cut, both are its number */
    double strength;   /* t squared */
    bool holds;
};

static bool is_wild(const double *values, size_t count, size_t at, double deviation)
{
    double left = values[at] - values[at ? at - 1 : 1];
    double right = values[at] - values[at + 1 < count ? at + 1 : at - 1];

    return left * right > 0 && MIN(fabs(left), fabs(right)) > WILD * deviation;
}

static struct line line_of(const struct fit *fit, size_t piece)
{
    return pieces_line(&fit->pieces, fit->pieces.list[piece]);
}

static double price_of(double variance, size_t length)
{
    return 2 * log((double)length) * variance;
}

/* The correlation is Durbin and Watson's, from how much the residuals differ from each other. */
static void measure_noise(struct fit *fit)
{
    const struct pieces *pieces = &fit->pieces;
    double squares = 0, jitter = pieces->jitter, last = 0, p;

    fit->freedom = (double)pieces->length;
    FOR_EACH (piece, *pieces) {
        struct line line = pieces_line(pieces, *piece);
        const double *first = &pieces->values[piece->from];
        double jump = line_at(line, (double)piece->from) - last;

        squares += line.misfit;
        jitter -= line.slope *
                  (2 * (pieces->values[piece->to - 1] - *first) - line.slope * (line.count - 1));
        jitter -= piece->from ? jump * (2 * (first[0] - first[-1]) - jump) : 0;
        last = line_at(line, (double)piece->to - 1);
        fit->freedom -= 1 + piece->is_sloped;
    }
    fit->variance = MAX(squares / fit->freedom, LEAST_VARIANCE);
    p = fit->variance > LEAST_VARIANCE ? 1 - jitter / (2 * squares) : 0;
    p = MAX(p, 0);
    fit->fresh = fit->variance * (1 - p) * (1 - p) + p * jitter / fit->freedom;
    p = MIN(p, MOST_CORRELATION);
    fit->widened = fit->variance * (1 + p) / (1 - p);
}

/* With several cuts, each was chosen together with another, from far more ways. */
static void set_threshold(struct fit *fit)
{
    double places = (double)fit->pieces.length - 2 * SHORTEST_LEVEL + 1;
    double alpha = ALPHA / 2 / (places * (fit->pieces.count > 2 ? sqrt(places) : 1));

    fit->needed = pow(stats_half_width((struct estimate){0, 1, fit->freedom}, alpha), 2);
}

static bool matters(const struct fit *fit, double size)
{
    return size < -fit->least_fall || size > fit->least_rise;
}

/* The mean of a few values is never less sure than one value. */
static double variance_at(const struct fit *fit, struct line line, double place)
{
    return MIN(fit->widened * line_doubt(line, place), fit->variance);
}

static struct estimate step_at(const struct fit *fit, size_t cut)
{
    struct line left = line_of(fit, cut - 1), right = line_of(fit, cut);
    double place = (double)fit->pieces.list[cut].from - 0.5;

    return (struct estimate){line_at(right, place) - line_at(left, place),
                             variance_at(fit, left, place) + variance_at(fit, right, place),
                             fit->freedom};
}

/* Whether a step stands without the value of its shorter level that does most to make it one. */
static bool stands_without_extreme(const struct fit *fit, size_t cut, struct estimate step)
{
    bool later = line_of(fit, cut).count <= line_of(fit, cut - 1).count;
    struct piece piece = fit->pieces.list[cut - !later];
    struct line line = pieces_line(&fit->pieces, piece);
    double sign = (step.mean > 0) == later ? 1 : -1, furthest = 0;

    if (line.count > FEW)
        return true;
    for (size_t i = piece.from; i < piece.to; i++)
        furthest = MAX(furthest, sign * (fit->pieces.values[i] - line_at(line, (double)i)));
    step.mean = MAX(fabs(step.mean) - furthest / (line.count - 1), 0);
    step.variance += fit->variance * (1 / (line.count - 1) - 1 / line.count);
    return stats_p_value(step) < ALPHA / 5;
}

/* A bend that is placed a little wrongly leaves a gap, so a step there needs more strength. */
static bool is_step(const struct fit *fit, size_t cut)
{
    struct estimate step = step_at(fit, cut);
    bool may_be_bend = fit->pieces.list[cut - 1].is_sloped != fit->pieces.list[cut].is_sloped;
    double needed = fit->needed * (may_be_bend ? 2 : 1);

    return matters(fit, step.mean) && step.mean * step.mean > needed * step.variance &&
           stands_without_extreme(fit, cut, step);
}

/* Beside a slope, a cut that is no step may hold as a bend. */
static struct part judge_cut(const struct fit *fit, size_t cut)
{
    const struct pieces *pieces = &fit->pieces;
    struct piece both = pieces_joined(pieces, cut, price_of(fit->variance, pieces->length));
    double loss = pieces_line(pieces, both).misfit -
                  pieces_misfit_if_cut(pieces, cut, pieces->list[cut].from);
    bool bends = pieces->list[cut - 1].is_sloped || pieces->list[cut].is_sloped;

    return (struct part){cut, cut, loss / fit->widened,
                         (bends && loss / fit->widened > fit->needed) || is_step(fit, cut)};
}

/* One trend is all the pieces in a row that slope the same way. */
static size_t end_of_trend(const struct fit *fit, size_t first)
{
    size_t end = first + 1;

    while (end < fit->pieces.count && line_of(fit, end).slope * line_of(fit, first).slope > 0)
        end++;
    return end;
}

/* The level at one end of a trend. Where that is a bend, a flat neighbour knows it better. */
static double level_beside(const struct fit *fit, size_t piece, bool at_end)
{
    struct piece own = fit->pieces.list[piece];
    size_t cut = piece + at_end, other = at_end ? piece + 1 : piece - 1;

    if (cut && cut < fit->pieces.count && !fit->pieces.list[other].is_sloped && !is_step(fit, cut))
        return line_of(fit, other).mean;
    return line_at(line_of(fit, piece), (double)(at_end ? own.to - 1 : own.from));
}

static double size_of_trend(const struct fit *fit, size_t first, size_t end)
{
    double size = level_beside(fit, end - 1, true) - level_beside(fit, first, false);

    for (size_t cut = first + 1; cut < end; cut++)
        size -= is_step(fit, cut) ? step_at(fit, cut).mean : 0;
    return size;
}

static struct part judge_trend(const struct fit *fit, size_t first)
{
    struct part part = {first, .end = end_of_trend(fit, first)};
    double size = size_of_trend(fit, first, part.end);

    for (size_t i = first; i < part.end; i++)
        part.strength += pow(line_of(fit, i).slope, 2) * line_of(fit, i).spread / fit->widened;
    part.holds =
        part.strength > fit->needed && matters(fit, size) && size * line_of(fit, first).slope > 0;
    return part;
}

static struct part weaker(struct part one, struct part other)
{
    return (one.holds == other.holds ? one.strength <= other.strength : other.holds) ? one : other;
}

/* Of infinite strength, if the fit is one flat piece. */
static struct part weakest_part(const struct fit *fit)
{
    struct part weakest = {.strength = INFINITY, .holds = true};

    for (size_t cut = 1; cut < fit->pieces.count; cut++)
        weakest = weaker(weakest, judge_cut(fit, cut));
    for (size_t i = 0; i < fit->pieces.count; i = end_of_trend(fit, i))
        if (fit->pieces.list[i].is_sloped)
            weakest = weaker(weakest, judge_trend(fit, i));
    return weakest;
}

/* Schwarz's criterion. The pieces nearly meet at a bend, so that costs half as much as a step. */
static double cost_of(const struct fit *fit)
{
    double length = (double)fit->pieces.length, terms = length - fit->freedom;

    for (size_t cut = 1; cut < fit->pieces.count; cut++)
        terms -= is_step(fit, cut) ? 0 : 0.5;
    return (length - 1) * log(fit->fresh) + STRICTNESS * price_of(terms, fit->pieces.length);
}

/*
 * Enough pieces can follow any drift, and leave residuals that seem independent. So it prunes all
 * the way down, and of the fits on the way in which every part holds, keeps the least costly.
 */
static void prune(struct fit *fit, struct arena *arena)
{
    struct pieces *pieces = &fit->pieces;
    struct piece *kept = arena_calloc(arena, pieces->count, sizeof *kept);
    struct fit best = *fit;
    double least = INFINITY;

    for (;;) {
        struct part part;

        measure_noise(fit);
        set_threshold(fit);
        part = weakest_part(fit);
        if (part.holds && cost_of(fit) < least) {
            least = cost_of(fit);
            best = *fit;
            best.pieces.list = memcpy(kept, pieces->list, pieces->count * sizeof *kept);
        }
        if (!part.end)
            break;
        if (part.first == part.end)
            pieces_join(pieces, part.first, price_of(fit->variance, pieces->length));
        else
            pieces_flatten(pieces, part.first, part.end);
    }
    *fit = best;
}

static struct change describe_step(const struct fit *fit, size_t cut)
{
    const struct pieces *pieces = &fit->pieces;
    size_t at = pieces->list[cut].from, earliest = at, latest = at;
    double plausible = pieces_misfit_if_cut(pieces, cut, at) + NEARLY_AS_GOOD * fit->widened;
    double before = line_at(line_of(fit, cut - 1), (double)at - 0.5);

    while (earliest - 1 > pieces->list[cut - 1].from &&
           pieces_misfit_if_cut(pieces, cut, earliest - 1) < plausible)
        earliest--;
    while (latest + 1 < pieces->list[cut].to &&
           pieces_misfit_if_cut(pieces, cut, latest + 1) < plausible)
        latest++;
    return (struct change){CHANGE_STEP,
                           fit->places[at],
                           fit->places[at],
                           fit->places[earliest - 1] + 1,
                           fit->places[latest],
                           .before = before,
                           .after = before + step_at(fit, cut).mean};
}

static struct change describe_trend(const struct fit *fit, size_t first, size_t end)
{
    size_t at = fit->places[fit->pieces.list[first].from];
    size_t until = fit->places[fit->pieces.list[end - 1].to - 1];
    double before = level_beside(fit, first, false);

    return (struct change){CHANGE_TREND,
                           at,
                           until,
                           at + 1,
                           until,
                           .before = before,
                           .after = before + size_of_trend(fit, first, end)};
}

static struct changes describe(const struct fit *fit, struct arena *arena)
{
    struct changes changes = {0};

    for (size_t i = 0, end = 0; i < fit->pieces.count; i++) {
        if (i && is_step(fit, i))
            *ARENA_PUSH(arena, changes.list, changes.count) = describe_step(fit, i);
        if (i >= end && fit->pieces.list[i].is_sloped) {
            end = end_of_trend(fit, i);
            *ARENA_PUSH(arena, changes.list, changes.count) = describe_trend(fit, i, end);
        }
    }
    return changes;
}

/* A wild value has the level of the one before it. */
static void fill_levels(const struct fit *fit, double *levels, size_t count)
{
    size_t filled = 0;

    for (size_t i = 0; i < fit->pieces.count; i++) {
        struct piece piece = fit->pieces.list[i];
        double start = piece.is_sloped ? level_beside(fit, i, false) : line_of(fit, i).mean;
        double rise = piece.is_sloped ? level_beside(fit, i, true) - start : 0;

        for (size_t k = piece.from; k < piece.to; k++)
            while (filled < (k + 1 < fit->pieces.length ? fit->places[k + 1] : count))
                levels[filled++] =
                    start + rise * (double)(k - piece.from) / (double)(piece.to - piece.from - 1);
    }
}

struct changes changes_find(const double *values, size_t count, double least_fall,
                            double least_rise, double *levels, struct arena *arena)
{
    double variance = MAX(stats_successive_spread(values, count).variance, LEAST_VARIANCE);
    struct arena scratch = {0};
    struct changes changes = {0};
    struct fit fit = {.places = arena_calloc(&scratch, count + 1, sizeof(size_t)),
                      .least_fall = least_fall,
                      .least_rise = least_rise};
    double *tame = arena_calloc(&scratch, count + 1, sizeof *tame);
    size_t length = 0;

    for (size_t i = 0; i < count; i++) {
        if (count < FEWEST_FOR_A_CHANGE || !is_wild(values, count, i, sqrt(variance))) {
            tame[length] = values[i];
            fit.places[length++] = i;
        }
    }
    if (length >= FEWEST_FOR_A_CHANGE) {
        fit.pieces = pieces_cut(tame, length, price_of(variance, length), &scratch);
        prune(&fit, &scratch);
        changes = describe(&fit, arena);
        fill_levels(&fit, levels, count);
    }
    for (size_t i = 0; length < FEWEST_FOR_A_CHANGE && i < count; i++)
        levels[i] = length ? stats_mean(tame, length) : values[i];
    arena_free(&scratch);
    return changes;
}
