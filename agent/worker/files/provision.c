#include "agent/worker/files/provision.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent/os/os.h"
#include "agent/worker/files/workdir.h"
#include "agent/worker/load/buffers.h"
#include "common/files.h"
#include "common/units.h"

#define FILL_BYTES ((size_t)128 << 10)

static const Iolab__Job *maker_of(const struct layout *layout, const struct file *file)
{
    return layout->workload->jobs[file->first_job];
}

static bool fills_zeros(const Iolab__Job *job)
{
    return job->buffer_data == IOLAB__BUFFER_DATA__BUFFER_DATA_ZERO;
}

static struct label label_for(const struct layout *layout, const struct file *file, uint64_t chain)
{
    const Iolab__Job *job = maker_of(layout, file);
    struct label label = {job->keep_files, layout->workload->leads ? chain : 0, file->size, ""};

    if (file->inherited) {
        label.keep |= file->label.keep;
        memcpy(label.recipe, file->label.recipe, sizeof label.recipe);
    } else {
        snprintf(label.recipe, sizeof label.recipe, "%s-%d",
                 !job_prefills(job) ? "unfilled"
                 : fills_zeros(job) ? "zeros"
                                    : "random",
                 (int)job->fallocate);
    }
    return label;
}

/* How much of the file is as it should be. One that was never filled changes with each trial. */
static uint64_t usable_bytes(const struct layout *layout, const struct file *file)
{
    const Iolab__Job *job = maker_of(layout, file);
    struct label wanted = label_for(layout, file, 0);

    if (file->inherited)
        return file->inherited_size;
    if (job_prefills(job) && !job->unlink && file->label.size == file->size &&
        (uint64_t)file->about.st_size == file->size && !strcmp(file->label.recipe, wanted.recipe))
        return file->size;
    return 0;
}

static int cannot_create(const struct file *file, int code, struct error *err)
{
    if (code == ENOSPC || code == EDQUOT || code == EFBIG)
        return refuse(err, "cannot create %s of %s: %s; lower size or filesize, or free some space",
                      file->path, format_bytes((double)file->size).text, strerror(code));
    return fail_code(err, code, "cannot create %s", file->path);
}

/* Returns an errno value. */
static int reserve(int fd, Iolab__Fallocate how, uint64_t size)
{
    switch (how) {
    case IOLAB__FALLOCATE__FALLOCATE_NATIVE: /* by fio's definition, only where it is possible */
        return os_preallocate(fd, size, false) && errno != EOPNOTSUPP ? errno : 0;
    case IOLAB__FALLOCATE__FALLOCATE_KEEP:
        return os_preallocate(fd, size, true) ? errno : 0;
    case IOLAB__FALLOCATE__FALLOCATE_POSIX:
        return posix_fallocate(fd, 0, (off_t)size);
    case IOLAB__FALLOCATE__FALLOCATE_TRUNCATE:
        return ftruncate(fd, (off_t)size) ? errno : 0;
    default:
        return 0;
    }
}

/* Returns an errno value. */
static int fill(int fd, const Iolab__Job *job, uint64_t from, uint64_t size, struct board *board)
{
    struct prng prng = {clock_ns(CLOCK_REALTIME)};
    struct reading created = cell_read(&board->created);
    char *block = xcalloc(1, FILL_BYTES);
    int code = from && lseek(fd, (off_t)from, SEEK_SET) < 0 ? errno : 0;

    for (uint64_t at = from; at < size && !code; at += FILL_BYTES) {
        size_t length = (size_t)MIN(FILL_BYTES, size - at);

        if (!fills_zeros(job))
            buffers_fill_random(block, length, &prng);
        code = file_write_all(fd, block, length) ? errno : 0;
        cell_write(&board->created, created.first += length, created.second);
    }
    free(block);
    return code;
}

/* fio syncs only a file that it has filled. */
static bool syncs_when_made(const Iolab__Job *job)
{
    return job->create_fsync && (!job->like_fio || job_prefills(job));
}

static int lay_out(int fd, const Iolab__Job *job, struct file *file, uint64_t from,
                   struct board *board, struct error *err)
{
    int code = reserve(fd, job->fallocate, file->size);

