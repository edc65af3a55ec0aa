/* What stands behind this process's memory, from /proc/self/smaps and /proc/self/pagemap. */
#include "agent/os/os.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent/os/linux/procfs.h"
#include "common/units.h"

#define MOST_PAGES (1u << 20) /* each takes 8 bytes here, and some time */
#define PRESENT (UINT64_C(1) << 63)
#define FILE_OR_SHARED (UINT64_C(1) << 61)
#define EXCLUSIVE (UINT64_C(1) << 56)
#define FRAME ((UINT64_C(1) << 55) - 1)

static uint64_t overlap(const struct span *spans, size_t count, uint64_t start, uint64_t end)
{
    uint64_t bytes = 0;

    for (size_t i = 0; i < count; i++) {
        uint64_t first = MAX(start, (uintptr_t)spans[i].start);
        uint64_t last = MIN(end, (uintptr_t)spans[i].start + spans[i].length);

        bytes += last > first ? last - first : 0;
    }
    return bytes;
}

/* The kernel merges neighbouring mappings, so each counts for no more than the spans hold of it. */
static void read_smaps(const struct span *spans, size_t count, uint64_t *values)
{
    static const char *const huge[] = {"AnonHugePages", "ShmemPmdMapped", "FilePmdMapped",
                                       "Shared_Hugetlb", "Private_Hugetlb"};
    FILE *file = fopen("/proc/self/smaps", "re");
    uint64_t ours = 0, resident_kib = 0, kib;
    size_t capacity = 0;
    char *line = NULL;

    if (!file)
        return;
    values[RESIDENCY_LOCKED_BYTES] = values[RESIDENCY_HUGE_BYTES] = 0;
    while (getline(&line, &capacity, file) > 0) {
        char *dash;
        uint64_t start = strtoull(line, &dash, 16);

        if (*dash == '-' && !overlap(spans, count, start, UINT64_MAX))
            break; /* they come in order, and each costs the kernel a walk of its pages */
        if (*dash == '-')
            ours = overlap(spans, count, start, strtoull(dash + 1, NULL, 16));
        if (!ours)
            continue;
        /* Its own "Locked" shares each page out among all the mappings that have it. */
        procfs_number(line, "Rss", &resident_kib);
        if (procfs_field(line, "VmFlags") && strstr(line, " lo "))
            values[RESIDENCY_LOCKED_BYTES] += MIN(resident_kib * KIB, ours);
        for (size_t i = 0; i < COUNT_OF(huge); i++)
            if (procfs_number(line, huge[i], &kib))
                values[RESIDENCY_HUGE_BYTES] += MIN(kib * KIB, ours);
    }
    free(line);
    fclose(file);
}

struct census {
    uint64_t *frames; /* of the pages that are present; 0 without CAP_SYS_ADMIN */
    size_t present, zero, shared, segments;
};

/* Reads a span's entries in after the frames so far, and keeps the frames of those present. */
static bool count_span(struct census *census, int fd, struct span span, size_t page_size)
{
    uint64_t *entries = census->frames + census->present, next_frame = UINT64_MAX;
    size_t pages = (span.length + page_size - 1) / page_size, bytes = pages * sizeof *entries;
    off_t place = (off_t)((uintptr_t)span.start / page_size * sizeof *entries);

    if (pread(fd, entries, bytes, place) != (ssize_t)bytes)
        return false;
    for (size_t i = 0; i < pages; i++) {
        uint64_t entry = entries[i];

        if (entry & PRESENT) {
            census->frames[census->present++] = entry & FRAME;
            census->segments += (entry & FRAME) != next_frame;
            census->shared += (entry & FILE_OR_SHARED) != 0;
            /* A worker never forks, so the one private page that it can share is the zero page. */
            census->zero += !(entry & (FILE_OR_SHARED | EXCLUSIVE));
        }
        next_frame = entry & PRESENT ? (entry & FRAME) + 1 : UINT64_MAX;
    }
    return true;
}

static int ascending(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void sum_up(const struct census *census, size_t page_size, uint64_t *values)
{
    values[RESIDENCY_RESIDENT_BYTES] = (uint64_t)census->present * page_size;
    qsort(census->frames, census->present, sizeof *census->frames, ascending);
    if (census->present && census->frames[census->present - 1]) {
        values[RESIDENCY_SEGMENTS] = census->segments;
        values[RESIDENCY_DISTINCT_PAGES] = 1;
        for (size_t i = 1; i < census->present; i++)
            values[RESIDENCY_DISTINCT_PAGES] += census->frames[i] != census->frames[i - 1];
    } else if (!census->shared) {
        values[RESIDENCY_DISTINCT_PAGES] = census->present - census->zero + (census->zero > 0);
    }
}

static void read_pagemap(const struct span *spans, size_t count, uint64_t *values)
{
    size_t page_size = (size_t)sysconf(_SC_PAGESIZE), done = 0;
    uint64_t pages = values[RESIDENCY_BYTES] / page_size + count;
    int fd = pages > MOST_PAGES ? -1 : open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    struct census census = {0};

    if (fd < 0)
        return;
    census.frames = xcalloc((size_t)pages, sizeof *census.frames);
    while (done < count && count_span(&census, fd, spans[done], page_size))
        done++;
    if (done == count)
        sum_up(&census, page_size, values);
    free(census.frames);
    close(fd);
}

void os_inspect_memory(const struct span *spans, size_t count, uint64_t values[RESIDENCY_COUNTERS])
{
    for (size_t i = 0; i < RESIDENCY_COUNTERS; i++)
        values[i] = i == RESIDENCY_BYTES ? 0 : COUNTER_ABSENT;
    for (size_t i = 0; i < count; i++)
        values[RESIDENCY_BYTES] += spans[i].length;
    read_smaps(spans, count, values);
    read_pagemap(spans, count, values);
}
