#include "agent/fio/queue.h"

void fio_queue_init(struct fio_queue *queue, struct loop *loop, const Iolab__Job *job)
{
    unsigned depth = job_depth(job);
    uint64_t least = job->has_iodepth_batch_complete_min ? job->iodepth_batch_complete_min : 1;

    *queue = (struct fio_queue){
        .loop = loop,
        .is_queued = job_is_queued(job),
        .syncs_in_line = job->ioengine == IOLAB__ENGINE__ENGINE_LIBAIO,
        .polls = !least && !job->iodepth_batch_complete_max,
        .depth = depth,
        .submit_most = job->iodepth_batch ? (unsigned)MIN(job->iodepth_batch, depth) : depth,
        .reap_least = (unsigned)MIN(least, depth),
        .reap_most = (unsigned)MIN(MAX(least, job->iodepth_batch_complete_max), depth),
    };
    /* Two of fio's engines hand back all that is done, and one of them has no batches. */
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
    int reaped = queue->pending ? loop_submit(queue->loop, queue->pending, err) : 0;

    if (reaped < 0)
        return -1;
    queue->pending = 0;
    queue->outstanding -= (unsigned)reaped;
    queue->blocks += (unsigned)reaped;
    return 0;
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
static int do_in_line(struct fio_queue *queue, struct request *request, struct error *err)
{
    if ((queue->pending && reap(queue, queue->reap_least, err)) ||
        loop_transfer(queue->loop, request, err))
        return -1;
    count(queue, request);
    loop_put(queue->loop, request);
    return 0;
}

int fio_queue_issue(struct fio_queue *queue, struct request *request, struct error *err)
{
    if (!queue->is_queued || (request->direction == DIR_SYNC && queue->syncs_in_line))
        return do_in_line(queue, request, err);
    /* Its latency includes the wait for the rest of its batch. */
    request->issued = stopwatch_now(&queue->loop->watch);
    queue->loop->batch[queue->pending++] = request;
    queue->outstanding++;
    if (queue->pending == queue->submit_most && submit_pending(queue, err))
        return -1;
    if (queue->outstanding == queue->depth || queue->polls)
        return reap(queue, queue->reap_least, err);
    return 0;
}

int fio_queue_quiesce(struct fio_queue *queue, struct error *err)
{
    while (queue->outstanding)
        if (reap(queue, 1, err))
            return -1;
    return 0;
}

int fio_queue_drain(struct fio_queue *queue, struct error *err)
{
    return queue->outstanding ? reap(queue, queue->outstanding, err) : 0;
}
