#include "agent/worker/load/distribution.h"

#include <math.h>

#include "common/alloc.h"

#define NORMAL_TERMS 12

/* The area under x^-theta from 1 to x, and its inverse. */
static double area(double x, double theta)
{
    return theta == 1 ? log(x) : expm1((1 - theta) * log(x)) / (1 - theta);
}

static double area_inverse(double y, double theta)
{
    return exp(theta == 1 ? y : log1p(MAX(y * (1 - theta), -1)) / (1 - theta));
}

void distribution_init(struct distribution *distribution, const Iolab__Distribution *wanted,
                       enum direction direction, uint64_t count, uint64_t seed)
{
    *distribution = (struct distribution){.count = count};
    if (!wanted)
        return;
    distribution->kind = wanted->kind;
    distribution->parameter = wanted->parameter;
    distribution->zone_count = split_shares(wanted->zones, direction, &distribution->zones);
    shuffle_init(&distribution->scatter, count, seed);
    if (wanted->kind == IOLAB__DISTRIBUTION__KIND__ZIPF) {
        distribution->low = area(1.5, wanted->parameter) - 1;
        distribution->high = area((double)count + 0.5, wanted->parameter);
    }
    if (wanted->kind == IOLAB__DISTRIBUTION__KIND__PARETO)
        distribution->parameter = log(wanted->parameter) / log1p(-wanted->parameter);
    if (wanted->kind == IOLAB__DISTRIBUTION__KIND__ZONED && !distribution->zone_count)
        distribution->kind = IOLAB__DISTRIBUTION__KIND__UNIFORM;
}

static uint64_t clamped(double value, uint64_t count)
{
    return value > 0 ? MIN((uint64_t)MIN(value, 0x1p62), count - 1) : 0;
}

/* Rejection-inversion, after Hoermann and Derflinger: exact, with no sum over the ranks. */
static uint64_t zipf_rank(const struct distribution *zipf, struct prng *prng)
{
    double theta = zipf->parameter;

    for (;;) {
        double y = zipf->low + prng_unit(prng) * (zipf->high - zipf->low);
        double x = area_inverse(y, theta);
        uint64_t index = clamped(x - 0.5, zipf->count);
        double rank = (double)index + 1;

        /* The upper half of a rank's stretch is always accepted, and so are all of the first's. */
        if (x >= rank || !index || rank > 0x1p32 ||
            y >= area(rank + 0.5, theta) - pow(rank, -theta))
            return index;
    }
}

/* fio's shape: a deviation of a twelfth of the range, blurred by the parameter. */
static uint64_t normal_rank(const struct distribution *normal, struct prng *prng)
{
    double sum = 0, blur = (prng_unit(prng) - 0.5) * MIN(normal->parameter, 50) / 100;

    for (int i = 0; i < NORMAL_TERMS; i++)
        sum += prng_unit(prng);
    return clamped((sum / NORMAL_TERMS + blur) * (double)normal->count, normal->count);
}

size_t share_at(Iolab__Share *const *shares, size_t count, double unit)
{
    double left = unit * 100;
    size_t i = 0;

    while (i + 1 < count && (left -= shares[i]->percent) >= 0)
        i++;
    return i;
}

static uint64_t zoned_block(const struct distribution *zoned, struct prng *prng)
{
    size_t zone = share_at(zoned->zones, zoned->zone_count, prng_unit(prng));
    uint64_t before = 0, first, end;

    for (size_t i = 0; i < zone; i++)
        before += zoned->zones[i]->value;
    first = percent_of(zoned->count, before);
    end = percent_of(zoned->count, before + zoned->zones[zone]->value);
    return MIN(first + prng_below(prng, end - first), zoned->count - 1);
}

uint64_t distribution_draw(const struct distribution *distribution, struct prng *prng)
{
    switch (distribution->kind) {
    case IOLAB__DISTRIBUTION__KIND__ZIPF:
        return shuffle_at(&distribution->scatter, zipf_rank(distribution, prng));
    case IOLAB__DISTRIBUTION__KIND__NORMAL:
        return shuffle_at(&distribution->scatter, normal_rank(distribution, prng));
    case IOLAB__DISTRIBUTION__KIND__PARETO: /* h of the blocks get 1 - h of the accesses */
        return shuffle_at(
            &distribution->scatter,
            clamped(pow(prng_unit(prng), distribution->parameter) * (double)distribution->count,
                    distribution->count));
    case IOLAB__DISTRIBUTION__KIND__ZONED:
        return zoned_block(distribution, prng);
    default:
        return prng_below(prng, distribution->count);
    }
}
