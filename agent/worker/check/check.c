#include "agent/worker/check/check.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "agent/os/os.h"
#include "agent/os/sampler.h"
#include "agent/worker/load/buffers.h"
#include "common/units.h"

#define SPARE_DESCRIPTORS 32

char *check_disk_contents(const struct file *file, struct arena *arena)
{
    struct text contents = {0};
    struct error ignored;
    int fd = layout_open(file, O_RDONLY, &ignored);

    os_disk_contents(fd, &contents);
    if (fd >= 0)
        close(fd);
    return text_finish(&contents, arena);
}

static int refuse_writing(const struct file *file, struct error *err)
{
    struct arena arena = {0};

    if (file->kind == FILE_DISK)
        error_set(err, ERROR_REFUSED,
                  "writing to %s would destroy what it holds (%s); add --destroy-data to allow it",
                  file->path, check_disk_contents(file, &arena));
    else
        error_set(err, ERROR_REFUSED,
                  "%s exists and iolab did not create it; add --destroy-data to overwrite it, or "
                  "choose another filename",
                  file->path);
    arena_free(&arena);
    return -1;
}

static int check_access(const struct file *file, const Iolab__Job *maker, bool destroy_data,
                        struct error *err)
{
    int fd, exclusive = file->kind == FILE_DISK ? O_EXCL : 0;

    if (file->kind != FILE_FOREIGN && file->kind != FILE_DISK) {
        bool must_exist = !maker->allow_file_create || (maker->readonly && maker->filename);

        if (must_exist && !file->inherited && !file->label.keep)
            return refuse(err,
                          "%s/%s does not exist, and %s; name a file that does, or drop "
                          "that. " LAYOUT_KEEP_HINT,
                          file->place.folder->path, file->place.name,
                          maker->allow_file_create ? "readonly is set" : "allow_file_create=0");
        if (faccessat(file->place.folder->fd, ".", W_OK, 0))
            return refuse(err,
                          "cannot make files in %s: %s; choose a directory that the agent may "
                          "write",
                          file->place.folder->path, strerror(errno));
        return 0;
    }
    if (file->written && !destroy_data)
        return refuse_writing(file, err);
    fd = layout_open(file, file->written ? O_RDWR | exclusive : O_RDONLY, err);
    if (fd < 0)
        return -1;
    close(fd);
    return 0;
}

static int alignment_of(const struct file *file, uint64_t *alignment, struct error *err)
{
    struct folder *folder =
        file->kind == FILE_OWN || file->kind == FILE_SET ? file->place.folder : NULL;
    int fd, code;

    if (folder && folder->alignment) {
        *alignment = folder->alignment;
        return 0;
    }
    fd = folder ? folder->fd : layout_open(file, O_RDONLY, err);
    if (fd < 0)
        return -1;
    code = os_direct_alignment(fd, alignment) ? errno : 0;
    if (!folder)
        close(fd);
    else if (!code)
        folder->alignment = *alignment;
    if (code == EINVAL)
        return unsupported(err, "the filesystem of %s has no direct I/O; use direct=0",
                           file->place.target->path);
    return code ? fail_code(err, code, "cannot learn the alignment of %s", file->path) : 0;
}

static int check_multiple(const char *what, uint64_t value, uint64_t alignment,
                          const struct file *file, struct error *err)
{
    if (value % alignment == 0)
        return 0;
    return refuse(err,
                  "%s=%s is not a multiple of %llu, which direct I/O needs on %s; use %s=%s or "
                  "direct=0",
                  what, spell_size(value).text, (unsigned long long)alignment,
                  file->place.target->path, what,
                  spell_size(value - value % alignment + alignment).text);
}

static int check_alignment(const Iolab__Job *job, const struct file *file,
                           const struct engine_file *extent, struct error *err)
{
    int64_t hole = job->rw && !job_is_random(job) ? job->rw->step : 0;
    uint64_t alignment;

    if (alignment_of(file, &alignment, err))
        return -1;
    if (job_maps(job))
        alignment = MAX(alignment, (uint64_t)sysconf(_SC_PAGESIZE));
    for (enum direction direction = 0; direction < DIRECTIONS; direction++)
        if (job_transfers(job, direction) &&
            (check_multiple("bs", job_block_sizes(job, direction).step, alignment, file, err) ||
             check_multiple("blockalign", pair_value(job->blockalign, direction), alignment, file,
                            err)))
            return -1;
    return check_multiple("offset", extent->offset, alignment, file, err) ||
                   check_multiple("rw's step", (uint64_t)(hole < 0 ? -hole : hole), alignment, file,
                                  err)
               ? -1
               : 0;
}

static bool overlaps(const struct thread_layout *a, size_t i, const struct thread_layout *b,
                     size_t k)
{
    const struct engine_file *first = &a->extents[i], *second = &b->extents[k];

    return (a != b || i != k) && a->files[i] == b->files[k] &&
           first->offset < second->offset + second->length &&
           second->offset < first->offset + first->length;
}

/* Another writer in the same place would look like corruption. */
static int check_sole_writer(const struct layout *layout, const struct thread_layout *thread,
                             size_t index, struct error *err)
{
    for (size_t t = 0; t < layout->thread_count; t++) {
        const struct thread_layout *other = &layout->threads[t];

        if (!other->files || other->granted || other->files[0]->kind == FILE_SET ||
            !job_modifies(layout->workload->jobs[other->job_index]))
            continue;
        for (size_t k = 0; k < other->file_count; k++)
            if (overlaps(thread, index, other, k))
                return refuse(err,
                              "verify cannot check %s while another thread writes the same part; "
                              "part them with offset_increment, or with stonewall",
                              thread->files[index]->path);
    }
    return 0;
}

