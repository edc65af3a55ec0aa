#include "agent/os/os.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "agent/os/freebsd/sysctl.h"

#define PAGES_AT_A_TIME 4096

int os_map_flag(Iolab__MapFlags__Flag flag, int *bits, struct error *err)
{
    static const struct {
        int bits;
        const char *lacking;
    } flags[] = {
        [IOLAB__MAP_FLAGS__FLAG__PRIVATE] = {MAP_PRIVATE, NULL},
        [IOLAB__MAP_FLAGS__FLAG__SHARED] = {MAP_SHARED, NULL},
        [IOLAB__MAP_FLAGS__FLAG__NOSYNC] = {MAP_NOSYNC, NULL},
        [IOLAB__MAP_FLAGS__FLAG__ALIGNED_SUPER] = {MAP_ALIGNED_SUPER, NULL},
        [IOLAB__MAP_FLAGS__FLAG__PREFAULT_READ] = {MAP_PREFAULT_READ, NULL},
        [IOLAB__MAP_FLAGS__FLAG__LOCKED] = {0, "MAP_LOCKED; for buffers, use buffer_lock=mlock"},
        [IOLAB__MAP_FLAGS__FLAG__POPULATE] = {0, "MAP_POPULATE; prefault_read maps what is cached"},
        [IOLAB__MAP_FLAGS__FLAG__NORESERVE] = {0, "MAP_NORESERVE; drop the flag"},
    };

    if (flags[flag].lacking)
        return unsupported(err, "FreeBSD has no %s", flags[flag].lacking);
    *bits = flags[flag].bits;
    return 0;
}

static int no_huge_page_requests(struct error *err)
{
    return unsupported(err, "FreeBSD promotes superpages by itself, and takes no request for them; "
                            "try map_flags=aligned_super");
}

int os_map_advice(Iolab__MapAdvice advice, int *value, struct error *err)
{
    if (advice == IOLAB__MAP_ADVICE__MAP_ADVICE_HUGEPAGE ||
        advice == IOLAB__MAP_ADVICE__MAP_ADVICE_NOHUGEPAGE)
        return no_huge_page_requests(err);
    *value = advice == IOLAB__MAP_ADVICE__MAP_ADVICE_SEQUENTIAL ? MADV_SEQUENTIAL
             : advice == IOLAB__MAP_ADVICE__MAP_ADVICE_RANDOM   ? MADV_RANDOM
                                                                : MADV_WILLNEED;
    return 0;
}

int os_reserved_huge_pages(int *bits, size_t *page_size, struct error *err)
{
    (void)bits, (void)page_size;
    return no_huge_page_requests(err);
}

int os_transparent_huge_pages(size_t *page_size, struct error *err)
{
    (void)page_size;
    return no_huge_page_requests(err);
}

/* Unlike Linux's, the limit holds for root too. */
uint64_t os_lock_limit(void)
{
    struct rlimit limit;
    uint64_t allowed;

    if (geteuid() && sysctl_number("security.bsd.unprivileged_mlock", &allowed) && !allowed)
        return 0;
    if (getrlimit(RLIMIT_MEMLOCK, &limit) || limit.rlim_cur == RLIM_INFINITY)
        return UINT64_MAX;
    return (uint64_t)limit.rlim_cur;
}

/* ZFS's cache counts as wired, and yet gives way. */
uint64_t os_available_memory(void)
{
    uint64_t free_pages, inactive, cache = 0, least_cache = 0;

    if (!sysctl_number("vm.stats.vm.v_free_count", &free_pages) ||
        !sysctl_number("vm.stats.vm.v_inactive_count", &inactive))
        return UINT64_MAX;
    sysctl_number("kstat.zfs.misc.arcstats.size", &cache);
    sysctl_number("kstat.zfs.misc.arcstats.c_min", &least_cache);
    return (free_pages + inactive) * (uint64_t)getpagesize() + cache - MIN(least_cache, cache);
}

static bool count_span(struct span span, uint64_t *resident, uint64_t *super)
{
    size_t page_size = (size_t)getpagesize(), pages = (span.length + page_size - 1) / page_size;
    char states[PAGES_AT_A_TIME];

    for (size_t first = 0; first < pages; first += PAGES_AT_A_TIME) {
        size_t count = MIN(pages - first, PAGES_AT_A_TIME);

        if (mincore((const char *)span.start + first * page_size, count * page_size, states))
            return false;
        for (size_t i = 0; i < count; i++) {
            *resident += states[i] & MINCORE_INCORE ? page_size : 0;
            *super += states[i] & MINCORE_SUPER ? page_size : 0;
        }
    }
    return true;
}

/* No call tells of locks, or of physical addresses. */
void os_inspect_memory(const struct span *spans, size_t count, uint64_t values[RESIDENCY_COUNTERS])
{
    uint64_t bytes = 0, resident = 0, super = 0;
    bool counted = true;

    for (size_t i = 0; i < count; i++) {
        bytes += spans[i].length;
        counted = counted && count_span(spans[i], &resident, &super);
    }
    for (size_t i = 0; i < RESIDENCY_COUNTERS; i++)
        values[i] = COUNTER_ABSENT;
    values[RESIDENCY_BYTES] = bytes;
    values[RESIDENCY_RESIDENT_BYTES] = counted ? resident : COUNTER_ABSENT;
    values[RESIDENCY_HUGE_BYTES] = counted ? super : COUNTER_ABSENT;
}
