/* Moves nothing, and so measures iolab itself. */
#include "agent/engines/engine.h"

struct null_queue {
    struct request **pending;
    unsigned count;
};

static void *null_open(const struct engine_setup *setup, struct error *err)
{
    struct null_queue *queue = ARENA_NEW(setup->arena, struct null_queue);

    (void)err;
    queue->pending = arena_calloc(setup->arena, setup->depth, sizeof(struct request *));
    return queue;
}

static int64_t null_transfer(void *state, const struct request *request)
{
    (void)state;
    return request->length;
}

static int null_submit(void *state, struct request **requests, unsigned count, bool reap_follows)
{
    struct null_queue *queue = state;

    (void)reap_follows;
    for (unsigned i = 0; i < count; i++)
        queue->pending[queue->count++] = requests[i];
    return (int)count;
}

static int null_reap(void *state, unsigned least, unsigned most, uint64_t timeout,
                     struct request **done)
{
    struct null_queue *queue = state;
    unsigned count = MIN(most, queue->count);

    (void)least, (void)timeout;
    queue->count -= count;
    for (unsigned i = 0; i < count; i++) {
        done[i] = queue->pending[queue->count + i];
        done[i]->result = done[i]->length;
    }
    return (int)count;
}

const struct engine null_engine = {
    .kind = IOLAB__ENGINE__ENGINE_NULL,
    .open = null_open,
    .transfer = null_transfer,
    .submit = null_submit,
    .reap = null_reap,
};