static int check_thread(const struct layout *layout, const struct thread_layout *thread,
                        struct error *err)
{
    const Iolab__Job *job = layout->workload->jobs[thread->job_index];

    for (size_t i = 0; job_has_files(job) && i < thread->file_count; i++)
        if ((job->direct && check_alignment(job, thread->files[i], &thread->extents[i], err)) ||
            (job_verifies(job) && job->do_verify && !job_has_file_set(job) &&
             check_sole_writer(layout, thread, i, err)))
            return -1;
    return 0;
}

struct placing {
    const Iolab__Job *job;
    struct error *err;
    int status;
};

static void *try_placing(void *argument)
{
    struct placing *placing = argument;

    placing->status = os_place_thread(placing->job, placing->err);
    return NULL;
}

/* On a thread of its own, since a priority cannot always be given back. */
static int check_placement(const Iolab__Job *job, struct error *err)
{
    struct placing placing = {job, err, 0};
    pthread_t thread;

    if ((job->has_nice || job->prioclass || job->numa_cpu_nodes || job->numa_mem_policy) &&
        !pthread_create(&thread, NULL, try_placing, &placing))
        pthread_join(thread, NULL);
    return placing.status;
}

static int check_features(const Iolab__Job *job, struct error *err)
{
    const struct engine *engine = engine_find(job->ioengine, err);

    if (!engine || (engine->check && engine->check(job, err)) || buffers_check(job, err) ||
        check_placement(job, err))
        return -1;
    if (job->stacks == IOLAB__STACKS__STACKS_ON && os_check_stacks(err))
        return unsupported(err, "%s; or use stacks=auto, which goes on without them", err->text);
    if (job->cpus_allowed)
        return os_check_cpus(job->cpus_allowed->numbers, job->cpus_allowed->n_numbers, err);
    return 0;
}

/* The sums are doubles, so that no request can overflow them. */
static int check_resources(const struct layout *layout, struct error *err)
{
    double locked = 0, memory = 0, mapped = 0, descriptors = SPARE_DESCRIPTORS;
    struct rlimit open_files;

    for (size_t t = 0; t < layout->thread_count; t++) {
        const struct thread_layout *thread = &layout->threads[t];
        const Iolab__Job *job = layout->workload->jobs[thread->job_index];
        double buffers = (double)buffers_bytes(job),
               map = job_maps(job) && !job->map_each ? (double)thread->extent_bytes : 0;

        if (job->buffer_lock != IOLAB__BUFFER_LOCK__BUFFER_LOCK_NONE || job->fixedbufs)
            locked += buffers;
        if (job_has_map_flag(job, IOLAB__MAP_FLAGS__FLAG__LOCKED))
            locked += map;
        memory += (double)buffers_footprint(job) + (thread->files || !job_modifies(job) ? 0 : map);
        mapped += map;
        descriptors += (double)job_open_file_count(job) + (thread->granted ? 4 : 2);
    }
    if (locked > (double)os_lock_limit())
        return unsupported(err,
                           "it would lock %s, and the agent may lock %s; raise its ulimit -l, or "
                           "lower iodepth, bs or size",
                           format_bytes(locked).text, format_bytes((double)os_lock_limit()).text);
    if (mapped > (double)(SIZE_MAX / 2))
        return unsupported(err, "%s of mappings do not fit this address space; lower size",
                           format_bytes(mapped).text);
    if (MAX(memory, locked) > (double)os_available_memory())
        return refuse(err,
                      "it needs %s of memory, and %s is available; lower iodepth, bs, numjobs "
                      "or size",
                      format_bytes(MAX(memory, locked)).text,
                      format_bytes((double)os_available_memory()).text);
    if (!getrlimit(RLIMIT_NOFILE, &open_files) && descriptors > (double)open_files.rlim_cur)
        return unsupported(err,
                           "it needs %.0f open files; raise the agent's ulimit -n, set openfiles, "
                           "or lower nrfiles or numjobs",
                           descriptors);
    return 0;
}

/* Past the limit, requests would wait their turn, and the depth be less than was asked. */
static int check_queues(const Iolab__Case *workload, struct error *err)
{
    uint64_t queued = 0, limit = os_posix_aio_limit();

    for (size_t i = 0; i < workload->n_jobs; i++)
        if (workload->jobs[i]->ioengine == IOLAB__ENGINE__ENGINE_POSIXAIO)
            queued += workload->jobs[i]->numjobs * workload->jobs[i]->iodepth;
    if (queued > limit)
        return refuse(err,
                      "it would queue %" PRIu64
                      " requests, and this system allows a process %" PRIu64
                      "; lower iodepth or numjobs, or raise vfs.aio.max_aio_queue_per_proc",
                      queued, limit);
    return 0;
}

int check_layout(const struct layout *layout, bool destroy_data, struct error *err)
{
    Iolab__Job *const *jobs = layout->workload->jobs;

    for (size_t i = 0; i < layout->file_count; i++)
        if (check_access(layout->files[i], jobs[layout->files[i]->first_job], destroy_data, err))
            return -1;
    for (size_t i = 0; i < layout->workload->n_jobs; i++)
        if (check_features(jobs[i], err))
            return -1;
    for (size_t i = 0; i < layout->thread_count; i++)
        if (check_thread(layout, &layout->threads[i], err))
            return fail_at(err, "job %s", jobs[layout->threads[i].job_index]->name);
    return check_queues(layout->workload, err) ? -1 : check_resources(layout, err);
}
