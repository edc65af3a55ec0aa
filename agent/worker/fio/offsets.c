#include "agent/worker/fio/offsets.h"

#include "agent/worker/fio/blockmap.h"
#include "proto/bounds.h"

struct cursor {
    uint64_t start, length;             /* of the region */
    uint64_t file_size;                 /* an operation may overhang the region, but never this */
    uint64_t positions[FIO_DIRECTIONS]; /* in the file, just past the last operation */
    struct blockmap map;
    struct fio_skew skew;
};

struct sizing {
    struct block_sizes sizes;
    uint64_t alignment;
    const Iolab__Share *shares[MAX_SHARES]; /* the rarest first */
    size_t share_count;
    unsigned random_percent;
    struct fio_random random, random_or_next;
};

struct fio_offsets {
    const Iolab__Job *job;
    struct fio_seeds seeds;
    struct sizing sizings[FIO_DIRECTIONS];
    struct cursor *cursors;
    struct fio_random random, zone_random;
    Iolab__Distribution__Kind distribution;
    bool is_random, has_map, wraps_in_place;
    int64_t hole;
    uint64_t run, run_left; /* operations for each random offset, and until the next */
    bool in_run;            /* what follows a random offset is left off the map */
};

static bool is_skewed(const struct fio_offsets *offsets)
{
    return offsets->distribution != IOLAB__DISTRIBUTION__KIND__UNIFORM &&
           offsets->distribution != IOLAB__DISTRIBUTION__KIND__ZONED;
}

static void init_sizing(struct sizing *sizing, const Iolab__Job *job, enum direction direction)
{
    Iolab__Share *const *shares;

    sizing->sizes = job_block_sizes(job, direction);
    sizing->alignment = job_alignment(job, direction);
    sizing->random_percent = job_random_percent(job, direction);
    sizing->share_count = split_shares(job->bssplit, direction, &shares);
    for (size_t i = 0, at; i < sizing->share_count; i++) {
        for (at = i; at && (int)sizing->shares[at - 1]->percent > (int)shares[i]->percent; at--)
            sizing->shares[at] = sizing->shares[at - 1];
        sizing->shares[at] = shares[i];
    }
}

struct fio_offsets *fio_offsets_new(const struct thread_layout *layout,
                                    const struct fio_seeds *seeds, struct arena *arena)
{
    struct fio_offsets *offsets = ARENA_NEW(arena, struct fio_offsets);
    const Iolab__Job *job = seeds->job;
    uint64_t block = job_least_block(job);
    int64_t step = job->rw ? job->rw->step : 0;

    *offsets = (struct fio_offsets){
        .job = job,
        .seeds = *seeds,
        .cursors = arena_calloc(arena, layout->file_count, sizeof(struct cursor)),
        .is_random = job_is_random(job),
        .has_map = job_has_fio_map(job),
        .wraps_in_place = job->time_based && layout->file_count == 1,
        .hole = job_is_random(job) ? 0 : step,
        .run = (uint64_t)MAX(step, 1),
    };
    if (offsets->is_random && job->random_distribution)
        offsets->distribution = job->random_distribution->kind;
    for (enum direction direction = 0; direction < FIO_DIRECTIONS; direction++)
        init_sizing(&offsets->sizings[direction], job, direction);
    for (size_t i = 0; i < layout->file_count; i++) {
        struct cursor *cursor = &offsets->cursors[i];

        cursor->start = cursor->positions[DIR_READ] = cursor->positions[DIR_WRITE] =
            layout->extents[i].offset;
        cursor->length = layout->extents[i].length;
        cursor->file_size = layout->file_sizes[i];
        if (offsets->has_map)
            blockmap_init(&cursor->map, cursor->length / block, arena);
        if (is_skewed(offsets))
            fio_skew_init(&cursor->skew, seeds, (cursor->length + block - 1) / block);
    }
    fio_offsets_reseed(offsets);
    return offsets;
}

void fio_offsets_reseed(struct fio_offsets *offsets)
{
    const struct fio_seeds *seeds = &offsets->seeds;

    offsets->random = fio_random_for(seeds, FIO_OFFSETS);
    offsets->zone_random = fio_random_for(seeds, FIO_ZONES);
    for (enum direction direction = 0; direction < FIO_DIRECTIONS; direction++)
        offsets->sizings[direction].random_or_next = fio_random_for(seeds, FIO_RANDOM_OR_NEXT);
    offsets->sizings[DIR_READ].random = fio_random_for(seeds, FIO_READ_SIZES);
    offsets->sizings[DIR_WRITE].random =
        fio_random_for(seeds, job_verifies(offsets->job) ? FIO_READ_SIZES : FIO_WRITE_SIZES);
}

void fio_offsets_rewind(struct fio_offsets *offsets, uint32_t file)
{
    struct cursor *cursor = &offsets->cursors[file];

    cursor->positions[DIR_READ] = cursor->positions[DIR_WRITE] = cursor->start;
    if (offsets->has_map)
        blockmap_clear(&cursor->map);
}

static uint64_t zoned_block(struct fio_offsets *offsets, enum direction direction, uint64_t count)
{
    Iolab__Share *const *zones;
    size_t zone_count = split_shares(offsets->job->random_distribution->zones, direction, &zones);
    uint64_t before = 0;
    int left;

    if (!zone_count)
        return fio_random_below(&offsets->random, count);
    left = (int)fio_random_below(&offsets->zone_random, 100);
    for (; zone_count > 1 && (left -= (int)(*zones)->percent) >= 0; zone_count--, zones++)
        before += (*zones)->value;
    return percent_of(count, before) +
           fio_random_below(&offsets->random, percent_of(count, (*zones)->value));
}

