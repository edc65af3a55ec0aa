#include "agent/worker/load/offsets.h"

#include "agent/worker/load/distribution.h"

#define TILE_PIECES 4096

/* Changing it would change which blocks are popular in released plans. */
#define FIRST_FILE_SEED 3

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
    struct shuffle order;

    struct distribution distribution; /* drawn */
};

struct offsets {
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
    unsigned random_percent;

    /* With openfiles, the files that take turns; each makes way for the next once it is spent. */
    uint32_t *window, window_size, window_count, place, next_new;
};

/* The block size that a number in [0, 1) stands for. */
static uint64_t size_at(const struct offsets *offsets, double unit)
{
    uint64_t choices = offsets->sizes.most / offsets->sizes.least;

    if (offsets->share_count)
        return offsets->shares[share_at(offsets->shares, offsets->share_count, unit)]->value;
    return offsets->sizes.least * (1 + (uint64_t)(unit * (double)choices));
}

static uint64_t draw_size(struct offsets *offsets, uint64_t room)
{
    uint64_t size;

    if (offsets->sizes.least == offsets->sizes.most)
        return offsets->sizes.least;
    if (offsets->sizes.step != offsets->sizes.least)
        return offsets->sizes.least + prng_below(&offsets->prng, MIN(offsets->sizes.most, room) -
                                                                     offsets->sizes.least + 1);
    size = size_at(offsets, prng_unit(&offsets->prng));
    return size <= room ? size : room - room % offsets->sizes.least;
}

/*
 * With mixed block sizes, each block must still be visited once a pass, without a map of those
 * visited. So the file is divided into pieces beforehand, and the pieces are shuffled. A tile is a
 * run of TILE_PIECES pieces in the mix of sizes asked for. It is repeated along the file, and any
 * remainder is divided into pieces of the least size. `tile` holds where each piece starts.
 */
static void lay_tile(struct offsets *offsets, struct arena *arena)
{
    uint64_t *tile = arena_calloc(arena, TILE_PIECES + 1, sizeof *tile);
    struct shuffle order;

    shuffle_init(&order, TILE_PIECES, prng_next(&offsets->prng));
    for (uint64_t i = 0; i < TILE_PIECES; i++) {
        double place = (double)shuffle_at(&order, i) + prng_unit(&offsets->prng);

        tile[i + 1] = tile[i] + size_at(offsets, MIN(place / TILE_PIECES, 1 - 0x1p-53));
    }
    offsets->tile = tile;
}

static void count_pieces(const struct offsets *offsets, struct cursor *cursor)
{
    if (offsets->tile) {
        uint64_t tiles = cursor->length / offsets->tile[TILE_PIECES], more = 0;

        while (offsets->tile[more + 1] <= cursor->length % offsets->tile[TILE_PIECES])
            more++;
        cursor->tiled_pieces = tiles * TILE_PIECES + more;
        cursor->tiled_bytes = tiles * offsets->tile[TILE_PIECES] + offsets->tile[more];
    }
    cursor->pieces =
        cursor->tiled_pieces + (cursor->length - cursor->tiled_bytes) / offsets->sizes.least;
}

static void reshuffle(struct offsets *offsets, struct cursor *cursor)
{
    shuffle_init(&cursor->order, (cursor->pieces + offsets->run - 1) / offsets->run,
                 prng_next(&offsets->prng));
    cursor->next_index = 0;
}

static uint64_t next_shuffled(struct offsets *offsets, struct cursor *cursor, uint64_t *size)
{
    uint64_t piece;

    if (!cursor->run_left) {
        if (cursor->next_index == cursor->order.count)
            reshuffle(offsets, cursor);
        cursor->next_piece = shuffle_at(&cursor->order, cursor->next_index++) * offsets->run;
        cursor->run_left = MIN(offsets->run, cursor->pieces - cursor->next_piece);
    }
    cursor->run_left--;
    piece = cursor->next_piece++;
    if (piece < cursor->tiled_pieces) {
        const uint64_t *edge = &offsets->tile[piece % TILE_PIECES];

        *size = edge[1] - edge[0];
        return piece / TILE_PIECES * offsets->tile[TILE_PIECES] + edge[0];
    }
    *size = offsets->sizes.least;
    return cursor->tiled_bytes + (piece - cursor->tiled_pieces) * *size;
}

static bool fits(const struct offsets *offsets, const struct cursor *cursor, uint64_t offset)
{
    return offset <= cursor->length - offsets->sizes.least;
}

