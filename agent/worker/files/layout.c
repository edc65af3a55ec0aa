#include "agent/worker/files/layout.h"

#include <errno.h>
#include <fcntl.h>
#include <search.h>
#include <string.h>
#include <unistd.h>

#include "agent/os/os.h"
#include "agent/worker/files/extent.h"
#include "agent/worker/files/file_set.h"
#include "agent/worker/files/workdir.h"
#include "agent/worker/fio/sizes.h"
#include "agent/worker/program/granted.h"
#include "common/units.h"
#include "proto/bounds.h"
#include "proto/file_names.h"
#include "proto/job_rules.h"

struct builder {
    struct layout *layout;
    struct policy *policy;
    inheritance_fn *inheritance;
    void *context;
    struct fio_random size_random; /* of the current thread */
    void *known;                   /* a tsearch tree of the files, by path */
};

static bool is_the_one(const struct file *file, const struct stat *about)
{
    if (file->is_deferred)
        return S_ISREG(about->st_mode);
    return about->st_dev == file->about.st_dev && about->st_ino == file->about.st_ino &&
           (about->st_mode & S_IFMT) == (file->about.st_mode & S_IFMT);
}

int layout_open(const struct file *file, int flags, struct error *err)
{
    const struct folder *folder = file->place.folder;
    int at = !folder ? AT_FDCWD : file->kind == FILE_OWN ? folder->scratch_fd : folder->fd;
    /* O_NONBLOCK, until it is known that nobody has put a pipe in the file's place. */
    int fd = openat(at, folder ? file->place.name : file->path,
                    flags | O_NOFOLLOW | O_CLOEXEC | (folder ? O_NONBLOCK : 0) |
                        (file->is_deferred ? O_CREAT : 0),
                    0600);
    struct stat about;

    if (fd < 0 && errno == EINVAL && flags & O_DIRECT)
        return unsupported(err, "the filesystem of %s has no direct I/O; use direct=0", file->path);
    if (fd < 0 && errno == EBUSY)
        return refuse(err,
                      "%s is in use: mounted, or held by another program or agent; free it, or "
                      "have agents take turns with schedule=serial",
                      file->path);
    if (fd < 0)
        return refuse(err, "cannot open %s: %s; check that the agent's user may %s it", file->path,
                      strerror(errno), (flags & O_ACCMODE) == O_RDONLY ? "read" : "write");
    if (!fstat(fd, &about) && is_the_one(file, &about) && (!folder || about.st_nlink == 1) &&
        (!folder || !fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) & ~O_NONBLOCK)))
        return fd;
    close(fd);
    return refuse(err, "%s was replaced while iolab was opening it; run again", file->path);
}

static int inspect_disk(struct file *file, struct error *err)
{
    const char *given = file->place.target->given;
    struct stat named;
    int fd, status = 0;

    file->kind = FILE_DISK;
    if (stat(file->path, &file->about) || !os_is_disk(&file->about))
        return refuse(err, "%s is no longer a block device; restart the agent", file->path);
    /* A name in /dev/disk follows its disk, and another may since have taken the old node. */
    if (stat(given, &named) || named.st_rdev != file->about.st_rdev)
        return refuse(err,
                      "%s is no longer %s, as it was when the agent started; restart the agent",
                      given, file->path);
    fd = layout_open(file, O_RDONLY, err);
    if (fd < 0)
        return -1;
    if (os_disk_size(fd, &file->size))
        status = fail_code(err, errno, "cannot read the size of %s", file->path);
    close(fd);
    return status;
}

static int inspect_foreign(struct file *file, struct error *err)
{
    file->kind = FILE_FOREIGN;
    file->size = (uint64_t)file->about.st_size;
    if (S_ISLNK(file->about.st_mode))
        return refuse(err, "%s is a symbolic link, which iolab does not follow; name the real file",
                      file->path);
    if (os_is_disk(&file->about))
        return refuse(err, "%s is a device; grant it with --device %s", file->path, file->path);
    if (!S_ISREG(file->about.st_mode))
        return refuse(err, "%s is not a regular file; name another", file->path);
    if (file->about.st_nlink > 1)
        return refuse(err, "%s has other hard links, which may lie outside the target; use a copy",
                      file->path);
    return 0;
}

