/* Maps each file once, or with map_each each block, and copies, fills or touches the mapping. */
#include "agent/engines/engine.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "agent/os/os.h"
#include "common/units.h"

#define NO_ADVICE (-1)
#define FILL_BYTE 0xa5

struct mapping {
    char *start;
    size_t length;
    uint64_t offset; /* of `start` in the file */
};

struct mapper {
    const Iolab__Job *job;
    struct engine_file *files;
    struct mapping *mappings;
    size_t count, page_size;
    Iolab__MapOp op;
    int fill;
    bool direct, drops_pages;
    int flags, advice; /* with map_each */
};

static int flags_of(const Iolab__Job *job, int *flags, struct error *err)
{
    *flags = 0;
    for (size_t i = 0; job->map_flags && i < job->map_flags->n_flags; i++) {
        int bits;

        if (os_map_flag(job->map_flags->flags[i], &bits, err))
            return -1;
        *flags |= bits;
    }
    if (!(*flags & (MAP_PRIVATE | MAP_SHARED)))
        *flags |= job_has_files(job) ? MAP_SHARED : MAP_PRIVATE;
    if (!job_has_files(job))
        *flags |= MAP_ANONYMOUS;
    return 0;
}

static int advice_of(const Iolab__Job *job, int *advice, struct error *err)
{
    Iolab__MapAdvice wanted = job->map_advice;
    /* For a mapping, fio goes by the pattern whichever hint is named. */
    bool random = job->like_fio ? job_is_random(job) : job_advises_random(job);

    if (wanted == IOLAB__MAP_ADVICE__MAP_ADVICE_UNSET && !job->map_each &&
        job->fadvise_hint != IOLAB__FILE_ADVICE__FILE_ADVICE_NONE)
        wanted = random ? IOLAB__MAP_ADVICE__MAP_ADVICE_RANDOM
                        : IOLAB__MAP_ADVICE__MAP_ADVICE_SEQUENTIAL;
    *advice = NO_ADVICE;
    if (wanted == IOLAB__MAP_ADVICE__MAP_ADVICE_UNSET ||
        wanted == IOLAB__MAP_ADVICE__MAP_ADVICE_NONE)
        return 0;
    return os_map_advice(wanted, advice, err);
}

static int mmap_check(const Iolab__Job *job, struct error *err)
{
    int value;

    return flags_of(job, &value, err) || advice_of(job, &value, err) ? -1 : 0;
}

static int map_failure(const struct engine_file *file, int code, struct error *err)
{
    struct number_text size = format_bytes((double)file->length);

    if (code == EAGAIN || code == EPERM)
        return unsupported(err, "cannot lock %s of %s; raise the agent's ulimit -l, or lower size",
                           size.text, file->path);
    if (code == ENOMEM)
        return unsupported(err, "there is no address space or memory to map %s of %s; lower size",
                           size.text, file->path);
    if (code == ENODEV)
        return unsupported(err, "the filesystem of %s cannot map files; use another ioengine",
                           file->path);
    return fail_code(err, code, "cannot map %s", file->path);
}

/* Whether the cache will be dropped while it is mapped. Private or locked pages cannot be. */
static bool drops_pages(const Iolab__Job *job)
{
    if (!job_has_files(job) || job->map_each ||
        job_has_map_flag(job, IOLAB__MAP_FLAGS__FLAG__PRIVATE) ||
        job_has_map_flag(job, IOLAB__MAP_FLAGS__FLAG__LOCKED))
        return false;
    return job_verifies(job) || (job->ramp_time && job->invalidate && !job->time_based &&
                                 !job_has_map_flag(job, IOLAB__MAP_FLAGS__FLAG__POPULATE));
}

static int map_file(const Iolab__Job *job, struct engine_file *file, size_t page_size,
                    struct mapping *mapping, struct error *err)
{
    int protection = PROT_READ | (job_modifies(job) ? PROT_WRITE : 0);
    int flags, advice, fd = file->fd;
    uint64_t length = file->length + file->offset % page_size;

    if (flags_of(job, &flags, err) || advice_of(job, &advice, err))
        return -1;
    if (length > SIZE_MAX / 2)
        return map_failure(file, ENOMEM, err);
    mapping->offset = file->offset - file->offset % page_size;
    mapping->length = (size_t)length;
    mapping->start =
        mmap(NULL, mapping->length, protection, flags, fd, fd < 0 ? 0 : (off_t)mapping->offset);
    if (mapping->start == MAP_FAILED)
        return map_failure(file, errno, err);
    if (advice != NO_ADVICE && madvise(mapping->start, mapping->length, advice))
        return unsupported(err, "the kernel refuses that advice for %s (%s); try map_advice=none",
                           file->path, strerror(errno));
    if (drops_pages(job) || job->like_fio)
        return 0;
    file->fd = -1;
    return fd >= 0 && close(fd) ? fail_code(err, errno, "cannot close %s", file->path) : 0;
}

