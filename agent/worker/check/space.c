#include "agent/worker/check/space.h"

#include <errno.h>
#include <search.h>
#include <string.h>
#include <sys/statvfs.h>

#include "agent/os/os.h"
#include "common/units.h"
#include "proto/bounds.h"

struct pool {
    struct pool *next;
    dev_t device;
    uint64_t available;
    uint64_t lasting; /* claimed until the run ends */
    uint64_t asked;   /* besides that, by the current case */
    uint64_t peak;
};

struct claim {
    char *path;
    uint64_t bytes;
    uint64_t size; /* as `chain` leaves it */
    uint32_t chain;
    bool is_set_up; /* every later case inherits it */
};

static int by_path(const void *a, const void *b)
{
    return strcmp(((const struct claim *)a)->path, ((const struct claim *)b)->path);
}

static struct claim *find_claim(const struct space *space, const struct file *file)
{
    struct claim **found = tfind(&(struct claim){.path = file->path}, &space->claims, by_path);

    return found ? *found : NULL;
}

static struct pool *find_pool(const struct space *space, const struct folder *folder)
{
    struct pool *pool = space->pools;

    while (pool && pool->device != folder->device)
        pool = pool->next;
    return pool;
}

static struct pool *open_pool(struct space *space, const struct folder *folder, struct error *err)
{
    struct pool *pool = find_pool(space, folder);
    struct statvfs about;

    if (pool)
        return pool;
    if (fstatvfs(folder->fd, &about)) {
        error_set_code(err, errno, "cannot read the free space of %s", folder->path);
        return NULL;
    }
    pool = ARENA_NEW(space->arena, struct pool);
    pool->next = space->pools;
    pool->device = folder->device;
    /* ramfs, and tmpfs without a limit, report no blocks at all. */
    pool->available =
        about.f_blocks ? (uint64_t)about.f_bavail * about.f_frsize : os_available_memory();
    return space->pools = pool;
}

/* What an own file needs beyond what it has on disk, and what earlier cases claimed for it. */
static uint64_t further_bytes(const struct space *space, const struct file *file)
{
    const struct claim *claim = find_claim(space, file);
    uint64_t held = (uint64_t)file->about.st_blocks * 512 + (claim ? claim->bytes : 0);

    return file->size > held ? file->size - held : 0;
}

static int record(struct space *space, const struct layout *layout, const struct file *file,
                  struct error *err)
{
    const Iolab__Job *maker = layout->workload->jobs[file->first_job];
    bool lasts = !maker->unlink && file->kind == FILE_OWN;
    struct pool *pool = find_pool(space, file->place.folder);
    uint64_t bytes = lasts ? further_bytes(space, file) : 0;
    struct claim *claim = find_claim(space, file);

    if (!claim) {
        claim = ARENA_NEW(space->arena, struct claim);
        claim->path = arena_strdup(space->arena, file->path);
        if (!tsearch(claim, &space->claims, by_path))
            return fail(err, "out of memory");
    }
    pool->peak = MAX(pool->peak, pool->lasting + pool->asked);
    pool->asked = 0;
    pool->lasting += bytes;
    space->lasting_bytes += bytes;
    claim->bytes += bytes;
    claim->size = lasts ? file->size : 0;
    claim->chain = layout->workload->chain;
    claim->is_set_up |= maker->role == IOLAB__ROLE__ROLE_SETUP;
    return 0;
}

static bool takes_space(const struct file *file)
{
    return file->kind == FILE_OWN || file->kind == FILE_SET;
}

int space_claim(struct space *space, const struct layout *layout, struct error *err)
{
    const struct folder *short_of_space = NULL;
    struct pool *pool;

    for (pool = space->pools; pool; pool = pool->next)
        pool->asked = 0;
    for (size_t i = 0; i < layout->file_count; i++) {
        const struct file *file = layout->files[i];

        if (!takes_space(file))
            continue;
        pool = open_pool(space, file->place.folder, err);
        if (!pool)
            return -1;
        pool->asked = MIN(pool->asked + further_bytes(space, file), MAX_SIZE);
        if (pool->lasting + pool->asked > pool->available)
            short_of_space = file->place.folder;
    }
    if (short_of_space) {
        pool = find_pool(space, short_of_space);
        return refuse(err,
                      "the files need %s of space in %s, which has %s free; lower size or "
                      "filesize,%s or free some space",
                      format_bytes((double)(pool->lasting + pool->asked)).text,
                      short_of_space->path, format_bytes((double)pool->available).text,
                      pool->asked <= pool->available ? " set unlink=1," : "");
    }
    for (size_t i = 0; i < layout->file_count; i++)
        if (takes_space(layout->files[i]) && record(space, layout, layout->files[i], err))
            return -1;
    return 0;
}

uint64_t space_left_by_chain(const struct space *space, const struct file *file, uint32_t chain)
{
    const struct claim *claim = find_claim(space, file);

    return claim && (claim->chain == chain || claim->is_set_up) ? claim->size : 0;
}

void space_summary(const struct space *space, const struct folder *folder, uint64_t *need,
                   uint64_t *available)
{
    const struct pool *pool = find_pool(space, folder);

    *need = pool ? pool->peak : 0;
    *available = pool ? pool->available : 0;
}
