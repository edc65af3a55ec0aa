#include "agent/worker/load/source.h"

#include <assert.h>
#include <string.h>

#include "agent/worker/load/intricate.h"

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
 * As in fio, random reads and writes draw from one sequence of offsets, while sequential ones each
 * have their own. They also each have their own if their sizes or alignments differ, or if the
 * writes must be replayed for verifying.
 */
static bool directions_share_offsets(const Iolab__Job *job, struct mix mix)
{
    struct block_sizes first = job_block_sizes(job, mix.first);
    struct block_sizes second = job_block_sizes(job, mix.second);

    return job_is_random(job) && !job_verifies(job) && first.least == second.least &&
           first.most == second.most && same_shares(job->bssplit) && !job->percentage_random &&
           pair_value(job->blockalign, mix.first) == pair_value(job->blockalign, mix.second) &&
           (!job->random_distribution || same_shares(job->random_distribution->zones));
}

static void init_offsets(struct source *source, const struct engine_setup *setup, uint64_t seed)
{
    struct mix mix = source->mix;
    struct offsets_setup offsets = {setup->job, mix.first, setup->files, setup->file_count, seed};

    source->offsets[mix.second] = source->offsets[mix.first] = offsets_new(&offsets, setup->arena);
    offsets.direction = mix.second;
    if (mix.second != mix.first && !directions_share_offsets(setup->job, mix))
        source->offsets[mix.second] = offsets_new(&offsets, setup->arena);
    offsets.direction = DIR_WRITE;
    if (source->verifier && job_does(setup->job, DIR_WRITE))
        source->replay = offsets_new(&offsets, setup->arena);
}

static bool is_plain(const struct source *source)
{
    const Iolab__Job *job = source->job;

    if (source->limited || job->thinktime || source->is_intricate || job->like_fio)
        return false;
    return job_percent(job, DIR_READ) == 100 ||
           (job_percent(job, DIR_WRITE) == 100 && !job->fsync && !job->fdatasync &&
            !source->shapes_data && !source_prepares_data(source));
}

void source_init(struct source *source, const struct engine_setup *setup, struct verifier *verifier,
                 struct source_seeds seeds)
{
    const Iolab__Job *job = setup->job;
    uint64_t seed = seeds.of_offsets, region = 0;

    *source = (struct source){
        .left.deadline = UINT64_MAX,
        .job = job,
        .verifier = verifier,
        .buffers = setup->buffer_count ? setup->buffers : NULL,
        .prng = {prng_derive(~seed, 0)},
        .mix = job_mix(job),
        .limited = job_is_rate_limited(job),
        .unsynced = arena_calloc(setup->arena, setup->file_count, sizeof(bool)),
        .file_count = (uint32_t)setup->file_count,
        .last_synced = (uint32_t)setup->file_count - 1,
    };
    intricate_init(source, setup->arena);
    for (enum direction direction = 0; direction < DIRECTIONS; direction++)
        if (operations[direction].has_buffer && job_does(job, direction))
            source->first_buffer[direction] = buffers_first(job, direction);
    rate_init(&source->rate, job, prng_derive(~seed, 1));
    source->data_prng.state = prng_derive(seed, seeds.of_data.nonce);
    for (size_t i = 0; i < setup->file_count; i++)
        region += setup->files[i].length;
    data_init(&source->data, job, seeds.of_data, region);
    source->shapes_data = job_shapes_data(job);
    source->is_plain = is_plain(source);
    if (!job->like_fio && !job->read_iolog) /* otherwise something else chooses the offsets */
        init_offsets(source, setup, seed);
}

void source_rewind(struct source *source)
{
    for (enum direction direction = 0; direction < DIRECTIONS; direction++)
        if (source->offsets[direction])
            offsets_rewind(source->offsets[direction]);
    if (source->replay)
        offsets_rewind(source->replay);
    source->log_place = 0;
}

void source_replay(struct source *source, uint64_t writes)
{
    source->replaying = writes > 0;
    source->left = (struct budget){UNLIMITED, (int64_t)writes, UINT64_MAX};
    source->unverified_writes -= writes;
}

