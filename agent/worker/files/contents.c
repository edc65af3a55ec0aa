#include "agent/worker/files/contents.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>

#include "agent/os/os.h"
#include "agent/worker/load/buffers.h"
#include "common/clock.h"
#include "common/files.h"

#define FILL_BYTES ((size_t)128 << 10)

static bool fills_zeros(const Iolab__Job *job)
{
    return job->buffer_data == IOLAB__BUFFER_DATA__BUFFER_DATA_ZERO;
}

void contents_open(struct contents *contents, const Iolab__Job *job, uint64_t region,
                   struct cell *progress)
{
    uint64_t nonce = clock_ns(CLOCK_REALTIME);

    *contents =
        (struct contents){job, .prng = {nonce}, .block_size = FILL_BYTES, .progress = progress};
    data_init(&contents->data, job, (struct data_seed){.nonce = nonce}, region);
    if (job_shapes_data(job))
        contents->block_size =
            (size_t)(MAX(FILL_BYTES / contents->data.unit, 1) * contents->data.unit);
    contents->block = xcalloc(1, contents->block_size);
    if (job_shapes_data(job))
        data_prepare(job, contents->block, contents->block_size);
}

void contents_close(struct contents *contents)
{
    free(contents->block);
}

/* Returns an errno value. */
static int reserve(int fd, Iolab__Fallocate how, uint64_t size)
{
    switch (how) {
    case IOLAB__FALLOCATE__FALLOCATE_NATIVE: /* by fio's definition, only where it is possible */
        return os_preallocate(fd, size, false) && errno != EOPNOTSUPP ? errno : 0;
    case IOLAB__FALLOCATE__FALLOCATE_KEEP:
        return os_preallocate(fd, size, true) ? errno : 0;
    case IOLAB__FALLOCATE__FALLOCATE_POSIX:
        return posix_fallocate(fd, 0, (off_t)size);
    case IOLAB__FALLOCATE__FALLOCATE_TRUNCATE:
        return ftruncate(fd, (off_t)size) ? errno : 0;
    default:
        return 0;
    }
}

static int fill(struct contents *contents, int fd, uint64_t from, uint64_t size)
{
    struct reading done = cell_read(contents->progress);
    int code = from && lseek(fd, (off_t)from, SEEK_SET) < 0 ? errno : 0;

    for (uint64_t at = from; at < size && !code; at += contents->block_size) {
        size_t length = (size_t)MIN(contents->block_size, size - at);

        if (job_shapes_data(contents->job))
            data_fill(&contents->data, contents->block, length, at);
        else if (!fills_zeros(contents->job))
            buffers_fill_random(contents->block, length, &contents->prng);
        code = file_write_all(fd, contents->block, length) ? errno : 0;
        cell_write(contents->progress, done.first += length, done.second);
    }
    return code;
}

int contents_lay_out(struct contents *contents, int fd, uint64_t from, uint64_t size,
                     bool needs_length)
{
    int code = size ? reserve(fd, contents->job->fallocate, size) : 0;

    if (!code && job_prefills(contents->job))
        return fill(contents, fd, from, size);
    return !code && needs_length && ftruncate(fd, (off_t)size) ? errno : code;
}

void contents_name_recipe(const Iolab__Job *job, char *recipe, size_t size)
{
    uint64_t shape[] = {job->buffer_compress_percentage,
                        job->buffer_compress_chunk,
                        job->dedupe_percentage,
                        job->dedupe_mode,
                        job->dedupe_working_set_percentage,
                        job->dedupe_percentage ? job_block_sizes(job, DIR_WRITE).least : 0,
                        job->buffer_pattern ? XXH3_64bits(job->buffer_pattern->bytes.data,
                                                          job->buffer_pattern->bytes.len)
                                            : 0};

    if (job_prefills(job) && job_shapes_data(job))
        snprintf(recipe, size, "%" PRIx64 "-%d", (uint64_t)XXH3_64bits(shape, sizeof shape),
                 (int)job->fallocate);
    else
        snprintf(recipe, size, "%s-%d",
                 !job_prefills(job) ? "unfilled"
                 : fills_zeros(job) ? "zeros"
                                    : "random",
                 (int)job->fallocate);
}
