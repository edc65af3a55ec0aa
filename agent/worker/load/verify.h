/*
 * Writing data that can be checked, and checking it. Each unit of a write starts with a header that
 * says where and when it was written, and holds an xxHash of the rest. The format is little-endian,
 * and later versions must be able to read it.
 */
#pragma once

#include "agent/engines/engine.h"

#define VERIFY_RANGES 64

/* What all the units of one pass over one file have in common. */
struct signature {
    uint64_t file;  /* a hash of its path */
    uint64_t stamp; /* the wall clock when the trial began */
    uint64_t pass;
    uint64_t cover_start, cover_end; /* a range that the pass wrote all of; else both 0 */
};

struct verifier {
    const struct engine_file *files;
    uint64_t *file_hashes;
    uint64_t unit, least_size, stamp, pass;
    bool pass_covers_all;
    const Iolab__BytePattern *pattern; /* or NULL, for random bytes */
    bool is_bare;                      /* a block is that pattern, with no header */

    /* For a job that only reads: the first unit seen of each range that a pass covered. */
    struct first_unit {
        struct signature signature;
        uint64_t offset;
        uint32_t file;
    } first_units[VERIFY_RANGES];
};

void verify_init(struct verifier *verifier, const Iolab__Job *job, const struct engine_file *files,
                 size_t file_count, struct arena *arena);

/* Fills the buffer of a write. */
void verify_stamp(const struct verifier *verifier, const struct request *request);

/* Checks a read against what this pass wrote there. */
int verify_own(const struct verifier *verifier, const struct request *request, struct error *err);

/* Checks a read of what some earlier job wrote. */
int verify_found(struct verifier *verifier, const struct request *request, struct error *err);