static int inspect_own(struct builder *builder, struct file *file, struct error *err)
{
    struct folder *folder = file->place.folder;
    const char *name = file->place.name;
    const Iolab__Job *job = builder->layout->workload->jobs[file->first_job];

    file->kind = FILE_OWN;
    if (text_ends_with(name, LABEL_SUFFIX) || strlen(name) > MAX_FILE_NAME_BYTES)
        return refuse(err, "'%s' is too long, or ends as iolab's labels do; choose another name",
                      name);
    if (scratch_open(builder->policy, folder, false, err))
        return -1;
    if (folder->scratch_fd >= 0) {
        file->labelled = scratch_read_label(folder, name, &file->label);
        if (fstatat(folder->scratch_fd, name, &file->about, AT_SYMLINK_NOFOLLOW))
            file->about = (struct stat){0};
        else if (!file->labelled || !S_ISREG(file->about.st_mode) || file->about.st_nlink > 1)
            return refuse(err, "%s is in iolab's directory but is not iolab's; move it away",
                          file->path);
    }
    if (builder->layout->workload->follows || builder->layout->workload->after_setup)
        file->size = file->inherited_size = builder->inheritance(builder->context, file);
    /* Laying it out anew would destroy the very data that is to be checked. */
    if (!file->inherited_size && file->label.keep && file->about.st_ino && job_only_verifies(job))
        file->size = file->inherited_size = file->label.size;
    /* With no size of its own, a job of fio's overwrites what it finds. */
    file->adopted = !file->inherited_size && file->label.keep && job->like_fio &&
                    !job_prefills(job) && !job->filesize && !(job->size && job->size->bytes);
    if (file->adopted)
        file->size = file->inherited_size = (uint64_t)file->about.st_size;
    file->inherited = file->inherited_size > 0;
    return 0;
}

static int by_path(const void *a, const void *b)
{
    return strcmp(((const struct file *)a)->path, ((const struct file *)b)->path);
}

static struct file *remember(struct builder *builder, struct file *file, struct error *err)
{
    if (!tsearch(file, &builder->known, by_path)) {
        error_set(err, ERROR_FAILED, "out of memory");
        return NULL;
    }
    return *ARENA_PUSH(builder->policy->arena, builder->layout->files,
                       builder->layout->file_count) = file;
}

static struct file *find_file(struct builder *builder, const struct thread_layout *thread,
                              unsigned number, struct error *err)
{
    const Iolab__Job *job = builder->layout->workload->jobs[thread->job_index];
    struct file wanted = {.first_job = thread->job_index, .claim_fd = -1}, *file, **known;
    struct arena *arena = builder->policy->arena;
    const struct folder *folder;
    bool foreign;

    if (policy_locate(builder->policy, job, thread->clone, number, &wanted.place, err))
        return NULL;
    folder = wanted.place.folder;
    foreign = folder && (job->filename || job->filename_format) &&
              !fstatat(folder->fd, wanted.place.name, &wanted.about, AT_SYMLINK_NOFOLLOW);
    if (!folder)
        wanted.path = wanted.place.target->path;
    else if (foreign)
        wanted.path = arena_printf(arena, "%s/%s", folder->path, wanted.place.name);
    else
        wanted.path = arena_printf(arena, "%s/%s/%s", folder->path,
                                   builder->policy->machine->scratch_name, wanted.place.name);
    known = tfind(&wanted, &builder->known, by_path);
    if (known)
        return *known;
    file = arena_copy(arena, &wanted, sizeof wanted);
    if (!folder   ? inspect_disk(file, err)
        : foreign ? inspect_foreign(file, err)
                  : inspect_own(builder, file, err))
        return NULL;
    file->size_so_far = file->size;
    return remember(builder, file, err);
}

static int use_file(struct file *file, const Iolab__Job *job, uint64_t size, struct error *err)
{
    if (file->kind != FILE_OWN && size > file->size)
        return refuse(err,
                      "the job needs %s of %s, which has %s, and iolab extends only its own files; "
                      "lower size, filesize or offset",
                      spell_size(size).text, file->path, spell_size(file->size).text);
    if (file->kind == FILE_OWN && job_only_verifies(job) && size > file->inherited_size)
        return refuse(err,
                      "it verifies %s of %s/%s, of which %s has been written; write it first, in "
                      "an earlier group or with keep_files=1",
                      spell_size(size).text, file->place.folder->path, file->place.name,
                      spell_size(file->inherited_size).text);
    file->size = MAX(file->size, size);
    file->size_so_far = job->like_fio ? file->size_so_far : file->size;
    file->written |= job_modifies(job);
    file->trimmed |= job_does(job, DIR_TRIM);
    file->read_or_mapped |= job_does(job, DIR_READ) || job_maps(job);
    file->direct |= job->direct;
    return 0;
}

/* A job that gives no size uses the size of a kept file, as it would that of any existing file. */
static uint64_t known_size(const struct file *file, const Iolab__Job *job)
{
    bool unsized = !job->size || job->size->has_percent;

    if (!file || (file->kind == FILE_OWN && !unsized))
        return 0;
    return file->size || !file->label.keep ? file->size : file->label.size;
}

