#include "agent/worker/fio/sizes.h"

#include "agent/os/os.h"
#include "common/units.h"
#include "proto/bounds.h"

static uint64_t bytes_of(const Iolab__Amount *amount, uint64_t whole)
{
    if (!amount)
        return 0;
    return amount->has_percent ? percent_of(whole, amount->percent) : amount->bytes;
}

static uint64_t start_of(const Iolab__Job *job, unsigned clone, uint64_t size)
{
    uint64_t stride = bytes_of(job->offset_increment, size), block = job_least_block(job), start;

    if (clone && stride > MAX_SIZE / clone)
        return MAX_SIZE;
    start = bytes_of(job->offset, size) + clone * stride;
    if (amount_is_percent(job->offset) || amount_is_percent(job->offset_increment))
        return (start + block - 1) / block * block;
    return start;
}

/* Where the region ends, before a percentage in `size` is applied. */
static uint64_t end_of(const Iolab__Job *job, unsigned number, uint64_t start, uint64_t size,
                       struct fio_random *random)
{
    const Iolab__Range *range = job->filesize;
    uint64_t block = job_least_block(job), files = job_file_count(job), drawn;
    uint64_t total = job->size ? job->size->bytes : 0;

    if (!range && !total)
        return size;
    if (!range)
        return start + total / files + (number < total % files / block ? block : 0);
    if (size >= range->low && size <= range->high)
        return size;
    if (range->low == range->high)
        return range->low;
    drawn = range->low + fio_random_below(random, range->high - range->low);
    return drawn - drawn % block;
}

/* fio maps the region from the file's first byte, and maps anew for whatever lies outside that. */
static bool strays_from_mapping(const Iolab__Job *job, const struct engine_file *extent,
                                uint64_t size)
{
    bool ragged = job->blockalign || (job->rw && job->rw->step);

    for (enum direction direction = 0; direction < FIO_DIRECTIONS; direction++)
        ragged |=
            job_does(job, direction) && extent->length % job_block_sizes(job, direction).least != 0;
    return extent->offset || (ragged && size > extent->length);
}

static int check_extent(const Iolab__Job *job, const struct thread_layout *thread,
                        const struct engine_file *extent, uint64_t size, struct error *err)
{
    uint64_t block = job_all_block_sizes(job).most;
    uint64_t map_bytes = job_has_fio_map(job) ? extent->length / job_least_block(job) / 8 : 0;

    if (extent->length < block)
        return refuse(err, "the job has %s of %s, which is less than a block of %s; lower bs",
                      spell_size(extent->length).text, extent->path, spell_size(block).text);
    if ((amount_is_percent(job->offset) ||
         (thread->clone && amount_is_percent(job->offset_increment))) &&
        extent->offset + extent->length > size)
        return refuse(err,
                      "like_fio cannot obey a percentage in offset or offset_increment, since fio "
                      "takes it of %s before that has its size; give it in bytes",
                      extent->path);
    if (job_maps(job) && strays_from_mapping(job, extent, size))
        return refuse(err,
                      "like_fio cannot obey ioengine=mmap with an offset, or with blocks that "
                      "overhang size, since fio then maps the wrong part of %s; use like_fio=0",
                      extent->path);
    if (map_bytes > MIB &&
        map_bytes > MIN(os_available_memory(), SIZE_MAX / 2) / job->numjobs / thread->file_count)
        return refuse(err,
                      "like_fio needs %s for fio's map of random blocks, and memory is short; "
                      "add norandommap, or use like_fio=0",
                      format_bytes((double)map_bytes).text);
    return 0;
}

int fio_measure_extent(const Iolab__Job *job, struct thread_layout *thread, unsigned number,
                       uint64_t size, struct fio_random *random, struct error *err)
{
    struct engine_file *extent = &thread->extents[number];
    uint64_t end;

    if (job_engine(job)->moves_nothing)
        size = job->size && job->size->bytes ? job->size->bytes / thread->file_count : UINT64_MAX;
    if (size == UINT64_MAX && !job->filesize)
        return refuse(err, "%s has no size to go by; set size or filesize", extent->path);
    extent->offset = start_of(job, thread->clone, size);
    end = end_of(job, number, extent->offset, size, random);
    if (extent->offset >= end || end > MAX_SIZE)
        return refuse(err, "the offset, %s, is past the end of %s at %s; lower it",
                      spell_size(extent->offset).text, extent->path, spell_size(end).text);
    extent->length = end - extent->offset;
    if (amount_is_percent(job->size) && job->size->percent < 100) {
        extent->length = MIN(extent->length, percent_of(end, job->size->percent));
        extent->length -= extent->length % job_least_block(job);
    }
    thread->file_sizes[number] = MAX(size, extent->offset + extent->length);
    return check_extent(job, thread, extent, size, err);
}

uint64_t fio_pass_bytes(const Iolab__Job *job, const struct thread_layout *thread)
{
    uint64_t total = 0, asked = job->size ? job->size->bytes : 0;

    for (size_t i = 0; i < thread->file_count; i++)
        total += percent_of(thread->extents[i].length,
                            amount_is_percent(job->io_size) ? job->io_size->percent : 100);
    return asked ? MIN(asked, total) : total;
}
