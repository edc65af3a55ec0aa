/* Linux's preadv2 and pwritev2, which take flags for each call. */
#include <errno.h>
#include <sys/uio.h>
#include <unistd.h>

#include "agent/engines/engine.h"

struct caller {
    const struct engine_file *files;
    int flags;
};

static void *pvsync2_open(const struct engine_setup *setup, struct error *err)
{
    struct caller caller = {setup->files, (setup->job->hipri ? RWF_HIPRI : 0) |
                                              (setup->job->nowait ? RWF_NOWAIT : 0)};

    (void)err;
    return arena_copy(setup->arena, &caller, sizeof caller);
}

static int64_t pvsync2_transfer(void *state, const struct request *request)
{
    const struct caller *caller = state;
    struct iovec vector = {request->buffer, request->length};
    int fd = caller->files[request->file].fd;
    ssize_t moved;

    if (request->direction == DIR_READ)
        moved = preadv2(fd, &vector, 1, (off_t)request->offset, caller->flags);
    else if (request->direction == DIR_WRITE)
        moved = pwritev2(fd, &vector, 1, (off_t)request->offset, caller->flags);
    else if (request->direction == DIR_SYNC)
        moved = request->data_only ? fdatasync(fd) : fsync(fd);
    else
        return -EOPNOTSUPP;
    return moved < 0 ? -errno : moved;
}

const struct engine pvsync2_engine = {
    .kind = IOLAB__ENGINE__ENGINE_PVSYNC2,
    .open = pvsync2_open,
    .transfer = pvsync2_transfer,
};
