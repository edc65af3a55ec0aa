/*
 * The random numbers of fio 3.33, so that a job with like_fio draws the very offsets, sizes and
 * directions that fio would. The generator is L'Ecuyer's taus88.
 */
#pragma once

#include "proto/job.h"

/* fio keeps a generator for each purpose. The numbers decide their seeds. */
enum fio_purpose {
    FIO_READ_SIZES = 0,
    FIO_WRITE_SIZES = 1,
    FIO_READ_WRITE_MIX = 4,
    FIO_FILES = 5,
    FIO_OFFSETS = 6,
    FIO_FILE_SIZES = 7,
    FIO_RANDOM_OR_NEXT = 10, /* each direction has its own, from the same seed */
    FIO_ZONES = 16,
};

/* All that a thread's seeds follow from. */
struct fio_seeds {
    const Iolab__Job *job;
    uint32_t thread;  /* from 0, over the whole plan */
    bool is_clone;    /* not its job's first */
    uint64_t entropy; /* for a job whose sequence is not to be repeated */
};

struct fio_random {
    uint32_t parts[3];
};

/* Whether each pass draws the same numbers as the first. */
bool fio_repeats_passes(const Iolab__Job *job);

struct fio_random fio_random_for(const struct fio_seeds *seeds, enum fio_purpose purpose);
uint32_t fio_random_next(struct fio_random *random);

/* In [0, limit). */
uint64_t fio_random_below(struct fio_random *random, uint64_t limit);

/* Block numbers as random_distribution=zipf, pareto or normal spreads them. */
struct fio_skew {
    struct fio_random random;
    uint64_t count, rotation;
    Iolab__Distribution__Kind kind;
    double theta, zeta, eta; /* zipf; pareto has the first */
    uint64_t blur;           /* normal */
};

void fio_skew_init(struct fio_skew *skew, const struct fio_seeds *seeds, uint64_t count);
uint64_t fio_skew_next(struct fio_skew *skew);