/*
 * fio creates a file again for each thread that finds it too short, so the last such thread's
 * options decide how it is laid out.
 */
static int remake_as_fio(struct file *file, const Iolab__Job *job, size_t job_index, uint64_t size,
                         struct error *err)
{
    if (file->kind != FILE_OWN || size <= file->size_so_far || job_only_verifies(job))
        return 0;
    if (file->inherited && !file->adopted)
        return refuse(err,
                      "like_fio cannot give it %s of %s, of which an earlier group has %s, since "
                      "fio would lay out the file again before that group ran; raise that group's "
                      "size, or use like_fio=0",
                      spell_size(size).text, file->place.name, spell_size(file->size_so_far).text);
    file->inherited = false;
    file->inherited_size = 0;
    file->first_job = job_index;
    file->size_so_far = job_leaves_files_empty(job) ? 0 : size;
    return 0;
}

static int measure_as_fio(struct builder *builder, struct thread_layout *thread, unsigned number,
                          uint64_t *size, struct error *err)
{
    const Iolab__Job *job = builder->layout->workload->jobs[thread->job_index];
    struct file *file = thread->files ? thread->files[number] : NULL;
    uint64_t found = file ? file->size_so_far : 0;

    if (file && !file->size)
        found = known_size(file, job);
    if (fio_measure_extent(job, thread, number, found, &builder->size_random, err))
        return -1;
    *size = thread->file_sizes[number];
    return file ? remake_as_fio(file, job, thread->job_index, *size, err) : 0;
}

static int check_writable(const struct builder *builder, const struct file *file, struct error *err)
{
    /* By its path, since a read-only target may lie within another. */
    const Worker__Target *guard = policy_read_only_target(builder->policy->machine, file->path);

    if (!guard)
        return 0;
    return refuse(err, "the agent has %s read-only; only read what is there, or use another target",
                  guard->path);
}

static int add_program(struct builder *builder, struct thread_layout *thread, struct error *err)
{
    const Iolab__Job *job = builder->layout->workload->jobs[thread->job_index];
    struct policy *policy = builder->policy;
    struct file *file = ARENA_NEW(policy->arena, struct file);

    *file = (struct file){FILE_WORKDIR, .first_job = thread->job_index, .claim_fd = -1};
    thread->granted = granted_find(policy->machine, job->program, err);
    if (!thread->granted ||
        workdir_locate(policy, job, thread->clone, (size_t)(thread - builder->layout->threads),
                       &file->place, err))
        return -1;
    file->path = arena_printf(policy->arena, "%s/%s/%s", file->place.folder->path,
                              policy->machine->scratch_name, file->place.name);
    *ARENA_PUSH(policy->arena, builder->layout->files, builder->layout->file_count) = file;
    *ARENA_PUSH(policy->arena, thread->files, thread->file_count) = file;
    return check_writable(builder, file, err);
}

/* The one that is known by its path, which is made known if there is none. */
static struct file *find_set(struct builder *builder, const struct thread_layout *thread,
                             struct error *err)
{
    const Iolab__Job *job = builder->layout->workload->jobs[thread->job_index];
    struct file wanted = {FILE_SET, .first_job = thread->job_index, .claim_fd = -1}, *file, **known;
    struct policy *policy = builder->policy;

    if (workdir_locate(policy, job, thread->clone, MAX_THREADS_PER_CASE, &wanted.place, err))
        return NULL;
    wanted.path = arena_printf(policy->arena, "%s/%s/%s", wanted.place.folder->path,
                               policy->machine->scratch_name, wanted.place.name);
    if ((known = tfind(&wanted, &builder->known, by_path)))
        return *known;
    file = arena_copy(policy->arena, &wanted, sizeof wanted);
    return check_writable(builder, file, err) ? NULL : remember(builder, file, err);
}

static int add_set(struct builder *builder, struct thread_layout *thread, struct error *err)
{
    struct file *directory = find_set(builder, thread, err);

    return directory ? file_set_measure(builder->layout->workload->jobs[thread->job_index], thread,
                                        directory, builder->policy->arena, err)
                     : -1;
}

static int add_extent(struct builder *builder, struct thread_layout *thread, unsigned number,
                      struct error *err)
{
    const Iolab__Job *job = builder->layout->workload->jobs[thread->job_index];
    struct engine_file *extent = &thread->extents[number];
    struct file *file = NULL;
    uint64_t size;

