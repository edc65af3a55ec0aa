#include "agent/worker/stream.h"

#include "agent/worker/distribution.h"

#define TILE_PIECES 4096

enum walk {
    WALK_SEQUENTIAL,
    WALK_SHUFFLED, /* each block once a pass */
    WALK_DRAWN,    /* each offset independently */
};

struct cursor {
    uint64_t start;    /* in the file; all else counts from here */
    uint64_t length;   /* in whole blocks of the least size */
    uint64_t spent;    /* bytes handed out in this pass */
    uint64_t position; /* just past the last operation */
    uint64_t run_left; /* operations before the next random offset */

    uint64_t pieces, tiled_pieces, tiled_bytes; /* shuffled: see lay_tile() */
    uint64_t next_index, next_piece;
    struct permutation order;

    struct distribution distribution; /* drawn */
};

struct stream {
    const Iolab__Job *job;
    enum walk walk;
    struct prng prng, first_prng;
    struct block_sizes sizes;
    Iolab__Share *const *shares;
    size_t share_count;
    uint64_t alignment;
    int64_t hole;
    uint64_t run;   /* operations for each random offset */
    uint64_t *tile; /* NULL if there is one block size */

    struct cursor *cursors;
    uint32_t file_count, file, unspent_files;
    Iolab__Service__Kind service;
    uint64_t burst, burst_left;
};

/* The block size that a number in [0, 1) stands for. */
static uint64_t size_at(const struct stream *stream, double unit)
{
    uint64_t choices = stream->sizes.most / stream->sizes.least;

    if (stream->share_count)
        return stream->shares[share_at(stream->shares, stream->share_count, unit)]->value;
    return stream->sizes.least * (1 + (uint64_t)(unit * (double)choices));
}

static uint64_t draw_size(struct stream *stream, uint64_t room)
{
    uint64_t size;

    if (stream->sizes.least == stream->sizes.most)
        return stream->sizes.least;
    size = size_at(stream, prng_unit(&stream->prng));
    return size <= room ? size : room - room % stream->sizes.least;
}

/*
 * To visit each block once with mixed sizes and no map, a file is cut beforehand: by one tile of
 * pieces in the sizes asked for, repeated, and then by least-sized pieces to its end. It is the
 * pieces that are shuffled. The tile holds where each piece starts.
 */
static void lay_tile(struct stream *stream, struct arena *arena)
{
    uint64_t *tile = arena_calloc(arena, TILE_PIECES + 1, sizeof *tile);
    struct permutation order;

    permutation_init(&order, TILE_PIECES, prng_next(&stream->prng));
    for (uint64_t i = 0; i < TILE_PIECES; i++) {
        double place = (double)permutation_at(&order, i) + prng_unit(&stream->prng);

        tile[i + 1] = tile[i] + size_at(stream, MIN(place / TILE_PIECES, 1 - 0x1p-53));
    }
    stream->tile = tile;
}

static void count_pieces(const struct stream *stream, struct cursor *cursor)
{
    if (stream->tile) {
        uint64_t tiles = cursor->length / stream->tile[TILE_PIECES], more = 0;

        while (stream->tile[more + 1] <= cursor->length % stream->tile[TILE_PIECES])
            more++;
        cursor->tiled_pieces = tiles * TILE_PIECES + more;
        cursor->tiled_bytes = tiles * stream->tile[TILE_PIECES] + stream->tile[more];
    }
    cursor->pieces =
        cursor->tiled_pieces + (cursor->length - cursor->tiled_bytes) / stream->sizes.least;
}

static void shuffle(struct stream *stream, struct cursor *cursor)
{
    permutation_init(&cursor->order, (cursor->pieces + stream->run - 1) / stream->run,
                     prng_next(&stream->prng));
    cursor->next_index = 0;
}

static uint64_t next_shuffled(struct stream *stream, struct cursor *cursor, uint64_t *size)
{
    uint64_t piece;

    if (!cursor->run_left) {
        if (cursor->next_index == cursor->order.count)
            shuffle(stream, cursor);
        cursor->next_piece = permutation_at(&cursor->order, cursor->next_index++) * stream->run;
        cursor->run_left = MIN(stream->run, cursor->pieces - cursor->next_piece);
    }
    cursor->run_left--;
    piece = cursor->next_piece++;
    if (piece < cursor->tiled_pieces) {
        const uint64_t *edge = &stream->tile[piece % TILE_PIECES];

        *size = edge[1] - edge[0];
        return piece / TILE_PIECES * stream->tile[TILE_PIECES] + edge[0];
    }
    *size = stream->sizes.least;
    return cursor->tiled_bytes + (piece - cursor->tiled_pieces) * *size;
}

static bool fits(const struct stream *stream, const struct cursor *cursor, uint64_t offset)
{
    return offset <= cursor->length - stream->sizes.least;
}

static uint64_t next_drawn(struct stream *stream, struct cursor *cursor)
{
    if (cursor->run_left && fits(stream, cursor, cursor->position)) {
        cursor->run_left--;
        return cursor->position;
    }
    cursor->run_left = stream->run - 1;
    return distribution_draw(&cursor->distribution, &stream->prng) * stream->alignment;
}

/* As in fio, a backward walk starts at 0, and then steps back from the end. */
static uint64_t next_sequential(const struct stream *stream, const struct cursor *cursor)
{
    uint64_t offset = cursor->position ? cursor->position + (uint64_t)stream->hole : 0;

    if (stream->hole < 0 && !fits(stream, cursor, offset))
        offset = cursor->length + (uint64_t)stream->hole;
    return fits(stream, cursor, offset) ? offset : 0;
}

