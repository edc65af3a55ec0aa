/*
 * Linux's native asynchronous I/O. There is no `close`: io_destroy takes tens of milliseconds, so
 * the context goes when the worker exits, after its result has left.
 */
#include "agent/engines/engine.h"

#include <errno.h>
#include <libaio.h>
#include <stdatomic.h>
#include <sys/uio.h>

#include "common/clock.h"

#define RING_MAGIC 0xa10a10a1
#define HAS_PRIORITY 2 /* IOCB_FLAG_IOPRIO, whose header clashes with libaio's */

/* What a context points to: the kernel's ring of completions, which a program may take from. */
struct ring {
    unsigned id, size;
    atomic_uint head, tail;
    unsigned magic, compatible_features, incompatible_features, header_length;
    struct io_event events[];
};

struct aio {
    io_context_t context;
    struct ring *ring; /* NULL if every reap must be a call */
    const struct engine_file *files;
    struct iocb *blocks; /* one for each slot */
    struct iocb **batch;
    struct io_event *events;
    bool is_marked; /* its reads and writes have flags or priorities */
    int flags;
};

/*
 * Completions are read straight from the ring, unless the job specifies its system calls: by
 * lockstep, like_fio, or the number to reap.
 */
static struct ring *usable_ring(io_context_t context, const Iolab__Job *job)
{
    struct ring *ring = (struct ring *)context;

    if (!job->userspace_reap &&
        (job_is_lockstep(job) || job->like_fio || job->has_iodepth_batch_complete_min ||
         job->iodepth_batch_complete_max))
        return NULL;
    return ring->magic == RING_MAGIC && !ring->incompatible_features ? ring : NULL;
}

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
    aio->ring = usable_ring(aio->context, setup->job);
    aio->files = setup->files;
    aio->flags = setup->job->nowait ? RWF_NOWAIT : 0;
    aio->is_marked = aio->flags || job_has_priorities(setup->job);
    aio->blocks = arena_calloc(setup->arena, setup->depth, sizeof *aio->blocks);
    aio->batch = arena_calloc(setup->arena, setup->depth, sizeof(struct iocb *));
    aio->events = arena_calloc(setup->arena, setup->depth, sizeof *aio->events);
    return aio;
}

static void mark(struct iocb *block, int flags, uint16_t priority)
{
    block->aio_rw_flags = (unsigned)flags;
    block->aio_reqprio = (short)priority;
    block->u.c.flags = priority ? HAS_PRIORITY : 0;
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
        else if (request->direction != DIR_SYNC)
            return -EOPNOTSUPP;
        else if (request->data_only)
            io_prep_fdsync(block, fd);
        else
            io_prep_fsync(block, fd);
        if (aio->is_marked && request->direction != DIR_SYNC)
            mark(block, aio->flags, request->priority);
        block->data = request;
        aio->batch[i] = block;
    }
    return io_submit(aio->context, (long)count, aio->batch);
}

static struct request *finish(const struct io_event *event)
{
    struct request *request = event->data;

    request->result = (long)event->res; /* declared unsigned, yet holds -errno */
    return request;
}

static int take_from_ring(struct ring *ring, unsigned most, struct request **done)
{
    unsigned head = atomic_load_explicit(&ring->head, memory_order_relaxed), count = 0;
    unsigned tail = atomic_load_explicit(&ring->tail, memory_order_acquire);

    for (; head != tail && count < most; head = head + 1 < ring->size ? head + 1 : 0)
        done[count++] = finish(&ring->events[head]);
    if (count)
        atomic_store_explicit(&ring->head, head, memory_order_release);
    return (int)count;
}

static int libaio_reap(void *state, unsigned least, unsigned most, uint64_t timeout,
                       struct request **done)
{
    struct aio *aio = state;
    struct timespec wait, *limit = NULL;
    int count = aio->ring ? take_from_ring(aio->ring, most, done) : 0;

    if (count)
        return count;
    if (timeout != NO_TIMEOUT) {
        wait = timespec_of(timeout);
        limit = &wait;
    }
    count = io_getevents(aio->context, (long)least, (long)most, aio->events, limit);
    for (int i = 0; i < count; i++)
        done[i] = finish(&aio->events[i]);
    return count == -EINTR ? 0 : count;
}

const struct engine libaio_engine = {
    .kind = IOLAB__ENGINE__ENGINE_LIBAIO,
    .open = libaio_open,
    .submit = libaio_submit,
    .reap = libaio_reap,
};
