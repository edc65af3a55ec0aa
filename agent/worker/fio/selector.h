/* Which file and which direction come next, as fio takes them in turn. */
#pragma once

#include "agent/worker/fio/random.h"
#include "common/alloc.h"

#define NO_FILE UINT32_MAX

struct fio_selector {
    struct fio_seeds seeds;
    struct fio_file {
        bool open;  /* the caller sets it, once it has opened the file */
        bool spent; /* it has no more to give in this pass */
    } * files;
    uint32_t file_count, spent_count, current, next;
    uint64_t burst_left;
    bool ended; /* no further pass will find a file */

    enum direction direction;
    unsigned read_percent;
    uint64_t issued[FIO_DIRECTIONS]; /* operations; the caller counts them */
    uint64_t keep_until;             /* the direction stands until it has issued this many */
    struct fio_random file_random, direction_random;
};

void fio_selector_init(struct fio_selector *selector, const struct fio_seeds *seeds,
                       uint32_t file_count, struct arena *arena);

/* For a new pass: every file is closed, and none is spent. */
void fio_selector_restart(struct fio_selector *selector);

/* NO_FILE once all are spent. */
uint32_t fio_selector_next_file(struct fio_selector *selector);
void fio_selector_finish_file(struct fio_selector *selector, uint32_t file);

/* A read or a write. */
enum direction fio_selector_next_direction(struct fio_selector *selector);
