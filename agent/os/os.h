/*
 * Everything that differs between operating systems. The Makefile builds one directory beside this
 * header. A function that takes no struct error fails with -1 and errno.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#include "common/alloc.h"
#include "common/text.h"
#include "proto/iolab.pb-c.h"

/* ---- processes */

/* A path that runs this very program, and never an upgrade of it; NULL if there is none. */
const char *os_self_path(void);

/* Names the calling process, and has it killed when the thread that started it ends. */
int os_become_worker(const char *name);

/* A descriptor for memory, as yet of no size, that another process can map. */
int os_shared_memory(void);

/* Refuses CPUs that this process cannot run on. */
int os_check_cpus(const uint32_t *cpus, size_t count, struct error *err);
int os_bind_thread(const uint32_t *cpus, size_t count);

/* Obeys nice, prioclass, prio and the numa_* options for the calling thread. */
int os_place_thread(const Iolab__Job *job, struct error *err);

/* Asks that the calling thread's sleeps end on time. */
int os_sharpen_timers(void);

/*
 * Gives the calling thread a copy of the descriptors, and returns whether the system allowed that.
 * What it opens from then on is its own, so a system call need not count its references to the
 * file. The copies keep their files open, locks and all, until the thread calls os_close_from.
 */
bool os_unshare_descriptors(void);

/* Whether the kernel itself keeps time by the processor's cycle counter. */
bool os_trusts_cycle_counter(void);

/* ---- memory: these fail as unsupported, with the remedy, where the system lacks the feature */

int os_map_flag(Iolab__MapFlags__Flag flag, int *bits, struct error *err);
int os_map_advice(Iolab__MapAdvice advice, int *value, struct error *err);
int os_reserved_huge_pages(int *bits, size_t *page_size, struct error *err);
int os_transparent_huge_pages(size_t *page_size, struct error *err);

/* In bytes; UINT64_MAX if there is no limit, or if it is not known. */
uint64_t os_lock_limit(void);
uint64_t os_available_memory(void);

/* ---- storage */

/* The flag that opens a directory only to look up names in it. */
extern const int os_search_only;

bool os_is_disk(const struct stat *about);
int os_disk_size(int fd, uint64_t *size);

/* Describes the filesystem or partition table on a disk, for someone about to overwrite it. */
void os_disk_contents(int fd, struct text *out);

/*
 * What direct I/O needs its offsets and sizes to be a multiple of: for a file, a disk, or files yet
 * to be made in a directory. Fails with EINVAL where there is no direct I/O.
 */
int os_direct_alignment(int fd, uint64_t *alignment);

/* Reserves blocks by the system's own call. Fails with EOPNOTSUPP where the filesystem cannot. */
int os_preallocate(int fd, uint64_t size, bool keep_size);

/* Discards part of a disk, or punches a hole in a file. */
int os_trim(int fd, bool is_disk, uint64_t offset, uint64_t length);

/* Obeys sync_file_range. Fails with EOPNOTSUPP where there is no such call. */
int os_sync_range(int fd, const Iolab__RangeSync *how, uint64_t offset, uint64_t length);

/* Syncs at least the filesystem that a descriptor is on. */
int os_sync_filesystem(int fd);

struct os_mount {
    char *point, *type, *options, *source;
    dev_t device; /* the disk beneath it, or the filesystem's own number if it has none */
};

/* `path` has no symbolic links. What cannot be found is "unknown". */
struct os_mount os_find_mount(const char *path, struct arena *arena);

/* The name of the whole disk that a device is, or is a part of; NULL if it is none. */
char *os_disk_name(dev_t device, struct arena *arena);

/* It changes when another disk takes the device's place. 0 if the system does not tell. */
uint64_t os_disk_generation(dev_t device);

struct os_disks {
    uint64_t *list; /* device numbers, each once */
    size_t count;
    bool incomplete; /* some are not known, or do not count their I/O */
};

/* Adds the devices that hold a mount's files. */
void os_add_disks(struct os_disks *disks, struct os_mount mount, struct arena *arena);

/* Whether POSIX_FADV_DONTNEED takes a file of this mount out of every cache. */
bool os_can_drop_cache(struct os_mount mount);

/* How many POSIX asynchronous requests a process may have queued; UINT64_MAX for any number. */
uint64_t os_posix_aio_limit(void);

/* ---- facts: one that cannot be read is left out */

struct fact_sink {
    void (*add)(const struct fact_sink *sink, const char *name, const char *value);
    void *context;
};

/* Changes with every boot. */
char *os_boot_id(struct arena *arena);

/* Those that hold until the next boot; and those that can change, which are quick to read. */
void os_boot_facts(const struct fact_sink *sink);
void os_setting_facts(const struct fact_sink *sink);
void os_disk_facts(dev_t device, const struct fact_sink *sink);

/* ---- counters */

enum counter {
    COUNTER_SYSTEM_FAULTS,
    COUNTER_SYSTEM_MAJOR_FAULTS,
    COUNTER_SYSTEM_SWITCHES,
    COUNTER_SYSTEM_CPU_NS,
    COUNTER_STEAL_NS,
    COUNTER_DIRTY_BYTES,
    COUNTER_WRITEBACK_BYTES,
    COUNTER_DIRTIED_BYTES,
    COUNTER_WRITTEN_BACK_BYTES,
    COUNTER_DIRECT_RECLAIM_PAGES,
    COUNTER_BACKGROUND_RECLAIM_PAGES,
    COUNTER_COMPACTION_STALLS,
    COUNTER_THP_FAULTS,
    COUNTER_THP_FALLBACKS,
    COUNTER_CPU_PRESSURE_NS,
    COUNTER_MEMORY_PRESSURE_NS,
    COUNTER_IO_PRESSURE_NS,
    COUNTER_DEVICE_READS,
    COUNTER_DEVICE_READ_MERGES,
    COUNTER_DEVICE_READ_BYTES,
    COUNTER_DEVICE_WRITES,
    COUNTER_DEVICE_WRITE_MERGES,
    COUNTER_DEVICE_WRITE_BYTES,
    COUNTER_DEVICE_FLUSHES,
    COUNTER_DEVICE_BUSY_NS,
    COUNTERS,
};

#define COUNTER_ABSENT UINT64_MAX

/* The machine's running totals and levels. Those of `devices` are added together. */
void os_read_counters(const uint64_t *devices, size_t device_count, uint64_t values[COUNTERS]);

/* Part of this process's memory. It starts on a page. */
struct span {
    const void *start;
    size_t length;
};

enum residency {
    RESIDENCY_BYTES,
    RESIDENCY_RESIDENT_BYTES,
    RESIDENCY_LOCKED_BYTES,
    RESIDENCY_HUGE_BYTES,
    RESIDENCY_DISTINCT_PAGES, /* physical ones */
    RESIDENCY_SEGMENTS,       /* physically contiguous runs, within each span */
    RESIDENCY_COUNTERS,
};

/* The pages behind the spans. What cannot be read is COUNTER_ABSENT. */
void os_inspect_memory(const struct span *spans, size_t count, uint64_t values[RESIDENCY_COUNTERS]);