static uint64_t next_drawn(struct offsets *offsets, struct cursor *cursor)
{
    if (cursor->run_left && fits(offsets, cursor, cursor->position)) {
        cursor->run_left--;
        return cursor->position;
    }
    cursor->run_left = offsets->run - 1;
    if (offsets->random_percent < 100 && fits(offsets, cursor, cursor->position) &&
        prng_below(&offsets->prng, 100) >= offsets->random_percent)
        return cursor->position;
    return distribution_draw(&cursor->distribution, &offsets->prng) * offsets->alignment;
}

/* As in fio, a backward walk starts at 0, and then steps back from the end. */
static uint64_t next_sequential(const struct offsets *offsets, const struct cursor *cursor)
{
    uint64_t offset = cursor->position ? cursor->position + (uint64_t)offsets->hole : 0;

    if (offsets->hole < 0 && !fits(offsets, cursor, offset))
        offset = cursor->length + (uint64_t)offsets->hole;
    return fits(offsets, cursor, offset) ? offset : 0;
}

static bool is_spent(const struct cursor *cursor)
{
    return cursor->spent >= cursor->length;
}

static uint32_t next_in_window(struct offsets *offsets)
{
    if (!offsets->window_count) {
        for (; offsets->window_count < offsets->window_size; offsets->window_count++)
            offsets->window[offsets->window_count] = offsets->window_count;
        offsets->next_new = offsets->window_count;
        offsets->place = offsets->window_count - 1;
    } else if (is_spent(&offsets->cursors[offsets->file])) {
        offsets->window[offsets->place] = offsets->next_new < offsets->file_count
                                              ? offsets->next_new++
                                              : offsets->window[--offsets->window_count];
    }
    if (offsets->service == IOLAB__SERVICE__KIND__RANDOM)
        offsets->place = (uint32_t)prng_below(&offsets->prng, offsets->window_count);
    else
        offsets->place = offsets->place + 1 < offsets->window_count ? offsets->place + 1 : 0;
    return offsets->window[offsets->place];
}

static uint32_t next_of_all(struct offsets *offsets)
{
    uint32_t file = offsets->service == IOLAB__SERVICE__KIND__RANDOM
                        ? (uint32_t)prng_below(&offsets->prng, offsets->file_count)
                        : offsets->file;

    do
        file = file + 1 < offsets->file_count ? file + 1 : 0;
    while (is_spent(&offsets->cursors[file]));
    return file;
}

/* A file that has had its pass is left out until all have. */
static uint32_t next_file(struct offsets *offsets)
{
    if (!offsets->unspent_files) {
        for (uint32_t i = 0; i < offsets->file_count; i++)
            offsets->cursors[i].spent = 0;
        offsets->unspent_files = offsets->file_count;
        offsets->burst_left = offsets->window_count = 0;
    }
    if (!offsets->burst_left || is_spent(&offsets->cursors[offsets->file])) {
        offsets->file = offsets->window ? next_in_window(offsets) : next_of_all(offsets);
        offsets->burst_left = offsets->burst;
    }
    offsets->burst_left--;
    return offsets->file;
}

void offsets_next(struct offsets *offsets, uint32_t file, struct request *request)
{
    bool chooses = file == ANY_FILE && offsets->file_count > 1;
    struct cursor *cursor;
    uint64_t offset, size;

    if (file == ANY_FILE)
        file = chooses ? next_file(offsets) : 0;
    cursor = &offsets->cursors[file];
    if (offsets->walk == WALK_SHUFFLED) {
        offset = next_shuffled(offsets, cursor, &size);
    } else {
        offset = offsets->walk == WALK_DRAWN ? next_drawn(offsets, cursor)
                                             : next_sequential(offsets, cursor);
        size = draw_size(offsets, cursor->length - offset);
        cursor->position = offset + size;
    }
    if (chooses) {
        cursor->spent += size;
        request->ends_file = is_spent(cursor);
        offsets->unspent_files -= request->ends_file;
    }
    request->file = file;
    request->offset = cursor->start + offset;
    request->length = (uint32_t)size;
}

uint32_t offsets_fixed_length(const struct offsets *offsets)
{
    return offsets->file_count == 1 && offsets->sizes.least == offsets->sizes.most
               ? (uint32_t)offsets->sizes.least
               : 0;
}

