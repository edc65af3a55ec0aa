/* Which file and which direction come next, as fio takes them in turn. */
#pragma once

#include "agent/fio/random.h"
#include "proto/alloc.h"

#define NO_FILE UINT32_MAX

struct fio_turns {
    struct fio_seeds seeds;
    struct fio_file {
        bool open;  /* the caller sets it, once it has opened the file */
        bool spent; /* it has no more to give in this pass */
    } * files;
    uint32_t file_count, spent_count, current, next;
    uint64_t burst_left;
    bool ended; /* no further pass will find a file */

    enum direction direction;
    uint64_t issued[DATA_DIRECTIONS]; /* operations; the caller counts them */
    uint64_t keep_until;              /* the direction stands until it has issued this many */
    struct fio_random file_random, direction_random;
};

void fio_turns_init(struct fio_turns *turns, const struct fio_seeds *seeds, uint32_t file_count,
                    struct arena *arena);

/* For a new pass: every file is closed, and none is spent. */
void fio_turns_restart(struct fio_turns *turns);

/* NO_FILE once all are spent. */
uint32_t fio_turns_next_file(struct fio_turns *turns);
void fio_turns_spend_file(struct fio_turns *turns, uint32_t file);

/* A read or a write. */
enum direction fio_turns_next_direction(struct fio_turns *turns);
