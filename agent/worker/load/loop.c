#include "agent/worker/load/loop.h"

#include <errno.h>
#include <unistd.h>

#include "agent/os/os.h"
#include "agent/worker/load/faults.h"
#include "agent/worker/load/intricate.h"
#include "agent/worker/load/turnover.h"

#define STOP_CHECK_INTERVAL (50 * MILLISECOND)
#define MAX_SUBMIT_RETRIES 1000
#define TIMED_PAUSE_INTERVAL 61
#define LATEST_WAKING                                                          \
    MILLISECOND /* a pause that overruns by more was held up by something else \
                 */

struct queue {
    void *engine_state;
    struct request **idle;
    unsigned idle_count, depth;
};

static bool stopped(const struct loop *loop)
{
    return atomic_load_explicit(loop->stop, memory_order_relaxed);
}

static unsigned in_flight(const struct queue *queue)
{
    return queue->depth - queue->idle_count;
}

/* Two processors' cycle counters may differ slightly. */
static uint64_t since(uint64_t then, uint64_t now)
{
    return now > then ? now - then : 0;
}

/* What only some jobs need of a request that has completed. */
static int follow_up(struct loop *loop, const struct request *request, bool is_good,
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

static __attribute__((cold)) int request_failed(struct loop *loop, const struct request *request,
                                                struct error *err)
{
    if (faults_of_request(&loop->faults, loop->source.job, request, loop->files[request->file].path,
                          err))
        return -1;
    return follow_up(loop, request, false, err);
}

static inline __attribute__((always_inline)) int
complete(struct loop *loop, const struct request *request, uint64_t now, struct error *err)
{
    struct op_stats *stats = loop->stats[request->direction];
    uint64_t latency = since(request->issued, now);

    if (request->result != request->length)
        return request_failed(loop, request, err);
    if (stats->service) {
        histogram_add(stats->service, latency);
        latency = request->due ? since(request->due, now) : latency;
    }
    histogram_add(stats->latency, latency);
    stats->bytes += request->length;
    cell_write(stats->cell, ++stats->ops, stats->bytes);
    return loop->follows_up ? follow_up(loop, request, true, err) : 0;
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

/* Sleeps as the source asks. Nothing is in flight. */
static void pause_for(struct loop *loop, enum next why)
{
    const struct source *source = &loop->source;
    uint64_t now = loop_clock_now(&loop->clock);
    uint64_t wake = why == NEXT_WAIT ? source->wake : now + source->job->thinktime;

    loop_sleep_until(loop, monotonic_ns() + since(now, MIN(wake, source->left.deadline)));
}

/* Takes over a request from loop_take, which cannot go as the others do. */
static int issue_alone(struct loop *loop, struct request *request, struct error *err)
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
                pause_for(loop, next);
            else if (issue_alone(loop, loop_take(loop), err))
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

/* Leaves the time of the completions in *now. */
static int reap(struct loop *loop, struct queue *queue, unsigned least, unsigned most,
                uint64_t timeout, uint64_t *now, struct error *err)
{
    int count = loop->engine->reap(queue->engine_state, least, most, timeout, loop->done);

    *now = loop_clock_now(&loop->clock);
    if (count < 0)
        return fail_code(err, -count, "%s cannot wait for its requests",
                         engine_name(loop->engine->kind).text);
    for (int i = 0; i < count; i++) {
        if (complete(loop, loop->done[i], *now, err))
            return -1;
        queue->idle[queue->idle_count++] = loop->done[i];
    }
    return 0;
}

/* Submits the first `count` of loop->batch, all of them, although an engine may take only some. */
static inline int submit_all(struct loop *loop, struct queue *queue, unsigned count,
                             bool reap_follows, uint64_t *now, struct error *err)
{
    struct request **batch = loop->batch;
    unsigned retries = 0;

    while (count) {
        int taken = loop->engine->submit(queue->engine_state, batch, count, reap_follows);

        if (taken > 0) {
            batch += taken;
            count -= (unsigned)taken;
        } else if ((taken && taken != -EAGAIN && taken != -EINTR) ||
                   ++retries > MAX_SUBMIT_RETRIES + queue->depth) {
            batch[0]->result = taken ? taken : -EAGAIN;
            if (request_failed(loop, batch[0], err))
                return -1;
            queue->idle[queue->idle_count++] = *batch++;
            count--;
        } else if (in_flight(queue) == count) {
            sleep_until(monotonic_ns() + MILLISECOND);
        } else if (reap(loop, queue, 1, queue->depth, NO_TIMEOUT, now, err)) {
            return -1;
        }
    }
    return 0;
}

static int submit(struct loop *loop, struct queue *queue, unsigned count, bool reap_follows,
                  uint64_t *now, struct error *err)
{
    *now = loop_clock_now(&loop->clock);
    for (unsigned i = 0; i < count; i++)
        loop->batch[i]->issued = *now;
    return submit_all(loop, queue, count, reap_follows, now, err);
}

int loop_drain(struct loop *loop, struct error *err)
{
    uint64_t now;

    for (bool busy = true; busy;) {
        busy = false;
        for (struct queue *queue = loop->queues; queue < loop->queues + loop->queue_count;
             queue++) {
            if (in_flight(queue) && reap(loop, queue, 1, queue->depth, NO_TIMEOUT, &now, err))
                return -1;
            busy |= in_flight(queue) > 0;
        }
    }
    return 0;
}

/* The source has nothing for now. Completions are still timed as they come. */
static int wait_for_source(struct loop *loop, enum next why, uint64_t *now, struct error *err)
{
    struct queue *queue = loop->queues;

    if (why == NEXT_WAIT && in_flight(queue))
        return reap(loop, queue, 1, queue->depth,
                    since(loop_clock_now(&loop->clock), loop->source.wake), now, err);
    if (loop_drain(loop, err))
        return -1;
    pause_for(loop, why);
    *now = loop_clock_now(&loop->clock);
    return 0;
}

/* That request is held aside meanwhile, since submitting may reap others. */
static int submit_then_alone(struct loop *loop, unsigned count, uint64_t *now, struct error *err)
{
    struct request *alone = loop_take(loop);

    if (submit(loop, loop->queues, count, false, now, err) || issue_alone(loop, alone, err))
        return -1;
    *now = loop_clock_now(&loop->clock);
    return 0;
}

struct batching {
    unsigned submit_most, reap_least, reap_most;
};

static struct batching batching_of(const Iolab__Job *job, unsigned depth)
{
    struct batching batching = {depth, 1, depth};

    if (job->iodepth_batch)
        batching.submit_most = (unsigned)MIN(job->iodepth_batch, depth);
    if (job->has_iodepth_batch_complete_min)
        batching.reap_least = batching.reap_most =
            (unsigned)MIN(job->iodepth_batch_complete_min, depth);
    if (job->iodepth_batch_complete_max)
        batching.reap_most = (unsigned)MIN(job->iodepth_batch_complete_max, depth);
    batching.reap_most = MAX(batching.reap_most, MAX(batching.reap_least, 1));
    return batching;
}

static int run_queued(struct loop *loop, struct error *err)
{
    struct queue *queue = loop->queues;
    struct batching batching = batching_of(loop->source.job, queue->depth);
    uint64_t now = loop_clock_now(&loop->clock);
    enum next next = NEXT_REQUEST;

    while (next != NEXT_END && !stopped(loop)) {
        unsigned count = 0;
        int status = 0;

        next = NEXT_REQUEST;
        while (queue->idle_count && count < batching.submit_most &&
               (next = source_next(&loop->source, now, ANY_FILE,
                                   queue->idle[queue->idle_count - 1])) == NEXT_REQUEST)
            loop->batch[count++] = queue->idle[--queue->idle_count];
        if (next == NEXT_ALONE)
            status = submit_then_alone(loop, count, &now, err);
        else if (count)
            status = submit(loop, queue, count, !queue->idle_count, &now, err);
        if (status)
            return -1;
        if (next == NEXT_WAIT || next == NEXT_THINK)
            status = wait_for_source(loop, next, &now, err);
        else if (!queue->idle_count)
            status =
                reap(loop, queue, batching.reap_least, batching.reap_most, NO_TIMEOUT, &now, err);
        if (status)
            return -1;
    }
    return 0;
}

static int run_lockstep(struct loop *loop, struct error *err)
{
    uint64_t now = loop_clock_now(&loop->clock);

    for (; !stopped(loop); loop->turn = (loop->turn + 1) % loop->queue_count) {
        struct queue *queue = &loop->queues[loop->turn];

        while (!queue->idle_count)
            if (reap(loop, queue, 1, 1, NO_TIMEOUT, &now, err))
                return -1;
        loop->batch[0] = queue->idle[queue->idle_count - 1];
        if (source_next(&loop->source, now, loop->turn, loop->batch[0]) != NEXT_REQUEST)
            break;
        queue->idle_count--;
        if (submit(loop, queue, 1, false, &now, err))
            return -1;
    }
    return 0;
}

int loop_run(struct loop *loop, struct error *err)
{
    if (!job_is_queued(loop->source.job))
        return run_one_at_a_time(loop, err);
    return job_is_lockstep(loop->source.job) ? run_lockstep(loop, err) : run_queued(loop, err);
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

int loop_submit(struct loop *loop, unsigned count, struct error *err)
{
    unsigned idle = loop->queues->idle_count;
    uint64_t now;

    if (submit_all(loop, loop->queues, count, false, &now, err))
        return -1;
    return (int)(loop->queues->idle_count - idle);
}

int loop_reap(struct loop *loop, unsigned least, unsigned most, struct error *err)
{
    unsigned idle = loop->queues->idle_count;
    uint64_t now;

    if (reap(loop, loop->queues, least, most, NO_TIMEOUT, &now, err))
        return -1;
    return (int)(loop->queues->idle_count - idle);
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
