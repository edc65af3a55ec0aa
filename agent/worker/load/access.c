#include "agent/worker/load/access.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "agent/worker/files/file_set.h"

static int advise(const struct engine_file *file, int advice, struct error *err)
{
    int code = posix_fadvise(file->fd, (off_t)file->offset, (off_t)file->length, advice);

    if (code == ENODEV) /* a FreeBSD disk, which has no cache to advise */
        return 0;
    return code ? fail_code(err, code, "posix_fadvise failed on %s", file->path) : 0;
}

int access_drop_cache(const struct engine_file *file, struct error *err)
{
    return file->fd < 0 ? 0 : advise(file, POSIX_FADV_DONTNEED, err);
}

int access_invalidate(const Iolab__Job *job, const struct thread_layout *thread, size_t index,
                      struct error *err)
{
    struct engine_file file = thread->extents[index];

    if (!job->invalidate || !thread->files)
        return 0;
    /* Of a disk, fio drops all, once what is dirty has been written. */
    if (job->like_fio && file.is_disk) {
        file.offset = file.length = 0;
        if (!job->direct && job_does(job, DIR_WRITE) && fdatasync(file.fd))
            return fail_code(err, errno, "what was written to %s did not reach it", file.path);
    }
    return advise(&file, POSIX_FADV_DONTNEED, err);
}

static int open_file(const Iolab__Job *job, const struct thread_layout *thread, size_t index,
                     struct error *err)
{
    int flags = (job_modifies(job) ? O_RDWR : O_RDONLY) | (job->direct ? O_DIRECT : 0);

    if (job->sync != IOLAB__OPEN_SYNC__OPEN_SYNC_NONE)
        flags |= job->sync == IOLAB__OPEN_SYNC__OPEN_SYNC_DATA ? O_DSYNC : O_SYNC;
    if (job_has_file_set(job))
        return file_set_open(job, thread, index, flags, err);
    return layout_open(thread->files[index], flags, err);
}

int access_open(const Iolab__Job *job, const struct thread_layout *thread, size_t index,
                struct error *err)
{
    struct engine_file *file = &thread->extents[index];
    int fd = open_file(job, thread, index, err);

    if (fd < 0)
        return -1;
    if (file->fd >= 0 && (dup2(fd, file->fd) < 0 || close(fd)))
        return fail_code(err, errno, "cannot open %s again", file->path);
    file->fd = file->fd < 0 ? fd : file->fd;
    if (job_names_files(job))
        return 0;
    if (access_invalidate(job, thread, index, err))
        return -1;
    if (job->fadvise_hint == IOLAB__FILE_ADVICE__FILE_ADVICE_NONE ||
        job->map_advice != IOLAB__MAP_ADVICE__MAP_ADVICE_UNSET)
        return 0;
    return advise(file, job_advises_random(job) ? POSIX_FADV_RANDOM : POSIX_FADV_SEQUENTIAL, err);
}
