/* Linux's io_uring. One system call submits a batch and waits for the next completions. */
#include "agent/engines/engine.h"

#include <errno.h>
#include <liburing.h>
#include <string.h>

#include "common/units.h"

#define LARGEST_REGION (1024 * MIB) /* the kernel's limit on one registered buffer */

struct uring {
    struct io_uring ring;
    const struct engine_file *files;
    struct io_uring_cqe **completions;
    uint16_t *region_of; /* for each buffer, the index of the registered region that holds it */
    uint8_t opcodes[DIRECTIONS];
    bool fixed_buffers, fixed_files, polls;
    bool is_marked; /* its reads and writes have flags or priorities */
    const Iolab__Job *job;
    uint64_t marked;
};

static int set_up(struct io_uring *ring, const Iolab__Job *job, unsigned depth, struct error *err)
{
    /* No DEFER_TASKRUN: on a virtual disk it cost a tenth more CPU for each operation. */
    struct io_uring_params wanted = {.flags =
                                         (job->sqthread_poll ? IORING_SETUP_SQPOLL : 0) |
                                         (job->hipri ? IORING_SETUP_IOPOLL : 0) |
                                         (job->has_sqthread_poll_cpu ? IORING_SETUP_SQ_AFF : 0),
                                     .sq_thread_cpu = (uint32_t)job->sqthread_poll_cpu};
    int code = -io_uring_queue_init_params(depth, ring, &wanted);

    if (code == EINVAL && job->has_sqthread_poll_cpu)
        return unsupported(err, "the agent cannot use the CPU of sqthread_poll_cpu; name another");
    if (code == ENOSYS)
        return unsupported(err, "this kernel has no io_uring; use ioengine=libaio");
    if (code == EPERM || code == EACCES)
        return unsupported(err,
                           "io_uring%s is forbidden to the agent; see the sysctl "
                           "kernel.io_uring_disabled and any seccomp filter, or use "
                           "ioengine=libaio",
                           job->sqthread_poll ? " with sqthread_poll" : "");
    if (code == ENOMEM)
        return unsupported(err, "no locked memory is left for io_uring's rings; raise the agent's "
                                "ulimit -l, or lower iodepth");
    if (code)
        return fail_code(err, code, "cannot set up io_uring with iodepth=%u", depth);
    if (!(ring->features & IORING_FEAT_RW_CUR_POS)) { /* came with IORING_OP_READ */
        io_uring_queue_exit(ring);
        return unsupported(err, "ioengine=io_uring needs Linux 5.6; use ioengine=libaio");
    }
    if (job->sqthread_poll && !job->registerfiles &&
        !(ring->features & IORING_FEAT_SQPOLL_NONFIXED)) {
        io_uring_queue_exit(ring);
        return unsupported(err, "before Linux 5.11, sqthread_poll needs registerfiles; add that");
    }
    return 0;
}

static int uring_check(const Iolab__Job *job, struct error *err)
{
    struct io_uring ring;

    if (set_up(&ring, job, 1, err))
        return -1;
    io_uring_queue_exit(&ring);
    return 0;
}

/* Extends a region by a buffer that lies just before or after it, if the kernel would take that. */
static bool join(struct iovec *region, char *buffer, size_t size)
{
    bool precedes = buffer + size == region->iov_base;
    bool follows = buffer == (char *)region->iov_base + region->iov_len;

    if (!(precedes || follows) || region->iov_len + size > LARGEST_REGION)
        return false;
    if (precedes)
        region->iov_base = buffer;
    region->iov_len += size;
    return true;
}

/* Returns an errno value. */
static int register_regions(struct uring *uring, const struct engine_setup *setup, bool joined)
{
    struct iovec *regions = arena_calloc(setup->arena, setup->buffer_count, sizeof *regions);
    unsigned count = 0;

    for (size_t i = 0; i < setup->buffer_count; i++) {
        if (!joined || !count || !join(&regions[count - 1], setup->buffers[i], setup->buffer_size))
            regions[count++] = (struct iovec){setup->buffers[i], setup->buffer_size};
        uring->region_of[i] = (uint16_t)(count - 1);
    }
    return -io_uring_register_buffers(&uring->ring, regions, count);
}

static int register_buffers(struct uring *uring, const struct engine_setup *setup,
                            struct error *err)
{
    int code;

    uring->region_of = arena_calloc(setup->arena, setup->buffer_count, sizeof *uring->region_of);
    code = register_regions(uring, setup, false);
    /* A kernel takes 16,384 regions, and an old one 1,024. Past that, neighbours share one. */
    if (code == EINVAL)
        code = register_regions(uring, setup, true);
    if (code == EINVAL)
        return unsupported(err,
                           "this kernel cannot register %zu separate buffers for fixedbufs; use "
                           "iomem=malloc, or lower iodepth",
                           setup->buffer_count);
    if (code == ENOMEM)
        return unsupported(err,
                           "fixedbufs pins %s, which is past the agent's lock limit; raise its "
                           "ulimit -l, or lower iodepth or bs",
                           format_bytes((double)(setup->buffer_count * setup->buffer_size)).text);
    return code ? fail_code(err, code, "cannot register the buffers for fixedbufs") : 0;
}

static int register_files(struct uring *uring, const struct engine_setup *setup, struct error *err)
{
    int *fds = arena_calloc(setup->arena, setup->file_count, sizeof *fds), code;

    for (size_t i = 0; i < setup->file_count; i++)
        fds[i] = setup->files[i].fd;
    code = -io_uring_register_files(&uring->ring, fds, (unsigned)setup->file_count);
    return code ? fail_code(err, code, "cannot register the files for registerfiles") : 0;
}

