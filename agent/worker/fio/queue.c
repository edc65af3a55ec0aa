#include "agent/worker/fio/queue.h"

#include <string.h>

void fio_queue_init(struct fio_queue *queue, struct loop *loop, const Iolab__Job *job)
{
    unsigned depth = job_depth(job);
    uint64_t least = job->has_iodepth_batch_complete_min ? job->iodepth_batch_complete_min : 1;

    *queue = (struct fio_queue){
        .loop = loop,
        .is_queued = job_is_queued(job),
        .engine = job->ioengine,
        .polls = !least && !job->iodepth_batch_complete_max,
        .depth = depth,
        .submit_most = job->iodepth_batch ? (unsigned)MIN(job->iodepth_batch, depth) : depth,
        .reap_least = (unsigned)MIN(least, depth),
        .reap_most = (unsigned)MIN(MAX(least, job->iodepth_batch_complete_max), depth),
    };
    /* fio's posixaio submits one at a time. That and its null engine reap all that is done. */
    if (job->ioengine == IOLAB__ENGINE__ENGINE_POSIXAIO)
        queue->submit_most = 1;
    if (job->ioengine == IOLAB__ENGINE__ENGINE_POSIXAIO ||
        job->ioengine == IOLAB__ENGINE__ENGINE_NULL)
        queue->reap_most = depth;
}

static void count(struct fio_queue *queue, const struct request *request)
{
    queue->last_was_sync = request->direction == DIR_SYNC;
    queue->blocks += !queue->last_was_sync;
    queue->bytes += request->length;
}

static int submit_pending(struct fio_queue *queue, struct error *err)
{
    while (queue->pending) {
        unsigned part = MIN(queue->pending, queue->depth - queue->ring_at);
        int reaped = loop_submit(queue->loop, part, err);

        if (reaped < 0)
            return -1;
        queue->pending -= part;
        memmove(queue->loop->batch, queue->loop->batch + part,
                queue->pending * sizeof(struct request *));
        if (queue->engine == IOLAB__ENGINE__ENGINE_LIBAIO)
            queue->ring_at = queue->ring_at + part < queue->depth ? queue->ring_at + part : 0;
        queue->outstanding -= (unsigned)reaped;
        queue->blocks += (unsigned)reaped;
    }
    return 0;
}

static int end_batch(struct fio_queue *queue, struct error *err)
{
    queue->batched = 0;
    return submit_pending(queue, err);
}

/* Waits for that many, and for at least one. With a reap_least of 0 it does so by polling. */
static int reap(struct fio_queue *queue, unsigned wanted, struct error *err)
{
    if (submit_pending(queue, err))
        return -1;
    wanted = MIN(MAX(wanted, 1), queue->outstanding);
    for (unsigned got = 0; got < wanted;) {
        unsigned most = MIN(MAX(queue->reap_most, wanted) - got, queue->outstanding);
        int done = loop_reap(queue->loop, queue->reap_least ? wanted - got : 0, most, err);

        if (done < 0)
            return -1;
        for (int i = 0; i < done; i++)
            count(queue, queue->loop->done[i]);
        got += (unsigned)done;
        queue->outstanding -= (unsigned)done;
    }
    return 0;
}

/* fio 3.33 does not queue a sync for libaio: it makes the call, and issues nothing meanwhile. */
static bool is_done_in_line(const struct fio_queue *queue, const struct request *request)
{
    return !queue->is_queued ||
           (request->direction == DIR_SYNC && queue->engine == IOLAB__ENGINE__ENGINE_LIBAIO);
}

/* Whether fio's engine would turn the request away until some have been reaped. */
static bool is_busy(const struct fio_queue *queue, const struct request *request)
{
    if (queue->engine == IOLAB__ENGINE__ENGINE_NULL)
        return queue->outstanding > queue->pending;
    return queue->pending && is_done_in_line(queue, request);
}

static int do_in_line(struct fio_queue *queue, struct request *request, struct error *err)
{
    if (loop_transfer(queue->loop, request, err))
        return -1;
    count(queue, request);
    loop_put(queue->loop, request);
    return 0;
}

int fio_queue_issue(struct fio_queue *queue, struct request *request, struct error *err)
{
    if (is_busy(queue, request) && (end_batch(queue, err) || reap(queue, queue->reap_least, err)))
        return -1;
    if (is_done_in_line(queue, request))
        return do_in_line(queue, request, err);
    /* Its latency includes the wait for the rest of its batch. */
    request->issued = loop_clock_now(&queue->loop->clock);
    queue->loop->batch[queue->pending++] = request;
    queue->outstanding++;
    if (++queue->batched >= queue->submit_most && end_batch(queue, err))
        return -1;
    if (queue->outstanding == queue->depth || queue->polls)
        return reap(queue, queue->reap_least, err);
    return 0;
}

int fio_queue_quiesce(struct fio_queue *queue, struct error *err)
{
    if (queue->outstanding && end_batch(queue, err))
        return -1;
    while (queue->outstanding)
        if (reap(queue, 1, err))
            return -1;
    return 0;
}

int fio_queue_drain(struct fio_queue *queue, struct error *err)
{
    return queue->outstanding ? reap(queue, queue->outstanding, err) : 0;
}
