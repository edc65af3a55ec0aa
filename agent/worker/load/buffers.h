/* One thread's I/O buffers, as iomem, buffer_lock and buffer_data ask for them. */
#pragma once

#include "common/alloc.h"
#include "common/prng.h"
#include "proto/job.h"

/*
 * There is one for each request. A job that reads and writes has two, so that what it reads never
 * becomes what it writes.
 */
struct buffers {
    char **each;
    size_t count, size;

    struct region *regions; /* to release */
    size_t region_count;
};

/* The index of an operation's first buffer. With DIRECTIONS, it is the number of all of them. */
uint32_t buffers_first(const Iolab__Job *job, enum direction direction);

/* How much memory one thread's buffers take. */
uint64_t buffers_bytes(const Iolab__Job *job);

/* The same in whole transparent huge pages, if it asks for them: one can be 512 MiB. */
uint64_t buffers_footprint(const Iolab__Job *job);

/* Whether this system has the kind of memory that the job asks for. */
int buffers_check(const Iolab__Job *job, struct error *err);

int buffers_allocate(struct buffers *buffers, const Iolab__Job *job, struct prng *prng,
                     struct arena *arena, struct error *err);
int buffers_release(struct buffers *buffers, struct error *err);

/* Random bytes. One buffer of them does not compress, but the same one over and over does. */
void buffers_fill_random(char *buffer, size_t length, struct prng *prng);

/* Changes a word in each sector, so that no two writes can be deduplicated. */
void buffers_scramble(char *buffer, size_t length, struct prng *prng);
