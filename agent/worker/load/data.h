/* Data that has a pattern, or that compresses or deduplicates by so much. */
#pragma once

#include <stddef.h>

#include "common/prng.h"
#include "proto/job.h"

/* With dedupe_global, a thread repeats blocks of its peers too. */
struct data_seed {
    uint64_t nonce; /* the same for all the threads of a trial */
    uint32_t rank;  /* its own, which is below `peers` if it is one of them */
    uint32_t peers;
};

struct data {
    const Iolab__Job *job;
    struct data_seed seed;
    struct prng prng;
    uint64_t unit;              /* that is repeated whole, or is new */
    uint64_t made, working_set; /* in units */
};

/* `region` is how many bytes the working set is a part of. */
void data_init(struct data *data, const Iolab__Job *job, struct data_seed seed, uint64_t region);

/* Once for each buffer, before data_fill. What is the same in every write is put there now. */
void data_prepare(const Iolab__Job *job, char *buffer, size_t size);

/* Whether data_fill has anything to do. */
bool data_varies(const Iolab__Job *job);
void data_fill(struct data *data, char *buffer, size_t length, uint64_t offset);

/* A block that starts at this offset of its file. */
void data_repeat(const Iolab__BytePattern *pattern, char *block, size_t length, uint64_t offset);

/* The place of the first byte that is not as data_repeat would have it; or `length`. */
size_t data_check(const Iolab__BytePattern *pattern, const char *block, size_t length,
                  uint64_t offset);
