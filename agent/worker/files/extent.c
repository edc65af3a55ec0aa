#include "agent/worker/files/extent.h"

#include "common/prng.h"
#include "common/units.h"
#include "proto/bounds.h"
#include "proto/file_names.h"
#include "proto/iolog.h"

/* A percentage is of the file's size, and is rounded up to a block. */
static uint64_t start_of(const Iolab__Amount *amount, uint64_t file_size, uint64_t block)
{
    if (!amount)
        return 0;
    if (!amount->has_percent)
        return amount->bytes;
    return (percent_of(file_size, amount->percent) + block - 1) / block * block;
}

/* `filesize`, drawn from its range by the file's place in the job alone, so that it is stable. */
static uint64_t size_asked(const Iolab__Job *job, unsigned clone, unsigned number, uint64_t block)
{
    struct prng prng = {prng_derive(job->randseed + (job_shares_files(job) ? 0 : clone), number)};
    uint64_t least;

    if (!job->filesize)
        return 0;
    least = MAX(job->filesize->low, job_all_block_sizes(job).most);
    return least + block * prng_below(&prng, (job->filesize->high - least) / block + 1);
}

int extent_measure(const Iolab__Job *job, unsigned clone, unsigned number, uint64_t known_size,
                   struct engine_file *extent, uint64_t *file_size, struct error *err)
{
    struct block_sizes blocks = job_all_block_sizes(job);
    uint64_t whole = size_asked(job, clone, number, blocks.least), stride, base;
    uint64_t share = job->size ? job->size->bytes / job_file_count(job) : 0;
    bool by_share = !whole && job->size && !job->size->has_percent;

    if (job->read_iolog) {
        *file_size = extent->length = iolog_end(job, number);
        return 0;
    }
    whole = whole ? whole : known_size;
    if (!whole && !by_share)
        return refuse(err, "%s has no size to go by; set size or filesize", extent->path);
    base = whole ? whole : share;
    stride = start_of(job->offset_increment, base, blocks.least);
    if (clone && stride > MAX_SIZE / clone)
        return refuse(err, "offset_increment times numjobs is past any file; lower it");
    extent->offset = start_of(job->offset, base, blocks.least) + clone * stride;
    if (!by_share && extent->offset >= whole)
        return refuse(err, "the offset, %s, is past the end of %s at %s; lower it",
                      spell_size(extent->offset).text, extent->path, spell_size(whole).text);
    extent->length = by_share ? share : whole - extent->offset;
    if (job->size && job->size->has_percent)
        extent->length = MIN(extent->length, percent_of(whole, job->size->percent));
    *file_size = by_share ? extent->offset + share : whole;
    if (extent->length < blocks.most)
        return refuse(err, "the job has %s of %s, which is less than a block of %s; lower bs",
                      spell_size(extent->length).text, extent->path, spell_size(blocks.most).text);
    return 0;
}
