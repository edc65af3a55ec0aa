#include "agent/worker/fio/passes.h"

#include "agent/worker/fio/offsets.h"
#include "agent/worker/fio/queue.h"
#include "agent/worker/fio/selector.h"
#include "agent/worker/fio/written.h"
#include "agent/worker/load/access.h"

#define MOST_RESERVED_WRITES (1u << 20)

struct fio_thread {
    struct runner *runner;
    const Iolab__Job *job;
    struct loop *loop;
    struct fio_selector selector;
    struct fio_offsets *offsets;
    struct fio_queue queue;
    struct written written;
    bool *unused; /* for each file, whether it is still as runner_prepare opened it */

    uint64_t amount;     /* io_size, or else size */
    uint64_t most_bytes; /* that, and number_ios, over all the loops */
    uint64_t most_ops;
    uint64_t issued_bytes;
    uint64_t thought_at;         /* the count of blocks at the last thinktime */
    uint64_t ramp_end, deadline; /* on the loop's clock; UINT64_MAX for never */
};

static uint64_t times_loops(const Iolab__Job *job, uint64_t value)
{
    return job->time_based || !value || __builtin_mul_overflow(value, job->loops, &value)
               ? UINT64_MAX
               : value;
}

static bool reads_back(const Iolab__Job *job)
{
    return job_verifies(job) && job->do_verify && job_does(job, DIR_WRITE);
}

struct fio_thread *fio_thread_new(struct runner *runner)
{
    struct fio_thread *thread = ARENA_NEW(&runner->arena, struct fio_thread);
    const struct thread_layout *layout = runner->layout;
    const Iolab__Job *job = runner->job;
    struct fio_seeds seeds = {job, layout->number, layout->clone > 0, runner->seed};

    *thread = (struct fio_thread){
        .runner = runner,
        .job = job,
        .loop = &runner->loop,
        .offsets = fio_offsets_new(layout, &seeds, &runner->arena),
        .unused = arena_calloc(&runner->arena, layout->file_count, sizeof(bool)),
        .amount = job->io_size && job->io_size->bytes ? job->io_size->bytes : layout->pass_bytes,
        .most_ops = times_loops(job, job->number_ios),
        .ramp_end = UINT64_MAX,
        .deadline = UINT64_MAX,
    };
    thread->most_bytes = times_loops(job, thread->amount);
    /* After a delay, the cache may have filled again. */
    for (size_t i = 0; i < layout->file_count; i++)
        thread->unused[i] = !job->startdelay;
    fio_selector_init(&thread->selector, &seeds, (uint32_t)layout->file_count, &runner->arena);
    fio_queue_init(&thread->queue, thread->loop, job);
    if (reads_back(job))
        written_reserve(&thread->written, (size_t)MIN(thread->amount / job_least_block(job) + 1,
                                                      MOST_RESERVED_WRITES));
    return thread;
}

static uint64_t now_of(const struct fio_thread *thread)
{
    return loop_clock_now(&thread->loop->clock);
}

static void begin_measuring(struct fio_thread *thread)
{
    uint64_t now;

    runner_begin(thread->runner);
    now = now_of(thread);
    thread->ramp_end = UINT64_MAX;
    thread->deadline = thread->job->runtime ? now + thread->job->runtime : UINT64_MAX;
    rate_restart(&thread->loop->source.rate, now);
    /* The ramp's bytes still count against size, but its operations not against number_ios. */
    thread->queue.blocks = thread->queue.bytes = 0;
    thread->selector.issued[DIR_READ] = thread->selector.issued[DIR_WRITE] = 0;
}

static bool is_over(struct fio_thread *thread)
{
    uint64_t now = now_of(thread);

    if (now >= thread->ramp_end)
        begin_measuring(thread);
    return (now >= thread->deadline && now - thread->deadline >= thread->runner->checking_time) ||
           atomic_load_explicit(thread->loop->stop, memory_order_relaxed);
}

static int pause_until(struct fio_thread *thread, uint64_t wake, struct error *err)
{
    uint64_t now;

    if (fio_queue_quiesce(&thread->queue, err))
        return -1;
    now = now_of(thread);
    wake = MIN(wake, thread->deadline);
    if (wake > now)
        loop_sleep_until(thread->loop, monotonic_ns() + wake - now);
    return 0;
}

/*
 * fio closes a file at the end of a pass, and opens it again, obeying `invalidate`, when it is next
 * used.
 */