static bool is_spent(const struct cursor *cursor)
{
    return cursor->spent >= cursor->length;
}

/* A file that has had its pass is left out until all have. */
static uint32_t next_file(struct stream *stream)
{
    if (!stream->unspent_files) {
        for (uint32_t i = 0; i < stream->file_count; i++)
            stream->cursors[i].spent = 0;
        stream->unspent_files = stream->file_count;
        stream->burst_left = 0;
    }
    if (!stream->burst_left || is_spent(&stream->cursors[stream->file])) {
        if (stream->service == IOLAB__SERVICE__KIND__RANDOM)
            stream->file = (uint32_t)prng_below(&stream->prng, stream->file_count);
        do
            stream->file = stream->file + 1 < stream->file_count ? stream->file + 1 : 0;
        while (is_spent(&stream->cursors[stream->file]));
        stream->burst_left = stream->burst;
    }
    stream->burst_left--;
    return stream->file;
}

void stream_next(struct stream *stream, uint32_t file, struct request *request)
{
    bool chooses = file == ANY_FILE && stream->file_count > 1;
    struct cursor *cursor;
    uint64_t offset, size;

    if (file == ANY_FILE)
        file = chooses ? next_file(stream) : 0;
    cursor = &stream->cursors[file];
    if (stream->walk == WALK_SHUFFLED) {
        offset = next_shuffled(stream, cursor, &size);
    } else {
        offset = stream->walk == WALK_DRAWN ? next_drawn(stream, cursor)
                                            : next_sequential(stream, cursor);
        size = draw_size(stream, cursor->length - offset);
        cursor->position = offset + size;
    }
    if (chooses) {
        cursor->spent += size;
        stream->unspent_files -= is_spent(cursor);
    }
    request->file = file;
    request->offset = cursor->start + offset;
    request->length = (uint32_t)size;
}

void stream_rewind(struct stream *stream)
{
    /* Offsets drawn one by one go on, or each loop would find its blocks in some cache. */
    if (stream->job->randrepeat && stream->walk != WALK_DRAWN)
        stream->prng = stream->first_prng;
    for (uint32_t i = 0; i < stream->file_count; i++) {
        struct cursor *cursor = &stream->cursors[i];

        cursor->position = cursor->run_left = 0;
        if (stream->walk == WALK_SHUFFLED)
            shuffle(stream, cursor);
    }
    stream->file = stream->file_count - 1;
    stream->unspent_files = 0;
}

bool stream_covers_all(const struct stream *stream)
{
    return stream->walk != WALK_DRAWN && !stream->hole;
}

static void choose_walk(struct stream *stream, enum direction direction)
{
    const Iolab__Job *job = stream->job;
    int64_t step = job->rw ? job->rw->step : 0;
    bool skewed = job->random_distribution &&
                  job->random_distribution->kind != IOLAB__DISTRIBUTION__KIND__UNIFORM;

    stream->alignment = job_alignment(job, direction);
    if (!job_is_random(job))
        stream->walk = WALK_SEQUENTIAL;
    else if (job->norandommap || skewed || stream->alignment != stream->sizes.least)
        stream->walk = WALK_DRAWN;
    else
        stream->walk = WALK_SHUFFLED;
    stream->hole = stream->walk == WALK_SEQUENTIAL ? step : 0;
    stream->run = (uint64_t)MAX(step, 1);
}

static void choose_service(struct stream *stream)
{
    const Iolab__Service *service = stream->job->file_service_type;

    stream->service = service ? service->kind : IOLAB__SERVICE__KIND__ROUNDROBIN;
    stream->burst = service ? MAX(service->burst, 1) : 1;
    if (stream->service == IOLAB__SERVICE__KIND__SEQUENTIAL)
        stream->burst = UINT64_MAX;
}

static void place_cursor(struct stream *stream, const struct stream_setup *setup, uint32_t index)
{
    const struct engine_file *file = &setup->files[index];
    struct cursor *cursor = &stream->cursors[index];
    uint64_t least = stream->sizes.least;

    cursor->start = file->offset;
    cursor->length = file->length - file->length % least;
    count_pieces(stream, cursor);
    distribution_init(&cursor->distribution, setup->job->random_distribution, setup->direction,
                      (cursor->length - least) / stream->alignment + 1,
                      prng_derive(setup->seed, DIRECTIONS + index));
}

struct stream *stream_new(const struct stream_setup *setup, struct arena *arena)
{
    struct stream *stream = ARENA_NEW(arena, struct stream);

    stream->job = setup->job;
    stream->prng.state = prng_derive(setup->seed, setup->direction);
    stream->sizes = job_block_sizes(setup->job, setup->direction);
    stream->share_count = split_shares(setup->job->bssplit, setup->direction, &stream->shares);
    choose_walk(stream, setup->direction);
    choose_service(stream);
    if (stream->walk == WALK_SHUFFLED && stream->sizes.least != stream->sizes.most)
        lay_tile(stream, arena);
    stream->file_count = (uint32_t)setup->file_count;
    stream->cursors = arena_calloc(arena, setup->file_count, sizeof *stream->cursors);
    for (uint32_t i = 0; i < stream->file_count; i++)
        place_cursor(stream, setup, i);
    stream->first_prng = stream->prng;
    stream_rewind(stream);
    return stream;
}
