/* Moves nothing, and so measures iolab itself. */
#include "agent/engines/engine.h"

struct pretence {
    struct request **pending;
    unsigned count;
};

static void *null_open(const struct engine_setup *setup, struct error *err)
{
    struct pretence *pretence = ARENA_NEW(setup->arena, struct pretence);

    (void)err;
    pretence->pending = arena_calloc(setup->arena, setup->depth, sizeof(struct request *));
    return pretence;
}

static int64_t null_transfer(void *state, const struct request *request)
{
    (void)state;
    return request->length;
}

static int null_submit(void *state, struct request **requests, unsigned count, bool reap_follows)
{
    struct pretence *pretence = state;

    (void)reap_follows;
    for (unsigned i = 0; i < count; i++)
        pretence->pending[pretence->count++] = requests[i];
    return (int)count;
}

static int null_reap(void *state, unsigned least, unsigned most, uint64_t timeout,
                     struct request **done)
{
    struct pretence *pretence = state;
    unsigned count = MIN(most, pretence->count);

    (void)least, (void)timeout;
    pretence->count -= count;
    for (unsigned i = 0; i < count; i++) {
        done[i] = pretence->pending[pretence->count + i];
        done[i]->result = done[i]->length;
    }
    return (int)count;
}

const struct engine null_engine = {
    .name = "null",
    .kind = IOLAB__ENGINE__ENGINE_NULL,
    .open = null_open,
    .transfer = null_transfer,
    .submit = null_submit,
    .reap = null_reap,
};
