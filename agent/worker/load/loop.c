#include "agent/worker/load/loop_internal.h"

#include <errno.h>
#include <unistd.h>

#include "agent/os/os.h"
#include "agent/worker/load/intricate.h"
#include "agent/worker/load/turnover.h"

#define STOP_CHECK_INTERVAL (50 * MILLISECOND)
#define TIMED_PAUSE_INTERVAL 61

/* A pause that overruns by more was held up by something else. */
#define LATEST_WAKING MILLISECOND

int loop_follow_up(struct loop *loop, const struct request *request, bool is_good,
                   struct error *err)
{
    struct verifier *verifier = loop->source.verifier;

    if (is_good && loop->check != CHECK_NOTHING && request->direction == DIR_READ &&
        (loop->check == CHECK_OWN ? verify_own(verifier, request, err)
                                  : verify_found(verifier, request, err)) &&
        faults_of_verify(&loop->faults, loop->source.job))
        return -1;
    return loop->source.turnover ? turnover_settle(loop->source.turnover, request, err) : 0;
}

int loop_fail(struct loop *loop, const struct request *request, struct error *err)
{
    if (faults_of_request(&loop->faults, loop->source.job, request, loop->files[request->file].path,
                          err))
        return -1;
    return loop_follow_up(loop, request, false, err);
}

void loop_sleep_until(struct loop *loop, uint64_t end)
{
    struct pauses *pauses = &loop->pauses;
    uint64_t began = monotonic_ns(), now = began, cpu;
    bool is_timed;

    cell_write(&loop->gauge->pause, end, true);
    if (now >= end)
        return;
    is_timed = ++pauses->count % TIMED_PAUSE_INTERVAL == 2; /* the first is for the start */
    cpu = is_timed ? clock_ns(CLOCK_THREAD_CPUTIME_ID) : 0;
    for (; now < end && !stopped(loop); now = monotonic_ns())
        sleep_until(MIN(end, now + STOP_CHECK_INTERVAL));
    if (is_timed)
        pauses->cpu_of_one = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu;
    pauses->cpu += MIN(pauses->cpu_of_one, now - began);
    pauses->asked += MIN(now, end) - began;
    pauses->late += MIN(since(end, now), LATEST_WAKING);
}

void loop_pause(struct loop *loop, enum next why)
{
    const struct source *source = &loop->source;
    uint64_t now = loop_clock_now(&loop->clock);
    uint64_t wake = why == NEXT_WAIT ? source->wake : now + source->job->thinktime;

    loop_sleep_until(loop, monotonic_ns() + since(now, MIN(wake, source->left.deadline)));
}

int loop_issue_alone(struct loop *loop, struct request *request, struct error *err)
{
    if (loop->source.turnover && turnover_open(loop->source.turnover, request->file, err))
        return -1;
    if (job_is_queued(loop->source.job) && !request_is_for_the_loop(request)) {
        loop->batch[0] = request;
        request->issued = loop_clock_now(&loop->clock);
        return loop_submit(loop, 1, err) < 0 ? -1 : 0;
    }
    loop_put(loop, request);
    return loop_transfer(loop, request, err);
}

static int run_one_at_a_time(struct loop *loop, struct error *err)
{
    int64_t (*transfer)(void *, const struct request *) = loop->engine->transfer;
    void *state = loop->queues->engine_state;
    struct request *request = loop->requests;
    bool prepares = source_prepares_data(&loop->source);
    /* One reading of the clock ends an operation and begins the next, unless work lies between. */
    uint64_t now = loop_clock_now(&loop->clock);

    while (!stopped(loop)) {
        enum next next = source_next(&loop->source, now, ANY_FILE, request);

        if (next == NEXT_END)
            break;
        if (next != NEXT_REQUEST) {
            if (next != NEXT_ALONE)
                loop_pause(loop, next);
            else if (loop_issue_alone(loop, loop_take(loop), err))
                return -1;
            now = loop_clock_now(&loop->clock);
            continue;
        }
        request->issued = prepares ? loop_clock_now(&loop->clock) : now;
        request->result = transfer(state, request);
        now = loop_clock_now(&loop->clock);
        if (complete(loop, request, now, err))
            return -1;
    }
    return 0;
}

int loop_run(struct loop *loop, struct error *err)
{
    const struct source *source = &loop->source;

    if (job_is_queued(source->job))
        return job_is_lockstep(source->job) ? loop_run_lockstep(loop, err)
                                            : loop_run_queued(loop, err);
    if (source->is_plain && !loop->follows_up &&
        offsets_fixed_length(source->offsets[source->mix.first]))
        return loop_run_in_bursts(loop, err);
    return run_one_at_a_time(loop, err);
}