static int open_file(struct fio_thread *thread, uint32_t file, struct error *err)
{
    bool unused = thread->unused[file];

    if (thread->selector.files[file].open)
        return 0;
    thread->selector.files[file].open = true;
    thread->unused[file] = false;
    if (unused)
        return 0;
    fio_offsets_rewind(thread->offsets, file);
    return runner_reopen(thread->runner, file, err);
}

static bool divides(uint64_t interval, uint64_t count)
{
    return interval && count && count % interval == 0;
}

/*
 * fio asks only whether the last completion was a sync, so a read that follows the Nth write causes
 * another sync.
 */
static bool choose_sync(const struct fio_thread *thread, struct request *request)
{
    const Iolab__Job *job = thread->job;
    uint64_t writes = thread->selector.issued[DIR_WRITE];

    if (thread->queue.last_was_sync ||
        !(divides(job->fsync, writes) || divides(job->fdatasync, writes)))
        return false;
    request->direction = DIR_SYNC;
    request->length = 0;
    request->data_only =
        !divides(job->fsync, writes) && job->ioengine != IOLAB__ENGINE__ENGINE_POSIXAIO;
    return true;
}

/* Under a rate, it waits until one is due. */
static int choose_direction(struct fio_thread *thread, struct request *request, struct error *err)
{
    struct source *source = &thread->loop->source;

    request->direction = fio_selector_next_direction(&thread->selector);
    if (!source->limited || source_obey_rate(source, now_of(thread), request))
        source->wake = 0;
    thread->selector.direction = request->direction;
    request->due = 0; /* latency counts from submission */
    return source->wake ? pause_until(thread, source->wake, err) : 0;
}

/* Returns 1 with the request filled in, 0 if the pass has no more, or -1. */
static int choose(struct fio_thread *thread, struct request *request, struct error *err)
{
    while ((request->file = fio_selector_next_file(&thread->selector)) != NO_FILE) {
        bool wrapped = false, placed;

        if (open_file(thread, request->file, err))
            return -1;
        if (choose_sync(thread, request))
            return 1;
        if (choose_direction(thread, request, err))
            return -1;
        if (thread->loop->source.limited && is_over(thread))
            return 0;
        placed = fio_offsets_next(thread->offsets, request, &wrapped);
        if (wrapped && !thread->job->direct &&
            access_invalidate(thread->job, thread->runner->layout, request->file, err))
            return -1;
        if (placed)
            return 1;
        fio_selector_finish_file(&thread->selector, request->file);
    }
    return 0;
}

static int think(struct fio_thread *thread, struct error *err)
{
    const Iolab__Job *job = thread->job;
    uint64_t blocks = thread->queue.blocks;

    if (blocks < thread->thought_at || blocks - thread->thought_at < job->thinktime_blocks)
        return 0;
    thread->thought_at = blocks;
    return fio_queue_quiesce(&thread->queue, err) ||
                   pause_until(thread, now_of(thread) + job->thinktime, err)
               ? -1
               : 0;
}

static int issue(struct fio_thread *thread, struct request *request, struct error *err)
{
    struct source *source = &thread->loop->source;

    if (request->direction == DIR_SYNC)
        return fio_queue_issue(&thread->queue, request, err);
    source_fill(source, request);
    if (request->direction == DIR_WRITE && reads_back(thread->job))
        written_add(&thread->written, request);
    if (source->limited)
        rate_charge(&source->rate, request->direction, request->length);
    thread->selector.issued[request->direction]++;
    thread->issued_bytes += request->length;
    if (fio_queue_issue(&thread->queue, request, err))
        return -1;
    return thread->job->thinktime ? think(thread, err) : 0;
}

static bool has_done_number_ios(const struct fio_thread *thread)
{
    return thread->queue.blocks + thread->queue.outstanding >= thread->most_ops;
}

/* Only with a queue does a pass end at `size`. Otherwise it goes on while the files have more. */
static uint64_t pass_limit(const struct fio_thread *thread)
{
    const Iolab__Job *job = thread->job;
    uint64_t size = thread->runner->layout->pass_bytes;

    if (!thread->queue.is_queued || job->time_based)
        return UINT64_MAX;
    if (job_fio_writes(job) && job_is_random(job) && !job_has_fio_map(job))
        return MAX(size, thread->amount);
    return size;
}

