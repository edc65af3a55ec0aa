/* Gives new files their space and their bytes, as fallocate, prefill and the job's data ask. */
#pragma once

#include "agent/worker/board.h"
#include "agent/worker/load/data.h"

struct contents {
    const Iolab__Job *job;
    struct data data;
    struct prng prng;
    char *block;
    size_t block_size;
    struct cell *progress; /* its first number rises by each byte that is written */
};

/* `region` is as for data_init. */
void contents_open(struct contents *contents, const Iolab__Job *job, uint64_t region,
                   struct cell *progress);
void contents_close(struct contents *contents);

/* The file is as it should be up to `from`. Returns an errno value. */
int contents_lay_out(struct contents *contents, int fd, uint64_t from, uint64_t size,
                     bool needs_length);

/* The same for two jobs only if the files of one would do for the other. */
void contents_name_recipe(const Iolab__Job *job, char *recipe, size_t size);