struct request *loop_take(struct loop *loop)
{
    return loop->queues->idle[--loop->queues->idle_count];
}

void loop_put(struct loop *loop, struct request *request)
{
    loop->queues->idle[loop->queues->idle_count++] = request;
}

static int64_t do_without_engine(struct loop *loop, const struct request *request)
{
    const struct engine_file *file = &loop->files[request->file];
    struct written_range range;

    if (file->fd < 0)
        return request->length;
    if (request->direction == DIR_TRIM)
        return os_trim(file->fd, file->is_disk, request->offset, request->length)
                   ? -errno
                   : (int64_t)request->length;
    range = loop->source.ranges[request->file];
    loop->source.ranges[request->file] = (struct written_range){0};
    return os_sync_range(file->fd, loop->source.job->sync_file_range, range.start,
                         range.end - range.start)
               ? -errno
               : 0;
}

int loop_transfer(struct loop *loop, struct request *request, struct error *err)
{
    int fd = loop->files[request->file].fd;

    request->issued = loop_clock_now(&loop->clock);
    if (request_is_for_the_loop(request))
        request->result = do_without_engine(loop, request);
    else if (loop->engine->transfer)
        request->result = loop->engine->transfer(loop->queues->engine_state, request);
    else
        request->result = (request->data_only ? fdatasync(fd) : fsync(fd)) ? -errno : 0;
    return complete(loop, request, loop_clock_now(&loop->clock), err);
}

int loop_sync_files(struct loop *loop, size_t file_count, struct error *err)
{
    struct turnover *turnover = loop->source.turnover;

    for (uint32_t file = 0; file < file_count; file++) {
        struct request request = {
            .direction = DIR_SYNC, .file = file, .ends_file = loop->files[file].fd < 0};

        if (turnover && !turnover_has_opened(turnover, file))
            continue;
        if ((turnover && !turnover_count(turnover, &request) &&
             turnover_open(turnover, file, err)) ||
            loop_transfer(loop, &request, err))
            return -1;
    }
    return 0;
}

int loop_let_go(struct loop *loop, struct error *err)
{
    struct request request = {0};

    if (intricate_unmap(&loop->source, &request) && loop_transfer(loop, &request, err))
        return -1;
    return loop->source.turnover ? turnover_close_all(loop->source.turnover, err) : 0;
}

void loop_set_depth(struct loop *loop, unsigned depth)
{
    loop->queues->depth = loop->queues->idle_count = depth;
}

int loop_open(struct loop *loop, const struct engine_setup *setup, struct error *err)
{
    unsigned count = job_is_lockstep(setup->job) ? (unsigned)setup->file_count : 1;
    struct request **idle = arena_calloc(setup->arena, setup->depth, sizeof(struct request *));
    struct engine_setup share = *setup;
    struct request *next_request;

    loop->files = setup->files;
    loop->follows_up = loop->source.verifier || loop->source.turnover;
    loop->requests = next_request = arena_calloc(setup->arena, setup->depth, sizeof *next_request);
    loop->batch = arena_calloc(setup->arena, setup->depth, sizeof(struct request *));
    loop->done = arena_calloc(setup->arena, setup->depth, sizeof(struct request *));
    loop->queues = arena_calloc(setup->arena, count, sizeof *loop->queues);
    for (; loop->queue_count < count; loop->queue_count++) {
        struct queue *queue = &loop->queues[loop->queue_count];

        share.depth = setup->depth / count + (loop->queue_count < setup->depth % count);
        *queue = (struct queue){loop->engine->open(&share, err), idle, share.depth, share.depth};
        if (!queue->engine_state)
            return -1;
        for (uint32_t slot = 0; slot < share.depth; slot++, next_request++) {
            source_adopt(&loop->source, next_request, (uint32_t)(next_request - loop->requests));
            next_request->slot = slot;
            *idle++ = next_request;
        }
    }
    return 0;
}

int loop_close(struct loop *loop, struct error *err)
{
    for (unsigned i = 0; loop->engine->close && i < loop->queue_count; i++)
        if (loop->engine->close(loop->queues[i].engine_state, err))
            return -1;
    return 0;
}

int loop_drop_pages(const struct loop *loop, struct error *err)
{
    return loop->engine->drop_pages ? loop->engine->drop_pages(loop->queues->engine_state, err) : 0;
}

int loop_reopened(const struct loop *loop, size_t file, struct error *err)
{
    return loop->engine->reopened
               ? loop->engine->reopened(loop->queues->engine_state, file, loop->files[file].fd, err)
               : 0;
}

struct span loop_mapping(const struct loop *loop, size_t file)
{
    return loop->engine->mapping(loop->queues->engine_state, file);
}
