/* POSIX asynchronous I/O. glibc does it in threads, one request of a descriptor at a time. */
#include "agent/engines/engine.h"

#include <aio.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "common/clock.h"

struct posix {
    const struct engine_file *files;
    struct aiocb *blocks; /* one for each slot */
    /* Those in flight, oldest first. */
    const struct aiocb **waiting;
    struct request **requests;
    unsigned count;
};

static void *posix_open(const struct engine_setup *setup, struct error *err)
{
    struct posix *posix = ARENA_NEW(setup->arena, struct posix);

    (void)err;
    posix->files = setup->files;
    posix->blocks = arena_calloc(setup->arena, setup->depth, sizeof *posix->blocks);
    posix->waiting = arena_calloc(setup->arena, setup->depth, sizeof(struct aiocb *));
    posix->requests = arena_calloc(setup->arena, setup->depth, sizeof(struct request *));
    return posix;
}

static int start(struct aiocb *block, int fd, const struct request *request)
{
    memset(block, 0, sizeof *block);
    block->aio_fildes = fd;
    block->aio_buf = request->buffer;
    block->aio_nbytes = request->length;
    block->aio_offset = (off_t)request->offset;
    block->aio_sigevent.sigev_notify = SIGEV_NONE;
    switch (request->direction) {
    case DIR_READ:
        return aio_read(block);
    case DIR_WRITE:
        return aio_write(block);
    case DIR_SYNC:
        return aio_fsync(request->data_only ? O_DSYNC : O_SYNC, block);
    default:
        errno = EOPNOTSUPP;
        return -1;
    }
}

static int posix_submit(void *state, struct request **requests, unsigned count, bool reap_follows)
{
    struct posix *posix = state;

    (void)reap_follows;
    for (unsigned i = 0; i < count; i++) {
        struct aiocb *block = &posix->blocks[requests[i]->slot];

        if (start(block, posix->files[requests[i]->file].fd, requests[i]))
            return i ? (int)i : -errno;
        posix->waiting[posix->count] = block;
        posix->requests[posix->count++] = requests[i];
    }
    return (int)count;
}

static unsigned collect(struct posix *posix, unsigned most, struct request **done)
{
    unsigned found = 0, kept = 0;

    for (unsigned i = 0; i < posix->count; i++) {
        struct request *request = posix->requests[i];
        struct aiocb *block = &posix->blocks[request->slot];
        int code = found < most ? aio_error(block) : EINPROGRESS;

        if (code == EINPROGRESS) {
            posix->waiting[kept] = block;
            posix->requests[kept++] = request;
        } else {
            ssize_t moved = aio_return(block);

            request->result = code ? -code : moved;
            done[found++] = request;
        }
    }
    posix->count = kept;
    return found;
}

static int posix_reap(void *state, unsigned least, unsigned most, uint64_t timeout,
                      struct request **done)
{
    struct posix *posix = state;
    struct timespec wait = timespec_of(MIN(timeout, 3600 * SECOND));
    unsigned found = collect(posix, most, done);

    while (found < least) {
        if (aio_suspend(posix->waiting, (int)posix->count, timeout == NO_TIMEOUT ? NULL : &wait))
            return found || errno == EAGAIN || errno == EINTR ? (int)found : -errno;
        found += collect(posix, most - found, done + found);
        if (timeout != NO_TIMEOUT)
            break;
    }
    return (int)found;
}

const struct engine posixaio_engine = {
    .kind = IOLAB__ENGINE__ENGINE_POSIXAIO,
    .uses_helpers = true,
    .open = posix_open,
    .submit = posix_submit,
    .reap = posix_reap,
};
