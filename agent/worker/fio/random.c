#include "agent/worker/fio/random.h"

#include <math.h>

#include "common/alloc.h"
#include "common/prng.h"

#define DEFAULT_RANDSEED 0x89
#define REPEATED_OFFSET_SEED UINT32_C(0xb1899bed)
#define SEED_MULTIPLIER UINT32_C(0x9e370001)
#define SCATTER UINT64_C(0x61c8864680b583eb) /* spreads popular ranks over the file */
#define ZETA_TERMS 10000000
#define NORMAL_TERMS 12

bool fio_repeats_passes(const Iolab__Job *job)
{
    return job->randrepeat && !job->has_randseed;
}

static uint32_t seed_for(const struct fio_seeds *seeds, enum fio_purpose purpose)
{
    const Iolab__Job *job = seeds->job;
    uint32_t seed = job->has_randseed ? (uint32_t)job->randseed : DEFAULT_RANDSEED;

    /* Unless randrepeat=0, the offsets of a job's first thread take no notice of randseed. */
    if (purpose == FIO_OFFSETS && job->randrepeat && !(job->has_randseed && seeds->is_clone))
        return REPEATED_OFFSET_SEED * (seeds->thread + 1);
    if (job->allrandrepeat)
        return REPEATED_OFFSET_SEED * (seeds->thread + 1) + purpose;
    if (!job->randrepeat && !job->has_randseed)
        return (uint32_t)prng_derive(seeds->entropy, purpose);
    for (unsigned i = 0; i < 4 + (unsigned)purpose; i++)
        seed *= SEED_MULTIPLIER;
    return seed * (seeds->thread + 1) + purpose;
}

struct fio_random fio_random_for(const struct fio_seeds *seeds, enum fio_purpose purpose)
{
    static const uint32_t floors[] = {1, 7, 15};
    uint32_t seed = seed_for(seeds, purpose), part = 53;
    struct fio_random random;

    for (size_t i = 0; i < COUNT_OF(floors); i++) {
        part = part * 69069 ^ seed;
        random.parts[i] = part = part < floors[i] ? part + floors[i] : part;
    }
    for (int i = 0; i < 6; i++)
        fio_random_next(&random);
    return random;
}

static uint32_t step(uint32_t *part, unsigned k, unsigned q, unsigned s)
{
    return *part = (*part & UINT32_MAX << (32 - k)) << s ^ (*part << q ^ *part) >> (k - s);
}

uint32_t fio_random_next(struct fio_random *random)
{
    return step(&random->parts[0], 31, 13, 12) ^ step(&random->parts[1], 29, 2, 4) ^
           step(&random->parts[2], 28, 3, 17);
}

uint64_t fio_random_below(struct fio_random *random, uint64_t limit)
{
    uint32_t draw = fio_random_next(random);

    if (limit > UINT32_MAX) /* fio turns to a wider generator too, though to another */
        return ((uint64_t)draw << 32 | fio_random_next(random)) % limit;
    return (uint64_t)((double)limit * (draw * 0x1p-32));
}

/* Without a randseed fio goes by the file's path, so no sequence is the right one. */
void fio_skew_init(struct fio_skew *skew, const struct fio_seeds *seeds, uint64_t count)
{
    const Iolab__Distribution *wanted = seeds->job->random_distribution;
    double theta = wanted->parameter;

    *skew = (struct fio_skew){
        .random = fio_random_for(seeds, FIO_OFFSETS),
        .count = count,
        .kind = wanted->kind,
        .theta = theta,
    };
    if (skew->kind == IOLAB__DISTRIBUTION__KIND__NORMAL) {
        skew->blur = MIN((uint64_t)ceil((double)count * wanted->parameter / 100), count / 2);
        return;
    }
    skew->rotation = fio_random_next(&skew->random);
    if (skew->kind == IOLAB__DISTRIBUTION__KIND__PARETO) {
        skew->theta = log(theta) / log(1 - theta);
        return;
    }
    for (uint64_t rank = 1; rank <= MIN(count, ZETA_TERMS); rank++)
        skew->zeta += pow(1 / (double)rank, theta);
    skew->eta = (1 - pow(2 / (double)count, 1 - theta)) / (1 - (1 + pow(0.5, theta)) / skew->zeta);
}

/* The approximation of Gray and others, "Quickly generating billion-record synthetic databases". */
static uint64_t zipf_rank(struct fio_skew *zipf)
{
    double unit = fio_random_next(&zipf->random) / (double)UINT32_MAX, rank;

    if (unit * zipf->zeta < 1 + pow(0.5, zipf->theta))
        return unit * zipf->zeta >= 1;
    rank = (double)zipf->count * pow(zipf->eta * unit - zipf->eta + 1, 1 / (1 - zipf->theta));
    return rank > 0 ? (uint64_t)MIN(rank, 0x1p62) : 0;
}

static uint64_t normal_rank(struct fio_skew *normal)
{
    uint64_t sum = 0, rank;
    int64_t shift;

    for (int i = 0; i < NORMAL_TERMS; i++)
        sum += fio_random_next(&normal->random) % (normal->count + 1);
    rank = (sum + NORMAL_TERMS - 1) / NORMAL_TERMS;
    if (!normal->blur)
        return rank;
    shift = (int64_t)fio_random_below(&normal->random, normal->blur) - (int64_t)(normal->blur / 2);
    while (shift && rank + (uint64_t)shift >= normal->count)
        shift /= 2;
    return rank + (uint64_t)shift;
}

static uint64_t pareto_rank(struct fio_skew *pareto)
{
    double unit = fio_random_next(&pareto->random) / (double)UINT32_MAX;

    return (uint64_t)((double)(pareto->count - 1) * pow(unit, pareto->theta));
}

uint64_t fio_skew_next(struct fio_skew *skew)
{
    uint64_t rank = skew->kind == IOLAB__DISTRIBUTION__KIND__ZIPF     ? zipf_rank(skew)
                    : skew->kind == IOLAB__DISTRIBUTION__KIND__PARETO ? pareto_rank(skew)
                                                                      : normal_rank(skew);

    return (rank * SCATTER + skew->rotation) % skew->count;
}
