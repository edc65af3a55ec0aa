/*
 * Linux's native asynchronous I/O. There is no `close`: io_destroy takes tens of milliseconds, so
 * the context goes when the worker exits, after its result has left.
 */
#include "agent/engines/engine.h"

#include <errno.h>
#include <libaio.h>

#include "proto/units.h"

struct aio {
    io_context_t context;
    const struct engine_file *files;
    struct iocb *blocks; /* one for each slot */
    struct iocb **batch;
    struct io_event *events;
};

static void *libaio_open(const struct engine_setup *setup, struct error *err)
{
    struct aio *aio = ARENA_NEW(setup->arena, struct aio);
    int code = -io_setup((int)setup->depth, &aio->context);

    if (code == EAGAIN)
        error_set(err, ERROR_UNSUPPORTED,
                  "the kernel has no room for %u more libaio requests; raise fs.aio-max-nr, or "
                  "lower iodepth or numjobs",
                  setup->depth);
    else if (code == ENOSYS || code == EPERM)
        error_set(err, ERROR_UNSUPPORTED,
                  "this kernel has no libaio, or forbids it; use ioengine=posixaio or psync");
    else if (code)
        error_set_code(err, code, "io_setup failed");
    if (code)
        return NULL;
    aio->files = setup->files;
    aio->blocks = arena_calloc(setup->arena, setup->depth, sizeof *aio->blocks);
    aio->batch = arena_calloc(setup->arena, setup->depth, sizeof(struct iocb *));
    aio->events = arena_calloc(setup->arena, setup->depth, sizeof *aio->events);
    return aio;
}

static int libaio_submit(void *state, struct request **requests, unsigned count, bool reap_follows)
{
    struct aio *aio = state;

    (void)reap_follows;
    for (unsigned i = 0; i < count; i++) {
        struct request *request = requests[i];
        struct iocb *block = &aio->blocks[request->slot];
        int fd = aio->files[request->file].fd;

        if (request->direction == DIR_READ)
            io_prep_pread(block, fd, request->buffer, request->length, (long long)request->offset);
        else if (request->direction == DIR_WRITE)
            io_prep_pwrite(block, fd, request->buffer, request->length, (long long)request->offset);
        else if (request->data_only)
            io_prep_fdsync(block, fd);
        else
            io_prep_fsync(block, fd);
        block->data = request;
        aio->batch[i] = block;
    }
    return io_submit(aio->context, (long)count, aio->batch);
}

static int libaio_reap(void *state, unsigned least, unsigned most, uint64_t timeout,
                       struct request **done)
{
    struct aio *aio = state;
    struct timespec wait, *limit = NULL;
    int count;

    if (timeout != NO_TIMEOUT) {
        wait = timespec_of(timeout);
        limit = &wait;
    }
    count = io_getevents(aio->context, (long)least, (long)most, aio->events, limit);
    for (int i = 0; i < count; i++) {
        done[i] = aio->events[i].data;
        done[i]->result = (long)aio->events[i].res; /* declared unsigned, yet holds -errno */
    }
    return count == -EINTR ? 0 : count;
}

const struct engine libaio_engine = {
    .name = "libaio",
    .kind = IOLAB__ENGINE__ENGINE_LIBAIO,
    .open = libaio_open,
    .submit = libaio_submit,
    .reap = libaio_reap,
};
