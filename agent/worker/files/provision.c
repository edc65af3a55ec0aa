#include "agent/worker/files/provision.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent/os/os.h"
#include "agent/worker/files/contents.h"
#include "agent/worker/files/workdir.h"
#include "common/units.h"

static const Iolab__Job *maker_of(const struct layout *layout, const struct file *file)
{
    return layout->workload->jobs[file->first_job];
}

static struct label label_for(const struct layout *layout, const struct file *file, uint64_t chain)
{
    const Iolab__Job *job = maker_of(layout, file);
    struct label label = {job->keep_files, layout->workload->leads ? chain : 0, file->size, ""};

    if (file->inherited) {
        label.keep |= file->label.keep;
        memcpy(label.recipe, file->label.recipe, sizeof label.recipe);
    } else {
        contents_name_recipe(job, label.recipe, sizeof label.recipe);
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
    if (job_prefills(job) && !job->unlink && !job->create_on_open &&
        file->label.size == file->size && (uint64_t)file->about.st_size == file->size &&
        !strcmp(file->label.recipe, wanted.recipe))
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

/* fio syncs only a file that it has filled. */
static bool syncs_when_made(const Iolab__Job *job)
{
    return job->create_fsync && (!job->like_fio || job_prefills(job));
}

static int lay_out(int fd, const Iolab__Job *job, struct file *file, uint64_t from,
                   struct board *board, struct error *err)
{
    struct contents contents;
    int code;

    contents_open(&contents, job, file->size, &board->created);
    code = contents_lay_out(&contents, fd, from, file->size, file->read_or_mapped);
    contents_close(&contents);
    if (code == EOPNOTSUPP)
        return unsupported(err,
                           "the filesystem of %s cannot reserve space that way; use "
                           "fallocate=none",
                           file->path);
    if (!code && ((syncs_when_made(job) && fsync(fd)) || fstat(fd, &file->about)))
        code = errno;
    if (!code && job->like_fio) /* whatever `invalidate` says */
        code = posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    return code ? cannot_create(file, code, err) : 0;
}

/* The label comes first, so that a file left half made is still known to be ours. */
static int clear_place(const struct file *file)
{
    if (file->labelled && scratch_remove(file->place.folder->scratch_fd, file->place.name))
        return -1;
    return scratch_write_label(file->place.folder, file->place.name, &(struct label){0});
}

static int create_empty(const struct file *file, struct error *err)
{
    int fd = -1;

    if (!clear_place(file))
        fd = openat(file->place.folder->scratch_fd, file->place.name,
                    O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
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

    file->is_deferred =
        maker_of(layout, file)->create_on_open && !file->inherited && !file->read_or_mapped;
    if (file->is_deferred && clear_place(file))
        return cannot_create(file, errno, err);
    if (!file->is_deferred && !ready && make_file(layout, file, board, create_time, err))
        return -1;
    /* One that will have holes is of no use to a later trial, unless its setup is the point. */
    if (maker_of(layout, file)->role == IOLAB__ROLE__ROLE_SETUP)
        snprintf(label.recipe, sizeof label.recipe, SETUP_RECIPE);
    else if ((file->trimmed || file->is_deferred) && strcmp(label.recipe, SETUP_RECIPE) != 0)
        snprintf(label.recipe, sizeof label.recipe, "holes");
    if (ready && label.keep == file->label.keep && label.chain == file->label.chain &&
        !strcmp(label.recipe, file->label.recipe))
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
        if (file->kind == FILE_SET &&
            (file->claim_fd = workdir_create(policy, file->place, err)) < 0)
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
    if (file->kind == FILE_SET ? os_sync_filesystem(fd) : fsync(fd))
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
        if ((file->written || file->kind == FILE_SET || (own && !maker->create_fsync)) &&
            flush(file, err))
            return -1;
        if (own && maker->unlink &&
            scratch_remove(file->place.folder->scratch_fd, file->place.name))
            return fail_code(err, errno, "cannot remove %s", file->path);
        if ((file->kind == FILE_WORKDIR || file->kind == FILE_SET) &&
            workdir_settle(file->place, board, err))
            return -1;
        board_step(board);
    }
    return 0;
}