static void *uring_open(const struct engine_setup *setup, struct error *err)
{
    struct uring *uring = ARENA_NEW(setup->arena, struct uring);

    uring->files = setup->files;
    uring->job = setup->job;
    uring->polls = setup->job->hipri;
    uring->is_marked =
        setup->job->nowait || setup->job->force_async || job_has_priorities(setup->job);
    uring->completions = arena_calloc(setup->arena, setup->depth, sizeof(struct io_uring_cqe *));
    uring->fixed_buffers = setup->job->fixedbufs;
    uring->fixed_files = setup->job->registerfiles;
    uring->opcodes[DIR_READ] = uring->fixed_buffers ? IORING_OP_READ_FIXED : IORING_OP_READ;
    uring->opcodes[DIR_WRITE] = uring->fixed_buffers ? IORING_OP_WRITE_FIXED : IORING_OP_WRITE;
    if (set_up(&uring->ring, setup->job, setup->depth, err) ||
        (uring->fixed_buffers && register_buffers(uring, setup, err)) ||
        (uring->fixed_files && register_files(uring, setup, err)))
        return NULL;
    return uring;
}

static int uring_close(void *state, struct error *err)
{
    struct uring *uring = state;
    /* A ring dies in the background, and its pinned pages would count against the next trial. */
    int code = uring->fixed_buffers ? -io_uring_unregister_buffers(&uring->ring) : 0;

    io_uring_queue_exit(&uring->ring);
    return code ? fail_code(err, code, "cannot unregister the buffers") : 0;
}

static void mark(struct uring *uring, const struct request *request, struct io_uring_sqe *entry)
{
    entry->rw_flags = uring->job->nowait ? RWF_NOWAIT : 0;
    entry->ioprio = request->priority;
    if (uring->job->force_async && ++uring->marked % uring->job->force_async == 0)
        entry->flags |= IOSQE_ASYNC;
}

static void describe(struct uring *uring, struct request *request, struct io_uring_sqe *entry)
{
    int fd = uring->fixed_files ? (int)request->file : uring->files[request->file].fd;

    if (request->direction == DIR_READ || request->direction == DIR_WRITE) {
        io_uring_prep_rw(uring->opcodes[request->direction], entry, fd, request->buffer,
                         request->length, request->offset);
        if (uring->fixed_buffers)
            entry->buf_index = uring->region_of[request->buffer_index];
        if (uring->is_marked)
            mark(uring, request, entry);
    } else if (request->direction == DIR_SYNC) {
        io_uring_prep_fsync(entry, fd, request->data_only ? IORING_FSYNC_DATASYNC : 0);
    } else { /* no such opcode exists, so the kernel fails the request */
        io_uring_prep_rw(UINT8_MAX, entry, fd, NULL, 0, 0);
    }
    if (uring->fixed_files)
        entry->flags |= IOSQE_FIXED_FILE;
    io_uring_sqe_set_data(entry, request);
}

/* Whether a call only ran out of time or room. What it left in the ring goes with the next. */
static bool is_transient(int returned)
{
    return returned >= 0 || returned == -EINTR || returned == -ETIME || returned == -EAGAIN ||
           returned == -EBUSY;
}

static int uring_submit(void *state, struct request **requests, unsigned count, bool reap_follows)
{
    struct uring *uring = state;
    struct io_uring_sqe *entry;
    unsigned taken = 0;
    int returned = 0;

    while (taken < count && (entry = io_uring_get_sqe(&uring->ring)))
        describe(uring, requests[taken++], entry);
    if (!reap_follows || taken < count)
        returned = io_uring_submit(&uring->ring);
    return is_transient(returned) ? (int)taken : returned;
}

static int wait_for(struct uring *uring, unsigned least, uint64_t timeout)
{
    struct __kernel_timespec limit = {(int64_t)(timeout / SECOND), (long long)(timeout % SECOND)};
    struct io_uring_cqe *first;
    int returned;

    if (timeout == NO_TIMEOUT || !least)
        return io_uring_submit_and_wait(&uring->ring, least);
    /*
     * liburing 2.1 cannot submit and wait with a timeout in one call. Seldom is anything left to
     * submit here.
     */
    returned = io_uring_sq_ready(&uring->ring) ? io_uring_submit(&uring->ring) : 0;
    if (!is_transient(returned))
        return returned;
    return io_uring_wait_cqes(&uring->ring, &first, least, &limit, NULL);
}

static int uring_reap(void *state, unsigned least, unsigned most, uint64_t timeout,
                      struct request **done)
{
    struct uring *uring = state;
    unsigned seen, count = 0;

    if (io_uring_sq_ready(&uring->ring) ||
        io_uring_cq_ready(&uring->ring) < MAX(least, uring->polls)) {
        int returned = wait_for(uring, least, timeout);

        if (!is_transient(returned))
            return returned;
    }
    seen = io_uring_peek_batch_cqe(&uring->ring, uring->completions, most);
    for (unsigned i = 0; i < seen; i++) {
        /* Before Linux 5.11, liburing times a wait with a request of its own. */
        if (uring->completions[i]->user_data == LIBURING_UDATA_TIMEOUT)
            continue;
        done[count] = io_uring_cqe_get_data(uring->completions[i]);
        done[count++]->result = uring->completions[i]->res;
    }
    io_uring_cq_advance(&uring->ring, seen);
    return (int)count;
}

const struct engine io_uring_engine = {
    .kind = IOLAB__ENGINE__ENGINE_IO_URING,
    .uses_helpers = true,
    .check = uring_check,
    .open = uring_open,
    .close = uring_close,
    .submit = uring_submit,
    .reap = uring_reap,
};
