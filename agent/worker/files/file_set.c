#include "agent/worker/files/file_set.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "agent/os/os.h"
#include "agent/worker/files/contents.h"
#include "agent/worker/files/extent.h"
#include "proto/file_names.h"

#define LEAST_ROOM 256 /* that even an empty file takes, for its inode and its name */
#define USUAL_BLOCK 4096

/* Of a file that is only named. */
static uint64_t size_of_each(const Iolab__Job *job)
{
    if (job_does(job, DIR_CREATE))
        return 0;
    return job->filesize ? job->filesize->low : amount_bytes(job->size) / job->nrfiles;
}

static void add_room(struct file *directory, uint64_t size, uint64_t count)
{
    uint64_t each = LEAST_ROOM + (size + USUAL_BLOCK - 1) / USUAL_BLOCK * USUAL_BLOCK;

    directory->size =
        (uint64_t)MIN((double)directory->size + (double)each * (double)count, (double)MAX_SIZE);
}

int file_set_measure(const Iolab__Job *job, struct thread_layout *thread, struct file *directory,
                     struct arena *arena, struct error *err)
{
    thread->file_count = job_names_files(job) ? 1 : (size_t)job->nrfiles;
    thread->files = arena_calloc(arena, thread->file_count, sizeof(struct file *));
    thread->extents = arena_calloc(arena, thread->file_count, sizeof *thread->extents);
    thread->file_sizes = arena_calloc(arena, thread->file_count, sizeof(uint64_t));
    for (unsigned i = 0; i < thread->file_count; i++) {
        struct engine_file *extent = &thread->extents[i];

        thread->files[i] = directory;
        *extent = (struct engine_file){-1, directory->path, .length = job->nrfiles};
        if (job_names_files(job))
            thread->file_sizes[i] = size_of_each(job);
        else if (extent_measure(job, thread->clone, i, 0, extent, &thread->file_sizes[i], err))
            return -1;
        add_room(directory, thread->file_sizes[i], job->nrfiles / thread->file_count);
        thread->extent_bytes = MIN(thread->extent_bytes + extent->length -
                                       extent->length % job_all_block_sizes(job).least,
                                   MAX_SIZE);
    }
    thread->pass_bytes = thread->extent_bytes;
    if (amount_bytes(job->size) && !job_names_files(job))
        thread->pass_bytes = MIN(thread->pass_bytes, job->size->bytes);
    return 0;
}

bool file_set_is_laid_out(const Iolab__Job *job)
{
    return job_has_file_set(job) && !job->create_on_open && !job_does(job, DIR_CREATE);
}

static int open_numbered(const Iolab__Job *job, const struct thread_layout *thread, uint64_t number,
                         int flags, struct error *err)
{
    const struct file *directory = thread->files[0];
    struct file_name name;
    int fd;

    file_name_make(&name, job->filename_format, job->name, thread->clone, number);
    fd = openat(directory->claim_fd, name.text, flags | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (fd < 0 && errno == EEXIST)
        return refuse(err, "another job has a file called %s too; put $jobname in filename_format",
                      name.text);
    return fd < 0 ? fail_code(err, errno, "cannot open %s/%s", directory->path, name.text) : fd;
}

int file_set_open(const Iolab__Job *job, const struct thread_layout *thread, size_t index,
                  int flags, struct error *err)
{
    int fd;

    if (!job_names_files(job))
        return open_numbered(job, thread, index, flags | (job->create_on_open ? O_CREAT : 0), err);
    fd = fcntl(thread->files[0]->claim_fd, F_DUPFD_CLOEXEC, 0);
    return fd < 0 ? fail_code(err, errno, "cannot open %s", thread->files[0]->path) : fd;
}

int file_set_lay_out(const Iolab__Job *job, const struct thread_layout *thread,
                     struct cell *progress, struct error *err)
{
    struct contents contents;
    int code = 0;

    contents_open(&contents, job, thread->extent_bytes, progress);
    for (uint64_t number = 0; number < job->nrfiles && !code; number++) {
        int fd = open_numbered(job, thread, number, O_WRONLY | O_CREAT | O_EXCL, err);

        if (fd < 0) {
            contents_close(&contents);
            return -1;
        }
        code = contents_lay_out(&contents, fd, 0, thread->file_sizes[number % thread->file_count],
                                !job_percent(job, DIR_WRITE) || job_is_mixed(job));
        code = close(fd) && !code ? errno : code;
        cell_write(progress, cell_read(progress).first + 1, 0);
    }
    contents_close(&contents);
    if (!code && job->create_fsync && os_sync_filesystem(thread->files[0]->claim_fd))
        code = errno;
    return code ? refuse(err, "cannot make its files in %s: %s; lower nrfiles, or free some space",
                         thread->files[0]->path, strerror(code))
                : 0;
}