void offsets_fill(struct offsets *offsets, uint64_t *list, size_t count)
{
    struct cursor *cursor = offsets->cursors;
    const struct shuffle order = cursor->order;
    uint64_t start = cursor->start, size = offsets->sizes.least, first = cursor->next_index;
    struct request request;

    /* The usual case, in a loop whose turns do not wait for one another. */
    if (offsets->walk == WALK_SHUFFLED && offsets->run == 1 && count <= order.count - first) {
        for (size_t i = 0; i < count; i++)
            list[i] = start + shuffle_at(&order, first + i) * size;
        cursor->next_index += count;
        return;
    }
    for (size_t i = 0; i < count; i++) {
        offsets_next(offsets, ANY_FILE, &request);
        list[i] = request.offset;
    }
}

void offsets_rewind(struct offsets *offsets)
{
    /* Independently drawn offsets are not repeated, or later loops would hit some cache. */
    if (offsets->job->randrepeat && offsets->walk != WALK_DRAWN)
        offsets->prng = offsets->first_prng;
    for (uint32_t i = 0; i < offsets->file_count; i++) {
        struct cursor *cursor = &offsets->cursors[i];

        cursor->position = cursor->run_left = 0;
        if (offsets->walk == WALK_SHUFFLED)
            reshuffle(offsets, cursor);
    }
    offsets->file = offsets->file_count - 1;
    offsets->unspent_files = 0;
}

bool offsets_cover_all(const struct offsets *offsets)
{
    return offsets->walk != WALK_DRAWN && !offsets->hole && !offsets->job->bs_unaligned;
}

static void choose_walk(struct offsets *offsets, enum direction direction)
{
    const Iolab__Job *job = offsets->job;
    int64_t step = job->rw ? job->rw->step : 0;
    bool skewed = job->random_distribution &&
                  job->random_distribution->kind != IOLAB__DISTRIBUTION__KIND__UNIFORM;

    offsets->alignment = job_alignment(job, direction);
    offsets->random_percent = job_random_percent(job, direction);
    if (!job_is_random(job) || !offsets->random_percent)
        offsets->walk = WALK_SEQUENTIAL;
    else if (!job_visits_each_block(job) || skewed || offsets->alignment != offsets->sizes.least ||
             offsets->random_percent < 100 || job->bs_unaligned)
        offsets->walk = WALK_DRAWN;
    else
        offsets->walk = WALK_SHUFFLED;
    offsets->hole = job_is_random(job) ? 0 : step;
    offsets->run = (uint64_t)MAX(step, 1);
}

static void choose_service(struct offsets *offsets)
{
    const Iolab__Service *service = offsets->job->file_service_type;

    offsets->service = service ? service->kind : IOLAB__SERVICE__KIND__ROUNDROBIN;
    offsets->burst = service ? MAX(service->burst, 1) : 1;
    if (offsets->service == IOLAB__SERVICE__KIND__SEQUENTIAL)
        offsets->burst = UINT64_MAX;
}

static void place_cursor(struct offsets *offsets, const struct offsets_setup *setup, uint32_t index)
{
    const struct engine_file *file = &setup->files[index];
    struct cursor *cursor = &offsets->cursors[index];
    uint64_t least = offsets->sizes.least;

    cursor->start = file->offset;
    cursor->length = file->length - file->length % least;
    count_pieces(offsets, cursor);
    distribution_init(&cursor->distribution, setup->job->random_distribution, setup->direction,
                      (cursor->length - least) / offsets->alignment + 1,
                      prng_derive(setup->seed, FIRST_FILE_SEED + index));
}

struct offsets *offsets_new(const struct offsets_setup *setup, struct arena *arena)
{
    struct offsets *offsets = ARENA_NEW(arena, struct offsets);

    offsets->job = setup->job;
    offsets->prng.state = prng_derive(setup->seed, setup->direction);
    offsets->sizes = job_block_sizes(setup->job, setup->direction);
    offsets->share_count = split_shares(setup->job->bssplit, setup->direction, &offsets->shares);
    choose_walk(offsets, setup->direction);
    choose_service(offsets);
    if (offsets->walk == WALK_SHUFFLED && offsets->sizes.least != offsets->sizes.most)
        lay_tile(offsets, arena);
    offsets->file_count = (uint32_t)setup->file_count;
    offsets->window_size = (uint32_t)job_open_file_count(setup->job);
    if (offsets->window_size < offsets->file_count &&
        offsets->service != IOLAB__SERVICE__KIND__SEQUENTIAL)
        offsets->window = arena_calloc(arena, offsets->window_size, sizeof *offsets->window);
    offsets->cursors = arena_calloc(arena, setup->file_count, sizeof *offsets->cursors);
    for (uint32_t i = 0; i < offsets->file_count; i++)
        place_cursor(offsets, setup, i);
    offsets->first_prng = offsets->prng;
    offsets_rewind(offsets);
    return offsets;
}
