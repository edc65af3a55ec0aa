#include "agent/os/os.h"

#include <linux/capability.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "agent/os/linux/procfs.h"
#include "common/units.h"

#define THP_DIRECTORY "/sys/kernel/mm/transparent_hugepage"

int os_map_flag(Iolab__MapFlags__Flag flag, int *bits, struct error *err)
{
    /* Linux ignores flags that it does not know, so FreeBSD's must never reach it. */
    static const struct {
        int bits;
        const char *lacking;
    } flags[] = {
        [IOLAB__MAP_FLAGS__FLAG__PRIVATE] = {MAP_PRIVATE, NULL},
        [IOLAB__MAP_FLAGS__FLAG__SHARED] = {MAP_SHARED, NULL},
        [IOLAB__MAP_FLAGS__FLAG__LOCKED] = {MAP_LOCKED, NULL},
        [IOLAB__MAP_FLAGS__FLAG__POPULATE] = {MAP_POPULATE, NULL},
        [IOLAB__MAP_FLAGS__FLAG__NORESERVE] = {MAP_NORESERVE, NULL},
        [IOLAB__MAP_FLAGS__FLAG__NOSYNC] = {0, "nosync needs MAP_NOSYNC"},
        [IOLAB__MAP_FLAGS__FLAG__ALIGNED_SUPER] = {0, "aligned_super needs MAP_ALIGNED_SUPER"},
        [IOLAB__MAP_FLAGS__FLAG__PREFAULT_READ] = {0, "prefault_read needs MAP_PREFAULT_READ"},
    };

    if (flags[flag].lacking)
        return unsupported(err,
                           "map_flags=%s, which FreeBSD has and Linux lacks; run it on FreeBSD, "
                           "or drop the flag",
                           flags[flag].lacking);
    *bits = flags[flag].bits;
    return 0;
}

int os_map_advice(Iolab__MapAdvice advice, int *value, struct error *err)
{
    static const int values[] = {
        [IOLAB__MAP_ADVICE__MAP_ADVICE_SEQUENTIAL] = MADV_SEQUENTIAL,
        [IOLAB__MAP_ADVICE__MAP_ADVICE_RANDOM] = MADV_RANDOM,
        [IOLAB__MAP_ADVICE__MAP_ADVICE_WILLNEED] = MADV_WILLNEED,
        [IOLAB__MAP_ADVICE__MAP_ADVICE_HUGEPAGE] = MADV_HUGEPAGE,
        [IOLAB__MAP_ADVICE__MAP_ADVICE_NOHUGEPAGE] = MADV_NOHUGEPAGE,
    };
    size_t page_size;

    /* MADV_HUGEPAGE succeeds even when the kernel will grant nothing. */
    if (advice == IOLAB__MAP_ADVICE__MAP_ADVICE_HUGEPAGE &&
        os_transparent_huge_pages(&page_size, err))
        return -1;
    *value = values[advice];
    return 0;
}

static uint64_t meminfo(const char *key, uint64_t otherwise)
{
    struct arena arena = {0};
    uint64_t value = otherwise;

    procfs_number(procfs_read(&arena, "/proc/meminfo"), key, &value);
    arena_free(&arena);
    return value;
}

int os_reserved_huge_pages(int *bits, size_t *page_size, struct error *err)
{
    *bits = MAP_HUGETLB;
    *page_size = (size_t)(meminfo("Hugepagesize", 0) * KIB);
    if (!*page_size)
        return unsupported(err, "iomem=mmaphuge needs a kernel with hugetlbfs; try iomem=thp");
    return 0;
}

int os_transparent_huge_pages(size_t *page_size, struct error *err)
{
    struct arena arena = {0};
    const char *mode = procfs_chosen(procfs_read(&arena, THP_DIRECTORY "/enabled"));
    const char *size = procfs_read(&arena, THP_DIRECTORY "/hpage_pmd_size");
    int status = 0;

    *page_size = size ? strtoul(size, NULL, 10) : (size_t)(2 * MIB);
    if (!mode)
        status = unsupported(err, "this kernel has no transparent huge pages; build it with "
                                  "CONFIG_TRANSPARENT_HUGEPAGE");
    else if (!strcmp(mode, "never"))
        status = unsupported(err, "transparent huge pages are off; write madvise to " THP_DIRECTORY
                                  "/enabled");
    arena_free(&arena);
    return status;
}

static bool may_lock_any_amount(void)
{
    struct arena arena = {0};
    const char *mask = procfs_field(procfs_read(&arena, "/proc/self/status"), "CapEff");
    bool may = mask && strtoull(mask, NULL, 16) >> CAP_IPC_LOCK & 1;

    arena_free(&arena);
    return may;
}

uint64_t os_lock_limit(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_MEMLOCK, &limit) || limit.rlim_cur == RLIM_INFINITY ||
        may_lock_any_amount())
        return UINT64_MAX;
    return limit.rlim_cur;
}

uint64_t os_available_memory(void)
{
    uint64_t kib = meminfo("MemAvailable", UINT64_MAX);

    return kib == UINT64_MAX ? kib : kib * KIB;
}
