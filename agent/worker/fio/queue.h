/* Submits and reaps requests in the calls that fio would make. */
#pragma once

#include "agent/worker/load/loop.h"

struct fio_queue {
    struct loop *loop;
    Iolab__Engine engine;
    bool is_queued, polls;
    unsigned depth, submit_most, reap_least, reap_most;
    unsigned pending, outstanding; /* not yet submitted; and not yet reaped, those included */
    unsigned batched; /* since a batch last ended. A reap submits, but does not end one */
    unsigned ring_at; /* fio cuts a submission to libaio where its ring of requests wraps */

    /* Of what has completed. The caller may reset them. */
    uint64_t blocks, bytes;
    bool last_was_sync;
};

void fio_queue_init(struct fio_queue *queue, struct loop *loop, const Iolab__Job *job);

/* Takes over a request from loop_take. When it returns, there is room for another. */
int fio_queue_issue(struct fio_queue *queue, struct request *request, struct error *err);

/* Both finish all that is outstanding: the first as it completes, the second in one wait. */
int fio_queue_quiesce(struct fio_queue *queue, struct error *err);
int fio_queue_drain(struct fio_queue *queue, struct error *err);
