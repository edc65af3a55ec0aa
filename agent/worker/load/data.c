#include "agent/worker/load/data.h"

#include <string.h>

#include "agent/worker/load/buffers.h"
#include "proto/bounds.h"

void data_init(struct data *data, const Iolab__Job *job, struct data_seed seed, uint64_t region)
{
    uint64_t unit = job_block_sizes(job, DIR_WRITE).least;

    *data = (struct data){
        job,
        seed,
        {prng_derive(~seed.nonce, seed.rank)},
        unit,
        .working_set = MAX(percent_of(region / unit, job->dedupe_working_set_percentage), 1)};
}

/* Returns how much of the block the first copy takes. */
static size_t put_once(const Iolab__BytePattern *pattern, char *block, size_t length,
                       uint64_t offset)
{
    length = MIN(length, pattern->bytes.len);
    memcpy(block, pattern->bytes.data, length);
    for (size_t i = 0; pattern->has_offset_at && i < 8 && pattern->offset_at + i < length; i++)
        block[pattern->offset_at + i] = (char)(offset >> 8 * i);
    return length;
}

void data_repeat(const Iolab__BytePattern *pattern, char *block, size_t length, uint64_t offset)
{
    for (size_t done = put_once(pattern, block, length, offset); done < length; done *= 2)
        memcpy(block + done, block, MIN(done, length - done));
}

size_t data_check(const Iolab__BytePattern *pattern, const char *block, size_t length,
                  uint64_t offset)
{
    char once[MAX_PATTERN_LENGTH];
    size_t size = put_once(pattern, once, length, offset), at = 0;

    if (!memcmp(block, once, size) && !memcmp(block + size, block, length - size))
        return length;
    while (block[at] == once[at % size])
        at++;
    return at;
}

void data_prepare(const Iolab__Job *job, char *buffer, size_t size)
{
    if (job->buffer_pattern)
        data_repeat(job->buffer_pattern, buffer, size, 0);
    else
        memset(buffer, 0, size);
}

static bool is_partly_random(const Iolab__Job *job)
{
    return job->buffer_compress_percentage ? job->buffer_compress_percentage < 100
                                           : !job->buffer_pattern;
}

bool data_varies(const Iolab__Job *job)
{
    return is_partly_random(job) || (job->buffer_pattern && job->buffer_pattern->has_offset_at);
}

/* A unit's bytes follow from whose it is and its number, so repeating one takes no memory. */
static struct prng choose_unit(struct data *data)
{
    const Iolab__Job *job = data->job;
    uint64_t rank = data->seed.rank, number = data->made;

    if (!number || !job->dedupe_percentage ||
        prng_below(&data->prng, 100) >= job->dedupe_percentage) {
        data->made++;
    } else if (job->dedupe_mode == IOLAB__DEDUPE_MODE__DEDUPE_MODE_REPEAT) {
        number--;
    } else {
        number = prng_below(&data->prng, MIN(number, data->working_set));
        rank = rank < data->seed.peers ? prng_below(&data->prng, data->seed.peers) : rank;
    }
    return (struct prng){prng_derive(prng_derive(data->seed.nonce, rank), number)};
}

/* Each chunk starts with its random part, and the rest is as data_prepare left it. */
static void fill_unit(struct data *data, char *unit, size_t length)
{
    const Iolab__Job *job = data->job;
    size_t chunk = (size_t)(job->buffer_compress_percentage && job->buffer_compress_chunk
                                ? MIN(job->buffer_compress_chunk, data->unit)
                                : data->unit);
    size_t random = (size_t)percent_of(chunk, 100 - job->buffer_compress_percentage);
    struct prng prng = choose_unit(data);

    for (size_t at = 0; at < length; at += chunk)
        buffers_fill_random(unit + at, MIN(random, length - at), &prng);
}

void data_fill(struct data *data, char *buffer, size_t length, uint64_t offset)
{
    const Iolab__Job *job = data->job;

    if (job->buffer_pattern && job->buffer_pattern->has_offset_at)
        data_repeat(job->buffer_pattern, buffer, length, offset);
    for (size_t at = 0; at < length && is_partly_random(job); at += (size_t)data->unit)
        fill_unit(data, buffer + at, MIN((size_t)data->unit, length - at));
}
