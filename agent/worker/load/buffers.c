#include "agent/worker/load/buffers.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "agent/os/os.h"
#include "agent/worker/load/data.h"
#include "common/units.h"

#define SECTOR 512

struct region {
    void *start;
    size_t length; /* 0 if it came from malloc */
};

/* How to map the buffers. */
struct recipe {
    int flags, advice;
    size_t huge_page; /* if not 0, they share one mapping made of such pages */
};

static uint64_t round_up(uint64_t value, uint64_t multiple)
{
    return (value + multiple - 1) / multiple * multiple;
}

uint32_t buffers_first(const Iolab__Job *job, enum direction direction)
{
    uint32_t first = 0;

    for (enum direction earlier = 0; earlier < direction; earlier++)
        if (operations[earlier].has_buffer && job_does(job, earlier))
            first += job_depth(job);
    return first;
}

static size_t count_of(const Iolab__Job *job)
{
    return job_has_buffers(job) ? buffers_first(job, DIRECTIONS) : 0;
}

static size_t size_of(const Iolab__Job *job)
{
    return (size_t)round_up(job_all_block_sizes(job).most, (uint64_t)sysconf(_SC_PAGESIZE));
}

uint64_t buffers_bytes(const Iolab__Job *job)
{
    return (uint64_t)count_of(job) * size_of(job);
}

static int recipe_of(const Iolab__Job *job, struct recipe *recipe, struct error *err)
{
    bool shared = job->iomem == IOLAB__MEMORY__MEMORY_MMAPSHARED;
    int locked = 0, huge = 0;

    *recipe = (struct recipe){0};
    if (job->buffer_lock == IOLAB__BUFFER_LOCK__BUFFER_LOCK_MAP_LOCKED &&
        os_map_flag(IOLAB__MAP_FLAGS__FLAG__LOCKED, &locked, err))
        return -1;
    if (job->iomem == IOLAB__MEMORY__MEMORY_MMAPHUGE &&
        os_reserved_huge_pages(&huge, &recipe->huge_page, err))
        return -1;
    if (job->iomem == IOLAB__MEMORY__MEMORY_THP &&
        (os_transparent_huge_pages(&recipe->huge_page, err) ||
         os_map_advice(IOLAB__MAP_ADVICE__MAP_ADVICE_HUGEPAGE, &recipe->advice, err)))
        return -1;
    recipe->flags = (shared ? MAP_SHARED : MAP_PRIVATE) | MAP_ANONYMOUS | locked | huge;
    return 0;
}

uint64_t buffers_footprint(const Iolab__Job *job)
{
    struct recipe recipe;
    struct error unused;

    if (recipe_of(job, &recipe, &unused) || !recipe.advice)
        return buffers_bytes(job);
    return round_up(buffers_bytes(job), recipe.huge_page);
}

int buffers_check(const Iolab__Job *job, struct error *err)
{
    struct recipe recipe;

    if (buffers_bytes(job) > SIZE_MAX / 2)
        return unsupported(err, "%s of buffers do not fit this address space; lower iodepth or bs",
                           format_bytes((double)buffers_bytes(job)).text);
    return recipe_of(job, &recipe, err);
}

static int past_lock_limit(const Iolab__Job *job, struct error *err)
{
    return unsupported(err,
                       "cannot lock %s of buffers; raise the agent's ulimit -l, or lower iodepth "
                       "or bs",
                       format_bytes((double)buffers_bytes(job)).text);
}

static int no_memory(const Iolab__Job *job, int code, struct error *err)
{
    struct number_text size = format_bytes((double)buffers_bytes(job));

    if (code == EAGAIN || code == EPERM)
        return past_lock_limit(job, err);
    if (job->iomem == IOLAB__MEMORY__MEMORY_MMAPHUGE)
        return unsupported(err,
                           "too few huge pages are reserved for %s of buffers; raise "
                           "vm.nr_hugepages, or use iomem=thp",
                           size.text);
    return unsupported(err, "cannot allocate %s of buffers (%s); lower iodepth or bs", size.text,
                       strerror(code));
}