static bool writes_random_data(const struct source *source)
{
    return source->buffers && source->job->buffer_data == IOLAB__BUFFER_DATA__BUFFER_DATA_RANDOM;
}

bool source_prepares_data(const struct source *source)
{
    const Iolab__Job *job = source->job;

    if (source->verifier || source->turnover)
        return true;
    if (source->shapes_data)
        return job_does(job, DIR_WRITE) && data_varies(job);
    return (job_does(job, DIR_WRITE) && writes_random_data(source) &&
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
    *request = (struct request){.direction = source->is_plain ? source->mix.first : DIR_READ,
                                .number = number};
    give_buffer(source, request, request->direction);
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
    else if (source->shapes_data)
        data_fill(&source->data, request->buffer, request->length, request->offset);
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
    if (source->is_intricate)
        intricate_choose_priority(source, request);
}

void source_blank(const struct source *source, struct request *request)
{
    request->direction = DIR_READ;
    give_buffer(source, request, DIR_READ);
    assert(request->buffer);
    /* A pattern may be all zeros, but is never all the opposite of its first byte. */
    memset(request->buffer,
           source->verifier->is_bare ? ~source->verifier->pattern->bytes.data[0] : 0,
           request->length);
}

/* fsync and fdatasync count every operation that changes a file as a write. */
static inline void count_write(struct source *source, const struct request *request)
{
    const Iolab__Job *job = source->job;

    source->writes++;
    source->unsynced[request->file] = true;
    source->sync_due = every(source->writes, job->fsync) || every(source->writes, job->fdatasync);
}

/* A sync follows a write, so some file has one. As in fio, files take turns. */
static enum next next_sync(struct source *source, struct request *request)
{
    source->sync_due = false;
    request->direction = DIR_SYNC;
    request->is_range = false;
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
    offsets_next(source->replay, ANY_FILE, request);
    source_blank(source, request);
    source->left.ops--;
    return NEXT_REQUEST;
}

/* As in fio, a rate outranks rwmixread: while one direction is not due, the other may go. */
bool source_obey_rate(struct source *source, uint64_t now, struct request *request)
{
    const struct mix *mix = &source->mix;
    enum direction other = request->direction == mix->first ? mix->second : mix->first;

    request->due = rate_due(&source->rate, request->direction);
    if (request->due > now && rate_due(&source->rate, other) < request->due) {
        request->direction = other;
        request->due = rate_due(&source->rate, other);
    }
    request->due = request->due ? MAX(request->due, source->thought_until) : 0;
    source->wake = MIN(request->due, source->left.deadline);
    return request->due <= now;
}

static bool choose_direction(struct source *source, uint64_t now, struct request *request)
{
    const struct mix *mix = &source->mix;
    bool first = mix->first_percent == 100 || prng_below(&source->prng, 100) < mix->first_percent;

    request->direction = first ? mix->first : mix->second;
    return !source->limited || source_obey_rate(source, now, request);
}

static inline enum next choose(struct source *source, uint64_t now, uint32_t file,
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
    offsets_next(source->offsets[request->direction], file, request);
    return NEXT_REQUEST;
}

static inline void issue(struct source *source, struct request *request)
{
    if (source->replaying || request->direction == DIR_SYNC)
        return;
    give_buffer(source, request, request->direction);
    if (request->direction == DIR_WRITE) {
        fill_write(source, request);
        source->unverified_writes++;
        count_write(source, request);
    } else if (request->direction != DIR_READ && operations[request->direction].modifies) {
        count_write(source, request);
    }
    if (source->limited)
        rate_charge(&source->rate, request->direction, request->length);
    source->since_think++;
    source->left.bytes -= request->length;
    source->left.ops--;
}

enum next source_choose(struct source *source, uint64_t now, uint32_t file, struct request *request)
{
    return choose(source, now, file, request);
}

void source_issue(struct source *source, struct request *request)
{
    issue(source, request);
}

enum next source_next_in_full(struct source *source, uint64_t now, uint32_t file,
                              struct request *request)
{
    enum next next;

    if (source->is_intricate)
        return intricate_next(source, now, file, request);
    next = choose(source, now, file, request);
    if (next == NEXT_REQUEST)
        issue(source, request);
    return next;
}