static void *mmap_open(const struct engine_setup *setup, struct error *err)
{
    const Iolab__Job *job = setup->job;
    struct mapper *mapper = ARENA_NEW(setup->arena, struct mapper);

    mapper->mappings = arena_calloc(setup->arena, setup->file_count, sizeof *mapper->mappings);
    mapper->job = job;
    mapper->files = setup->files;
    mapper->count = setup->file_count;
    mapper->page_size = (size_t)sysconf(_SC_PAGESIZE);
    mapper->op = job->map_op;
    mapper->fill = job->buffer_data == IOLAB__BUFFER_DATA__BUFFER_DATA_ZERO ? 0 : FILL_BYTE;
    mapper->direct = job->direct;
    mapper->drops_pages = drops_pages(job);
    if (flags_of(job, &mapper->flags, err) || advice_of(job, &mapper->advice, err))
        return NULL;
    for (size_t i = 0; !job->map_each && i < mapper->count; i++)
        if (map_file(job, &setup->files[i], mapper->page_size, &mapper->mappings[i], err))
            return NULL;
    return mapper;
}

static int mmap_close(void *state, struct error *err)
{
    struct mapper *mapper = state;

    for (size_t i = 0; !mapper->job->map_each && i < mapper->count; i++)
        if (munmap(mapper->mappings[i].start, mapper->mappings[i].length))
            return fail_code(err, errno, "munmap failed");
    return 0;
}

static int mmap_drop_pages(void *state, struct error *err)
{
    const struct mapper *mapper = state;

    for (size_t i = 0; mapper->drops_pages && i < mapper->count; i++)
        if (madvise(mapper->mappings[i].start, mapper->mappings[i].length, MADV_DONTNEED))
            return fail_code(err, errno, "cannot let go of the mapped pages");
    return 0;
}

static int mmap_reopened(void *state, size_t file, int fd, struct error *err)
{
    struct mapper *mapper = state;
    struct mapping *mapping = &mapper->mappings[file];

    (void)fd;
    if (munmap(mapping->start, mapping->length))
        return fail_code(err, errno, "munmap failed");
    return map_file(mapper->job, &mapper->files[file], mapper->page_size, mapping, err);
}

static struct span mmap_mapping(void *state, size_t file)
{
    const struct mapping *mapping = &((const struct mapper *)state)->mappings[file];

    return (struct span){mapping->start, mapping->length};
}

static char *mmap_address(void *state, uint32_t file, uint64_t offset)
{
    const struct mapper *mapper = state;
    const struct mapping *mapping = &mapper->mappings[file];

    if (mapper->direct || mapper->op != IOLAB__MAP_OP__MAP_OP_COPY)
        return NULL;
    return mapping->start + (offset - mapping->offset);
}

static void touch(const struct mapper *mapper, volatile char *start, const struct request *request)
{
    size_t into_page = (uintptr_t)start % mapper->page_size;

    for (size_t at = 0; at < request->length; at += mapper->page_size - into_page, into_page = 0) {
        if (request->direction == DIR_READ)
            (void)start[at];
        else
            start[at] = (char)mapper->fill;
    }
}

static int map_block(const struct mapper *mapper, const struct request *request)
{
    struct mapping *mapping = &mapper->mappings[request->file];
    int fd = mapper->files[request->file].fd;

    mapping->offset = request->offset - request->offset % mapper->page_size;
    mapping->length = (size_t)(request->offset - mapping->offset) + request->length;
    mapping->start =
        mmap(NULL, mapping->length, PROT_READ | (job_modifies(mapper->job) ? PROT_WRITE : 0),
             mapper->flags, fd, fd < 0 ? 0 : (off_t)mapping->offset);
    if (mapping->start == MAP_FAILED)
        return -1;
    return mapper->advice == NO_ADVICE ? 0
                                       : madvise(mapping->start, mapping->length, mapper->advice);
}

static __attribute__((noinline)) int64_t do_other(const struct mapper *mapper,
                                                  const struct request *request)
{
    const struct mapping *mapping = &mapper->mappings[request->file];
    int fd = mapper->files[request->file].fd, status;

    if (request->direction == DIR_MAP)
        status = map_block(mapper, request);
    else if (request->direction == DIR_UNMAP)
        status = munmap(mapping->start, mapping->length);
    else if (request->direction != DIR_SYNC)
        return -EOPNOTSUPP;
    else if (mapper->job->map_each)
        status = fd < 0 ? 0 : fsync(fd);
    else
        status = msync(mapping->start, mapping->length, MS_SYNC);
    return status ? -errno : (int64_t)request->length;
}

static int64_t mmap_transfer(void *state, const struct request *request)
{
    const struct mapper *mapper = state;
    const struct mapping *mapping = &mapper->mappings[request->file];
    char *place;

    if (request->direction != DIR_READ && request->direction != DIR_WRITE)
        return do_other(mapper, request);
    place = mapping->start + (request->offset - mapping->offset);
    if (mapper->op == IOLAB__MAP_OP__MAP_OP_TOUCH)
        touch(mapper, place, request);
    else if (mapper->op == IOLAB__MAP_OP__MAP_OP_FILL)
        memset(place, mapper->fill, request->length);
    else if (request->direction == DIR_READ)
        memcpy(request->buffer, place, request->length);
    else
        memcpy(place, request->buffer, request->length);
    /* To fio, direct I/O through a mapping means an msync after each operation. */
    if (mapper->direct && msync(place, request->length, MS_SYNC))
        return -errno;
    return request->length;
}

const struct engine mmap_engine = {
    .kind = IOLAB__ENGINE__ENGINE_MMAP,
    .check = mmap_check,
    .open = mmap_open,
    .close = mmap_close,
    .drop_pages = mmap_drop_pages,
    .reopened = mmap_reopened,
    .mapping = mmap_mapping,
    .address = mmap_address,
    .transfer = mmap_transfer,
};
