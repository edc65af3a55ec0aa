/* The three engines of plain system calls: sync, psync and pvsync. */
#include "agent/engines/engine.h"

#include <errno.h>
#include <sys/uio.h>
#include <unistd.h>

struct open_file {
    int fd;
    uint64_t position;
};

static void *open_files(const struct engine_setup *setup, struct error *err)
{
    struct open_file *files = arena_calloc(setup->arena, setup->file_count, sizeof *files);

    (void)err;
    for (size_t i = 0; i < setup->file_count; i++)
        files[i].fd = setup->files[i].fd;
    return files;
}

static int64_t result_of(ssize_t returned)
{
    return returned < 0 ? -errno : returned;
}

/* The operations that the three engines do in the same way. */
static int64_t do_other(int fd, const struct request *request)
{
    if (request->direction != DIR_SYNC)
        return -EOPNOTSUPP;
    return result_of(request->data_only ? fdatasync(fd) : fsync(fd));
}

static int64_t sync_transfer(void *state, const struct request *request)
{
    struct open_file *file = (struct open_file *)state + request->file;
    ssize_t moved;

    if (request->direction != DIR_READ && request->direction != DIR_WRITE)
        return do_other(file->fd, request);
    if (file->position != request->offset && lseek(file->fd, (off_t)request->offset, SEEK_SET) < 0)
        return -errno;
    moved = request->direction == DIR_READ ? read(file->fd, request->buffer, request->length)
                                           : write(file->fd, request->buffer, request->length);
    file->position = request->offset + (uint64_t)MAX(moved, 0);
    return result_of(moved);
}

static int reopened(void *state, size_t file, int fd, struct error *err)
{
    (void)err;
    ((struct open_file *)state)[file] = (struct open_file){fd, 0};
    return 0;
}

static int64_t psync_transfer(void *state, const struct request *request)
{
    int fd = ((struct open_file *)state)[request->file].fd;

    if (request->direction == DIR_READ)
        return result_of(pread(fd, request->buffer, request->length, (off_t)request->offset));
    if (request->direction == DIR_WRITE)
        return result_of(pwrite(fd, request->buffer, request->length, (off_t)request->offset));
    return do_other(fd, request);
}

static int64_t pvsync_transfer(void *state, const struct request *request)
{
    int fd = ((struct open_file *)state)[request->file].fd;
    struct iovec vector = {request->buffer, request->length};

    if (request->direction == DIR_READ)
        return result_of(preadv(fd, &vector, 1, (off_t)request->offset));
    if (request->direction == DIR_WRITE)
        return result_of(pwritev(fd, &vector, 1, (off_t)request->offset));
    return do_other(fd, request);
}

const struct engine sync_engine = {
    .kind = IOLAB__ENGINE__ENGINE_SYNC,
    .open = open_files,
    .reopened = reopened,
    .transfer = sync_transfer,
};

const struct engine psync_engine = {
    .kind = IOLAB__ENGINE__ENGINE_PSYNC,
    .open = open_files,
    .reopened = reopened,
    .transfer = psync_transfer,
};

const struct engine pvsync_engine = {
    .kind = IOLAB__ENGINE__ENGINE_PVSYNC,
    .open = open_files,
    .reopened = reopened,
    .transfer = pvsync_transfer,
};