static uint64_t draw_block(struct fio_offsets *offsets, const struct request *request)
{
    struct cursor *cursor = &offsets->cursors[request->file];
    const struct sizing *sizing = &offsets->sizings[request->direction];
    uint64_t overhang = sizing->sizes.least - MIN(sizing->alignment, sizing->sizes.least), count,
             block;

    if (is_skewed(offsets))
        return fio_skew_next(&cursor->skew);
    count = cursor->length > overhang ? (cursor->length - overhang) / sizing->alignment : 0;
    if (!count)
        return NO_BLOCK;
    if (offsets->distribution == IOLAB__DISTRIBUTION__KIND__ZONED)
        return zoned_block(offsets, request->direction, count);
    block = fio_random_below(&offsets->random, count);
    return offsets->has_map ? blockmap_find_free(&cursor->map, block) : block;
}

/* These two give an offset from the region's start, which may be past its end; or NO_BLOCK. */
static uint64_t next_random(struct fio_offsets *offsets, const struct request *request,
                            bool *wrapped)
{
    uint64_t block = draw_block(offsets, request), offset;

    if (block == NO_BLOCK && offsets->job->time_based) {
        fio_offsets_rewind(offsets, request->file);
        *wrapped = true;
        block = draw_block(offsets, request);
    }
    return __builtin_mul_overflow(block, offsets->sizings[request->direction].alignment, &offset)
               ? NO_BLOCK
               : offset;
}

/* With a hole and an offset, fio mixes up places in the file and in the region. So does this. */
static uint64_t next_sequential(struct fio_offsets *offsets, const struct request *request,
                                bool *wrapped)
{
    struct cursor *cursor = &offsets->cursors[request->file];
    uint64_t *position = &cursor->positions[request->direction], offset;

    if (offsets->wraps_in_place && *position >= cursor->start + cursor->length) {
        *position = cursor->start;
        *wrapped = true;
    }
    if (*position >= cursor->file_size)
        return NO_BLOCK;
    if (offsets->hole < 0 && cursor->start && *position == cursor->start)
        *position = cursor->length;
    offset = *position - cursor->start;
    if (!offset || !offsets->hole)
        return offset;
    offset += (uint64_t)offsets->hole;
    if (offset < cursor->file_size)
        return offset;
    return offsets->hole > 0 ? cursor->start : cursor->length + (uint64_t)offsets->hole;
}

static uint64_t next_offset(struct fio_offsets *offsets, const struct request *request,
                            bool *wrapped)
{
    struct sizing *sizing = &offsets->sizings[request->direction];
    bool starts_run = !offsets->run_left;
    uint64_t offset;

    if (!offsets->is_random)
        return next_sequential(offsets, request, wrapped);
    offsets->run_left = (starts_run ? offsets->run : offsets->run_left) - 1;
    if (starts_run && (sizing->random_percent == 100 ||
                       fio_random_below(&sizing->random_or_next, 100) < sizing->random_percent))
        return next_random(offsets, request, wrapped);
    offsets->in_run = true;
    offset = next_sequential(offsets, request, wrapped);
    return offset == NO_BLOCK ? next_random(offsets, request, wrapped) : offset;
}

/* If the size that is drawn does not fit, the next more common one is used. */
static uint64_t split_size(const struct sizing *sizing, uint32_t draw, uint64_t room)
{
    uint32_t percent = 0;
    size_t at = 0;

    for (; at + 1 < sizing->share_count; at++) {
        percent += (uint32_t)sizing->shares[at]->percent;
        if (percent && draw / percent <= UINT32_MAX / 100 && sizing->shares[at]->value <= room)
            break;
    }
    return sizing->shares[at]->value;
}

/* 0 if no size fits. As in fio, a single fixed size is not checked against the room. */
static uint64_t draw_size(struct sizing *sizing, uint64_t room)
{
    uint64_t least = sizing->sizes.least, size;

    if (least == sizing->sizes.most)
        return least;
    if (room < least)
        return 0;
    do {
        if (sizing->share_count)
            size = split_size(sizing, fio_random_next(&sizing->random), room);
        else
            size = least + fio_random_below(&sizing->random, sizing->sizes.most) / least * least;
    } while (size > room);
    return size;
}

bool fio_offsets_next(struct fio_offsets *offsets, struct request *request, bool *wrapped)
{
    struct cursor *cursor = &offsets->cursors[request->file];
    struct sizing *sizing = &offsets->sizings[request->direction];
    uint64_t offset = next_offset(offsets, request, wrapped), least = sizing->sizes.least, size;

    if (offset >= cursor->length)
        return false;
    size = draw_size(sizing, cursor->length - offset);
    if (!size || cursor->start + offset + size > cursor->file_size)
        return false;
    if (offsets->has_map && !offsets->in_run) {
        uint64_t blocks = blockmap_take(&cursor->map, offset / least, size / least);

        size = least * MAX(blocks, 1);
    }
    offsets->in_run = false;
    request->offset = cursor->start + offset;
    request->length = (uint32_t)size;
    cursor->positions[request->direction] = request->offset + size;
    return true;
}