    if (thread->files && !(file = thread->files[number] = find_file(builder, thread, number, err)))
        return -1;
    *extent = (struct engine_file){
        .fd = -1, .path = file ? file->path : "memory", .is_disk = file && file->kind == FILE_DISK};
    if (file && file->kind == FILE_OWN && !known_size(file, job) && !job->filesize &&
        !job->read_iolog && (!job->size || job->size->has_percent))
        return refuse(err,
                      "%s/%s does not exist; name a file that does, or set size to make "
                      "one. " LAYOUT_KEEP_HINT,
                      file->place.folder->path, file->place.name);
    if ((job->like_fio ? measure_as_fio(builder, thread, number, &size, err)
                       : extent_measure(job, thread->clone, number, known_size(file, job), extent,
                                        &size, err)) ||
        (file && use_file(file, job, size, err)))
        return -1;
    if (file && (file->written || file->kind == FILE_OWN) && check_writable(builder, file, err))
        return -1;
    thread->extent_bytes += extent->length - extent->length % job_all_block_sizes(job).least;
    if (thread->extent_bytes > MAX_SIZE)
        return refuse(err, "the job's files add up to more than %s; lower filesize",
                      spell_size(MAX_SIZE).text);
    return 0;
}

/* `order` counts the job's threads as they are made, and `first` is the place of its first. */
static int add_thread(struct builder *builder, size_t job_index, size_t first, unsigned order,
                      struct error *err)
{
    struct layout *layout = builder->layout;
    const Iolab__Job *job = layout->workload->jobs[job_index];
    struct arena *arena = builder->policy->arena;
    /* fio makes a job's first thread, and then the rest from the last down. */
    unsigned clone = job->like_fio && order ? (unsigned)job->numjobs - order : order;
    struct thread_layout *thread = &layout->threads[first + clone];

    thread->job_index = job_index;
    thread->clone = clone;
    thread->number =
        (uint32_t)first + order + (job->like_fio ? layout->workload->earlier_threads : 0);
    if (job_runs_program(job))
        return add_program(builder, thread, err);
    if (job_has_file_set(job))
        return add_set(builder, thread, err);
    thread->file_count = (size_t)job_file_count(job);
    thread->extents = arena_calloc(arena, thread->file_count, sizeof *thread->extents);
    if (job_has_files(job))
        thread->files = arena_calloc(arena, thread->file_count, sizeof(struct file *));
    if (job->like_fio) {
        thread->file_sizes = arena_calloc(arena, thread->file_count, sizeof(uint64_t));
        /* With no entropy, since the files must be the same size in every trial. */
        builder->size_random =
            fio_random_for(&(struct fio_seeds){job, thread->number, clone > 0, 0}, FIO_FILE_SIZES);
    }
    for (unsigned number = 0; number < thread->file_count; number++)
        if (add_extent(builder, thread, number, err))
            return -1;
    thread->pass_bytes = job->read_iolog ? job->read_iolog->bytes : thread->extent_bytes;
    if (job->like_fio)
        thread->pass_bytes = fio_pass_bytes(job, thread);
    else if (job->size && !job->size->has_percent)
        thread->pass_bytes = MIN(thread->pass_bytes, job->size->bytes);
    return 0;
}

int layout_build(struct layout *layout, struct policy *policy, const Iolab__Case *workload,
                 inheritance_fn *inheritance, void *context, struct error *err)
{
    struct builder builder = {
        .layout = layout, .policy = policy, .inheritance = inheritance, .context = context};
    int status = 0;

    *layout = (struct layout){.workload = workload, .thread_count = case_thread_count(workload)};
    layout->threads = arena_calloc(policy->arena, layout->thread_count, sizeof *layout->threads);
    for (size_t job = 0, first = 0; job < workload->n_jobs && !status; job++) {
        for (unsigned order = 0; order < workload->jobs[job]->numjobs && !status; order++)
            if (add_thread(&builder, job, first, order, err))
                status = fail_at(err, "job %s", workload->jobs[job]->name);
        first += (size_t)workload->jobs[job]->numjobs;
    }
    for (size_t i = 0; i < layout->file_count; i++)
        tdelete(layout->files[i], &builder.known, by_path);
    return status;
}

int64_t layout_total_bytes(const struct thread_layout *thread, const Iolab__Job *job)
{
    uint64_t each = thread->pass_bytes;

    if (job->io_size && !(job->like_fio && job->io_size->has_percent)) /* see fio_pass_bytes */
        each = job->io_size->has_percent ? percent_of(each, job->io_size->percent)
                                         : job->io_size->bytes;
    return (int64_t)(each > MAX_SIZE / job->loops ? MAX_SIZE : each * job->loops);
}