    if (code == EOPNOTSUPP)
        return unsupported(err,
                           "the filesystem of %s cannot reserve space that way; use "
                           "fallocate=none",
                           file->path);
    if (!code && job_prefills(job))
        code = fill(fd, job, from, file->size, board);
    else if (!code && file->read_or_mapped && ftruncate(fd, (off_t)file->size))
        code = errno;
    if (!code && ((syncs_when_made(job) && fsync(fd)) || fstat(fd, &file->about)))
        code = errno;
    if (!code && job->like_fio) /* whatever `invalidate` says */
        code = posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    return code ? cannot_create(file, code, err) : 0;
}

/* The label comes first, so that a file left half made is still known to be ours. */
static int create_empty(const struct file *file, struct error *err)
{
    const struct folder *folder = file->place.folder;
    const char *name = file->place.name;
    int fd = -1;

    if ((!file->labelled || !scratch_remove(folder->scratch_fd, name)) &&
        !scratch_write_label(folder, name, &(struct label){0}))
        fd = openat(folder->scratch_fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return fd < 0 ? cannot_create(file, errno, err) : fd;
}

static int make_file(const struct layout *layout, struct file *file, struct board *board,
                     uint64_t *create_time, struct error *err)
{
    uint64_t from = usable_bytes(layout, file), began;
    int fd = from ? layout_open(file, O_WRONLY, err) : create_empty(file, err), status;

    if (fd < 0)
        return -1;
    began = monotonic_ns();
    status = lay_out(fd, maker_of(layout, file), file, from, board, err);
    *create_time += monotonic_ns() - began;
    return close(fd) && !status ? cannot_create(file, errno, err) : status;
}

static int provision_own(const struct layout *layout, struct file *file, uint64_t chain_seed,
                         struct board *board, uint64_t *create_time, struct error *err)
{
    struct label label = label_for(layout, file, chain_seed);
    bool ready = usable_bytes(layout, file) == file->size;

    if (!ready && make_file(layout, file, board, create_time, err))
        return -1;
    if (ready && label.keep == file->label.keep && label.chain == file->label.chain)
        return 0;
    if (scratch_write_label(file->place.folder, file->place.name, &label))
        return cannot_create(file, errno, err);
    return 0;
}

int provision_files(const struct policy *policy, const struct layout *layout, uint64_t chain_seed,
                    struct board *board, uint64_t *create_times, struct error *err)
{
    uint64_t total = 0;

    for (size_t i = 0; i < layout->file_count; i++) {
        struct file *file = layout->files[i];

        if (file->kind == FILE_OWN && job_prefills(maker_of(layout, file)))
            total += file->size - usable_bytes(layout, file);
        if (file->kind == FILE_DISK && file->written &&
            (file->claim_fd = layout_open(file, O_RDWR | O_EXCL, err)) < 0)
            return -1;
    }
    cell_write(&board->created, 0, total);
    for (size_t i = 0; i < layout->file_count; i++) {
        struct file *file = layout->files[i];

        if (file->kind == FILE_OWN &&
            (scratch_open(policy, file->place.folder, true, err) ||
             provision_own(layout, file, chain_seed, board, &create_times[file->first_job], err)))
            return -1;
        board_step(board);
    }
    return 0;
}

static int flush(const struct file *file, struct error *err)
{
    int fd = file->claim_fd >= 0 ? file->claim_fd : layout_open(file, O_WRONLY, err), status = 0;

    if (fd < 0)
        return -1;
    if (fsync(fd))
        status = fail_code(err, errno, "what was written to %s did not reach the disk", file->path);
    close(fd);
    return status;
}

int provision_settle(const struct layout *layout, struct board *board, struct error *err)
{
    for (size_t i = 0; i < layout->file_count; i++) {
        const struct file *file = layout->files[i];
        const Iolab__Job *maker = maker_of(layout, file);
        bool own = file->kind == FILE_OWN;

        /* Sync even a file that is about to be removed: only a sync reports a failed writeback. */
        if ((file->written || (own && !maker->create_fsync)) && flush(file, err))
            return -1;
        if (own && maker->unlink &&
            scratch_remove(file->place.folder->scratch_fd, file->place.name))
            return fail_code(err, errno, "cannot remove %s", file->path);
        if (file->kind == FILE_WORKDIR && workdir_settle(file->place, board, err))
            return -1;
        board_step(board);
    }
    return 0;
}