static int run_pass(struct fio_thread *thread, struct error *err)
{
    uint64_t before = thread->issued_bytes, limit = pass_limit(thread);

    while (!is_over(thread) && thread->issued_bytes < thread->most_bytes &&
           !has_done_number_ios(thread) && thread->issued_bytes - before < limit) {
        struct request *request = loop_take(thread->loop);
        int chosen = choose(thread, request, err);

        if (chosen < 0 || (chosen && issue(thread, request, err)))
            return -1;
        if (!chosen) {
            loop_put(thread->loop, request);
            break;
        }
    }
    return fio_queue_drain(&thread->queue, err);
}

/* fio's end_fsync comes after every pass, unless that ended with a sync. */
static int end_pass(struct fio_thread *thread, struct error *err)
{
    uint64_t began = monotonic_ns();

    if (!thread->job->end_fsync || !job_fio_writes(thread->job) || thread->queue.last_was_sync)
        return 0;
    runner_set_paused(thread->runner, true);
    for (uint32_t file = 0; file < thread->selector.file_count; file++) {
        struct request *request = loop_take(thread->loop);

        request->direction = DIR_SYNC;
        request->data_only = false;
        request->length = 0;
        request->file = file;
        if (open_file(thread, file, err) || fio_queue_issue(&thread->queue, request, err) ||
            fio_queue_drain(&thread->queue, err))
            return -1;
    }
    runner_set_paused(thread->runner, false);
    runner_end_phase(thread->runner, PHASE_SYNC, began);
    return 0;
}

static void close_files(struct fio_thread *thread)
{
    fio_selector_restart(&thread->selector);
    thread->queue.last_was_sync = false;
    if (fio_repeats_passes(thread->job))
        fio_offsets_reseed(thread->offsets);
}

/* As fio does, it syncs nothing first, so what is still dirty is read from the cache. */
static int read_back(struct runner *runner, struct error *err)
{
    struct fio_thread *thread = runner->fio;
    struct written *written = &thread->written;

    close_files(thread);
    if (!job_has_fio_map(thread->job))
        written_keep_latest(written);
    for (size_t i = 0; i < written->count; i++) {
        struct request *request = loop_take(thread->loop);

        request->file = written->pieces[i].file;
        request->offset = written->pieces[i].offset;
        request->length = written->pieces[i].length;
        source_blank(&thread->loop->source, request);
        if (open_file(thread, request->file, err) || fio_queue_issue(&thread->queue, request, err))
            return -1;
    }
    written->count = 0;
    return fio_queue_drain(&thread->queue, err);
}

/* After its loops, fio makes up what it is short of, if that is a whole block. */
static bool is_short(const struct fio_thread *thread)
{
    const Iolab__Job *job = thread->job;
    uint64_t block = MAX(job_block_sizes(job, DIR_READ).most, job_block_sizes(job, DIR_WRITE).most);

    return !has_done_number_ios(thread) && thread->queue.bytes + block <= thread->amount &&
           ((job->io_size && job->io_size->bytes) ||
            thread->selector.spent_count < thread->selector.file_count);
}

static int run_passes(struct fio_thread *thread, struct error *err)
{
    const Iolab__Job *job = thread->job;

    for (uint64_t pass = 1;; pass++) {
        uint64_t before = thread->issued_bytes;

        if (run_pass(thread, err) || end_pass(thread, err) ||
            (reads_back(job) && runner_check(thread->runner, read_back, err)))
            return -1;
        /* fio takes a pass that only verifies for one that did nothing. */
        if (thread->issued_bytes == before || (job_verifies(job) && !job_fio_writes(job)) ||
            is_over(thread) || (!job->time_based && pass >= job->loops && !is_short(thread)))
            return 0;
        close_files(thread);
        thread->runner->verifier.pass++;
    }
}

int fio_thread_run(struct fio_thread *thread, struct error *err)
{
    struct runner *runner = thread->runner;

    if (thread->job->ramp_time) {
        runner_begin_ramp(runner);
        thread->ramp_end = now_of(thread) + thread->job->ramp_time;
        rate_restart(&thread->loop->source.rate, now_of(thread));
    } else {
        begin_measuring(thread);
    }
    if (run_passes(thread, err))
        return -1;
    if (!runner->began)
        runner_measure_ramp(runner);
    else if (thread->job->time_based && now_of(thread) >= thread->deadline)
        loop_sleep_until(thread->loop, runner->began + thread->job->runtime);
    return 0;
}
