/* The measured loop for engines that queue: it keeps their queues full, and reaps them. */
#include "agent/worker/load/loop_internal.h"

#include <errno.h>

#define MAX_SUBMIT_RETRIES 1000

static unsigned in_flight(const struct queue *queue)
{
    return queue->depth - queue->idle_count;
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
            if (loop_fail(loop, batch[0], err))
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
    loop_pause(loop, why);
    *now = loop_clock_now(&loop->clock);
    return 0;
}

/* That request is held aside meanwhile, since submitting may reap others. */
static int submit_then_alone(struct loop *loop, unsigned count, uint64_t *now, struct error *err)
{
    struct request *alone = loop_take(loop);

    if (submit(loop, loop->queues, count, false, now, err) || loop_issue_alone(loop, alone, err))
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

int loop_run_queued(struct loop *loop, struct error *err)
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

int loop_run_lockstep(struct loop *loop, struct error *err)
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
