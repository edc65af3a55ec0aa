#include "agent/os/os.h"

#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "agent/os/linux/procfs.h"
#include "common/clock.h"

#define SECTOR 512 /* in /sys/block/X/stat, whatever the device's own */
#define FLUSHES_COLUMN 15
#define STEAL_COLUMN 7
#define BUSY_COLUMNS 0x67 /* user, nice, system, irq and softirq */

static void add(uint64_t *total, uint64_t value)
{
    *total = *total == COUNTER_ABSENT ? value : *total + value;
}

/* The number in a column of a line, counting from 0. */
static bool column(const char *line, unsigned index, uint64_t *value)
{
    for (char *end = NULL; line; line = end) {
        *value = strtoull(line, &end, 10);
        if (end == line || index-- == 0)
            return end != line;
    }
    return false;
}

static void read_vmstat(struct arena *arena, uint64_t *values)
{
    static const struct {
        enum counter counter;
        const char *key;
        bool in_bytes;
    } rows[] = {
        {COUNTER_SYSTEM_FAULTS, "pgfault", false},
        {COUNTER_SYSTEM_MAJOR_FAULTS, "pgmajfault", false},
        {COUNTER_DIRTY_BYTES, "nr_dirty", true},
        {COUNTER_DIRTIED_BYTES, "nr_dirtied", true},
        {COUNTER_WRITEBACK_BYTES, "nr_writeback", true},
        {COUNTER_WRITTEN_BACK_BYTES, "nr_written", true},
        {COUNTER_DIRECT_RECLAIM_PAGES, "pgscan_direct", false},
        {COUNTER_BACKGROUND_RECLAIM_PAGES, "pgscan_kswapd", false},
        {COUNTER_COMPACTION_STALLS, "compact_stall", false},
        {COUNTER_THP_FAULTS, "thp_fault_alloc", false},
        {COUNTER_THP_FALLBACKS, "thp_fault_fallback", false},
    };
    const char *text = procfs_read(arena, "/proc/vmstat");
    uint64_t page_size = (uint64_t)sysconf(_SC_PAGESIZE), value;

    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (procfs_number(text, rows[i].key, &value))
            values[rows[i].counter] = rows[i].in_bytes ? value * page_size : value;
}

static void read_stat(struct arena *arena, uint64_t *values)
{
    const char *text = procfs_read(arena, "/proc/stat"), *times = procfs_field(text, "cpu");
    uint64_t tick = SECOND / (uint64_t)sysconf(_SC_CLK_TCK), ticks;

    procfs_number(text, "ctxt", &values[COUNTER_SYSTEM_SWITCHES]);
    for (unsigned i = 0; i <= STEAL_COLUMN && column(times, i, &ticks); i++) {
        if (i == STEAL_COLUMN)
            values[COUNTER_STEAL_NS] = ticks * tick;
        else if (BUSY_COLUMNS >> i & 1)
            add(&values[COUNTER_SYSTEM_CPU_NS], ticks * tick);
    }
}

static void read_pressure(struct arena *arena, const char *path, uint64_t *value)
{
    const char *some = procfs_field(procfs_read(arena, path), "some");
    const char *total = some ? strstr(some, "total=") : NULL;

    if (total)
        *value = strtoull(total + strlen("total="), NULL, 10) * MICROSECOND;
}

static void read_device(struct arena *arena, dev_t device, uint64_t *values)
{
    static const struct {
        enum counter counter;
        unsigned column;
        uint64_t scale;
    } rows[] = {
        {COUNTER_DEVICE_READS, 0, 1},
        {COUNTER_DEVICE_READ_MERGES, 1, 1},
        {COUNTER_DEVICE_READ_BYTES, 2, SECTOR},
        {COUNTER_DEVICE_WRITES, 4, 1},
        {COUNTER_DEVICE_WRITE_MERGES, 5, 1},
        {COUNTER_DEVICE_WRITE_BYTES, 6, SECTOR},
        {COUNTER_DEVICE_BUSY_NS, 9, MILLISECOND},
    };
    const char *line = procfs_read(
        arena, arena_printf(arena, "/sys/dev/block/%u:%u/stat", major(device), minor(device)));
    uint64_t value;

    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (column(line, rows[i].column, &value))
            add(&values[rows[i].counter], value * rows[i].scale);
}

/*
 * Only a whole disk counts its flushes, and only if it queues requests: device-mapper, md and their
 * like always say 0. Two partitions of one disk must not have them counted twice.
 */
static uint64_t read_flushes(struct arena *arena, const uint64_t *devices, size_t count)
{
    const char **disks = arena_calloc(arena, count, sizeof *disks);
    uint64_t total = COUNTER_ABSENT, flushes;

    for (size_t i = 0; i < count; i++) {
        size_t first = 0;

        disks[i] = procfs_disk_directory(arena, (dev_t)devices[i]);
        if (!disks[i] || access(arena_printf(arena, "%s/mq", disks[i]), F_OK) ||
            !column(procfs_read(arena, arena_printf(arena, "%s/stat", disks[i])), FLUSHES_COLUMN,
                    &flushes))
            return COUNTER_ABSENT;
        while (strcmp(disks[first], disks[i]) != 0)
            first++;
        if (first == i)
            add(&total, flushes);
    }
    return total;
}

void os_read_counters(const uint64_t *devices, size_t device_count, uint64_t values[COUNTERS])
{
    struct arena arena = {0};

    for (size_t i = 0; i < COUNTERS; i++)
        values[i] = COUNTER_ABSENT;
    read_vmstat(&arena, values);
    read_pressure(&arena, "/proc/pressure/cpu", &values[COUNTER_CPU_PRESSURE_NS]);
    read_pressure(&arena, "/proc/pressure/memory", &values[COUNTER_MEMORY_PRESSURE_NS]);
    read_pressure(&arena, "/proc/pressure/io", &values[COUNTER_IO_PRESSURE_NS]);
    read_stat(&arena, values);
    for (size_t i = 0; i < device_count; i++)
        read_device(&arena, (dev_t)devices[i], values);
    values[COUNTER_DEVICE_FLUSHES] = read_flushes(&arena, devices, device_count);
    arena_free(&arena);
}
