#include "agent/worker/source.h"

#include <assert.h>
#include <string.h>

#include "proto/clock.h"

static bool same_shares(const Iolab__Split *split)
{
    if (!split)
        return true;
    for (size_t i = 0; i < MIN(split->n_read, split->n_write); i++)
        if (split->read[i]->value != split->write[i]->value ||
            split->read[i]->percent != split->write[i]->percent)
            return false;
    return split->n_read == split->n_write;
}

/*
 * As in fio, random reads and writes take turns through one order, and sequential ones each keep
 * their own place. They also go apart where they differ in shape, or the writes must be replayed.
 */
static bool directions_share_a_stream(const Iolab__Job *job)
{
    struct block_sizes reads = job_block_sizes(job, DIR_READ);
    struct block_sizes writes = job_block_sizes(job, DIR_WRITE);

    return job_is_random(job) && !job_verifies(job) && reads.least == writes.least &&
           reads.most == writes.most && same_shares(job->bssplit) &&
           pair_value(job->blockalign, DIR_READ) == pair_value(job->blockalign, DIR_WRITE) &&
           (!job->random_distribution || same_shares(job->random_distribution->zones));
}

void source_init(struct source *source, const struct engine_setup *setup, struct verifier *verifier,
                 uint64_t seed)
{
    const Iolab__Job *job = setup->job;
    struct stream_setup stream = {job, DIR_READ, setup->files, setup->file_count, seed};
    bool reads = job_does(job, DIR_READ), writes = job_does(job, DIR_WRITE);

    *source = (struct source){
        .left.deadline = UINT64_MAX,
        .job = job,
        .verifier = verifier,
        .buffers = setup->buffer_count ? setup->buffers : NULL,
        .first_buffer = {0, reads ? job_depth(job) : 0},
        .prng = {prng_derive(~seed, 0)},
        .read_percent = job_read_percent(job),
        .limited = job_is_rate_limited(job),
        .unsynced = arena_calloc(setup->arena, setup->file_count, sizeof(bool)),
        .file_count = (uint32_t)setup->file_count,
        .last_synced = (uint32_t)setup->file_count - 1,
    };
    source->only_reads = !writes && !source->limited && !job->thinktime;
    pace_init(&source->pace, job, prng_derive(~seed, 1));
    /* Data must differ between trials even when offsets repeat, or it would deduplicate. */
    source->data_prng.state = prng_derive(seed, clock_ns(CLOCK_REALTIME));
    if (job->like_fio) /* agent/fio chooses its places */
        return;
    if (reads)
        source->streams[DIR_READ] = stream_new(&stream, setup->arena);
    stream.direction = DIR_WRITE;
    if (reads && directions_share_a_stream(job))
        source->streams[DIR_WRITE] = source->streams[DIR_READ];
    else if (writes)
        source->streams[DIR_WRITE] = stream_new(&stream, setup->arena);
    if (writes && verifier)
        source->replay = stream_new(&stream, setup->arena);
}

void source_rewind(struct source *source)
{
    struct stream *all[] = {source->streams[DIR_READ], source->streams[DIR_WRITE], source->replay};

    for (size_t i = 0; i < COUNT_OF(all); i++)
        if (all[i])
            stream_rewind(all[i]);
}

void source_replay(struct source *source, bool on)
{
    source->replaying = on;
    source->left = (struct allowance){UNLIMITED, (int64_t)source->unverified_writes, UINT64_MAX};
    source->unverified_writes = 0;
}

static bool writes_random_data(const struct source *source)
{
    return source->buffers && source->job->buffer_data == IOLAB__BUFFER_DATA__BUFFER_DATA_RANDOM;
}

bool source_prepares_data(const struct source *source)
{
    const Iolab__Job *job = source->job;

    return source->verifier || (job_does(job, DIR_WRITE) && writes_random_data(source) &&
                                (job->refill_buffers || job->scramble_buffers));
}

static void give_buffer(const struct source *source, struct request *request,
                        enum direction direction)
{
    request->buffer_index = source->first_buffer[direction] + request->number;
    request->buffer = source->buffers ? source->buffers[request->buffer_index] : NULL;
}