static char *map_region(struct buffers *buffers, size_t length, int flags)
{
    void *start = mmap(NULL, length, PROT_READ | PROT_WRITE, flags, -1, 0);

    if (start == MAP_FAILED)
        return NULL;
    buffers->regions[buffers->region_count++] = (struct region){start, length};
    return start;
}

/* One block for all the buffers. Returns NULL with errno. */
static char *allocate_block(struct buffers *buffers, const struct recipe *recipe)
{
    size_t total = buffers->count * buffers->size, page = recipe->huge_page;
    char *block;

    if (!page) {
        struct region *region = &buffers->regions[0];

        errno = posix_memalign(&region->start, (size_t)sysconf(_SC_PAGESIZE), total);
        buffers->region_count = !errno;
        return errno ? NULL : region->start;
    }
    total = (size_t)round_up(total, page);
    if (!recipe->advice)
        return map_region(buffers, total, recipe->flags);
    /* Transparent huge pages are granted only where the addresses line up. */
    block = map_region(buffers, total + page, recipe->flags);
    if (!block)
        return NULL;
    block += (page - (uintptr_t)block % page) % page;
    return madvise(block, total, recipe->advice) ? NULL : block;
}

static int place_buffers(struct buffers *buffers, const Iolab__Job *job, struct error *err)
{
    bool from_malloc = job->iomem == IOLAB__MEMORY__MEMORY_MALLOC &&
                       job->buffer_lock != IOLAB__BUFFER_LOCK__BUFFER_LOCK_MAP_LOCKED;
    struct recipe recipe;
    char *block = NULL;

    if (recipe_of(job, &recipe, err))
        return -1;
    if ((from_malloc || recipe.huge_page) && !(block = allocate_block(buffers, &recipe)))
        return no_memory(job, errno, err);
    for (size_t i = 0; i < buffers->count; i++) {
        buffers->each[i] =
            block ? block + i * buffers->size : map_region(buffers, buffers->size, recipe.flags);
        if (!buffers->each[i])
            return no_memory(job, errno, err);
    }
    return 0;
}

int buffers_allocate(struct buffers *buffers, const Iolab__Job *job, struct prng *prng,
                     struct arena *arena, struct error *err)
{
    *buffers = (struct buffers){.count = count_of(job), .size = size_of(job)};
    buffers->each = arena_calloc(arena, buffers->count, sizeof(char *));
    buffers->regions = arena_calloc(arena, buffers->count, sizeof *buffers->regions);
    if (buffers->count && place_buffers(buffers, job, err))
        return -1;
    for (size_t i = 0; i < buffers->count; i++) {
        if (job->buffer_lock == IOLAB__BUFFER_LOCK__BUFFER_LOCK_MLOCK &&
            mlock(buffers->each[i], buffers->size))
            return past_lock_limit(job, err);
        if (job_shapes_data(job))
            data_prepare(job, buffers->each[i], buffers->size);
        else if (job->buffer_data == IOLAB__BUFFER_DATA__BUFFER_DATA_RANDOM)
            buffers_fill_random(buffers->each[i], buffers->size, prng);
        else if (job->buffer_data == IOLAB__BUFFER_DATA__BUFFER_DATA_ZERO)
            memset(buffers->each[i], 0, buffers->size);
    }
    return 0;
}

int buffers_release(struct buffers *buffers, struct error *err)
{
    while (buffers->region_count) {
        const struct region *region = &buffers->regions[--buffers->region_count];

        if (!region->length)
            free(region->start);
        else if (munmap(region->start, region->length))
            return fail_code(err, errno, "cannot unmap a buffer");
    }
    return 0;
}

void buffers_fill_random(char *buffer, size_t length, struct prng *prng)
{
    struct prng local = *prng; /* or the compiler must assume that each store changes it */
    uint64_t word;
    size_t at = 0;

    for (; at + sizeof word <= length; at += sizeof word) {
        word = prng_next(&local);
        memcpy(buffer + at, &word, sizeof word);
    }
    word = prng_next(&local);
    memcpy(buffer + at, &word, length - at);
    *prng = local;
}

void buffers_scramble(char *buffer, size_t length, struct prng *prng)
{
    uint64_t word = prng_next(prng);

    for (size_t at = 0; at + sizeof word <= length; at += SECTOR, word += PRNG_STEP)
        memcpy(buffer + at, &word, sizeof word);
}