void source_adopt(const struct source *source, struct request *request, uint32_t number)
{
    *request = (struct request){.direction = DIR_READ, .number = number};
    give_buffer(source, request, DIR_READ);
}

static bool every(uint64_t count, uint64_t interval)
{
    return interval && count % interval == 0;
}

static inline void fill_write(struct source *source, struct request *request)
{
    const Iolab__Job *job = source->job;

    if (source->verifier)
        verify_stamp(source->verifier, request);
    else if (writes_random_data(source) && job->refill_buffers)
        buffers_fill_random(request->buffer, request->length, &source->data_prng);
    else if (writes_random_data(source) && job->scramble_buffers)
        buffers_scramble(request->buffer, request->length, &source->data_prng);
}

void source_fill(struct source *source, struct request *request)
{
    give_buffer(source, request, request->direction);
    if (request->direction == DIR_WRITE)
        fill_write(source, request);
}

void source_blank(const struct source *source, struct request *request)
{
    request->direction = DIR_READ;
    give_buffer(source, request, DIR_READ);
    assert(request->buffer);
    memset(request->buffer, 0, request->length);
}

static void prepare_write(struct source *source, struct request *request)
{
    const Iolab__Job *job = source->job;

    fill_write(source, request);
    source->writes++;
    source->unverified_writes++;
    source->unsynced[request->file] = true;
    source->sync_due = every(source->writes, job->fsync) || every(source->writes, job->fdatasync);
}

/* A sync follows a write, so some file has one. As in fio, files take turns. */
static enum next next_sync(struct source *source, struct request *request)
{
    source->sync_due = false;
    request->direction = DIR_SYNC;
    request->data_only = !every(source->writes, source->job->fsync);
    do
        source->last_synced = (source->last_synced + 1) % source->file_count;
    while (!source->unsynced[source->last_synced]);
    source->unsynced[source->last_synced] = false;
    request->file = source->last_synced;
    request->length = 0;
    return NEXT_REQUEST;
}

static enum next next_replayed(struct source *source, struct request *request)
{
    stream_next(source->replay, ANY_FILE, request);
    source_blank(source, request);
    source->left.ops--;
    return NEXT_REQUEST;
}

/* As in fio, a rate outranks rwmixread: while one direction is not due, the other may go. */
bool source_obey_rate(struct source *source, uint64_t now, struct request *request)
{
    bool mixed = source->read_percent % 100 != 0;
    enum direction other = request->direction == DIR_READ ? DIR_WRITE : DIR_READ;

    request->due = pace_due(&source->pace, request->direction);
    if (mixed && request->due > now && pace_due(&source->pace, other) < request->due) {
        request->direction = other;
        request->due = pace_due(&source->pace, other);
    }
    request->due = request->due ? MAX(request->due, source->thought_until) : 0;
    source->wake = MIN(request->due, source->left.deadline);
    return request->due <= now;
}

static bool choose_direction(struct source *source, uint64_t now, struct request *request)
{
    bool mixed = source->read_percent % 100 != 0;
    bool reads =
        mixed ? prng_below(&source->prng, 100) < source->read_percent : source->read_percent == 100;

    request->direction = reads ? DIR_READ : DIR_WRITE;
    return !source->limited || source_obey_rate(source, now, request);
}

enum next source_next_in_full(struct source *source, uint64_t now, uint32_t file,
                              struct request *request)
{
    request->due = 0;
    if (source->replaying)
        return next_replayed(source, request);
    if (source->sync_due)
        return next_sync(source, request);
    if (source->job->thinktime && source->since_think >= source->job->thinktime_blocks) {
        source->since_think = 0;
        source->thinking = true;
        return NEXT_THINK;
    }
    source->thought_until = source->thinking ? now : source->thought_until;
    source->thinking = false;
    if (!choose_direction(source, now, request))
        return NEXT_WAIT;
    stream_next(source->streams[request->direction], file, request);
    give_buffer(source, request, request->direction);
    if (request->direction == DIR_WRITE)
        prepare_write(source, request);
    if (source->limited)
        pace_spend(&source->pace, request->direction, request->length);
    source->since_think++;
    source->left.bytes -= request->length;
    source->left.ops--;
    return NEXT_REQUEST;
}
