#include "agent/os/os.h"

#include <string.h>

#include "agent/os/linux/procfs.h"

struct fact_file {
    const char *name, *path;
};

static const struct fact_file machine_files[] = {
    {"thp_enabled", "/sys/kernel/mm/transparent_hugepage/enabled"},
    {"thp_defrag", "/sys/kernel/mm/transparent_hugepage/defrag"},
    {"thp_shmem_enabled", "/sys/kernel/mm/transparent_hugepage/shmem_enabled"},
    {"nr_hugepages", "/proc/sys/vm/nr_hugepages"},
    {"dirty_ratio", "/proc/sys/vm/dirty_ratio"},
    {"dirty_bytes", "/proc/sys/vm/dirty_bytes"},
    {"dirty_background_ratio", "/proc/sys/vm/dirty_background_ratio"},
    {"dirty_background_bytes", "/proc/sys/vm/dirty_background_bytes"},
    {"dirty_expire_centisecs", "/proc/sys/vm/dirty_expire_centisecs"},
    {"dirty_writeback_centisecs", "/proc/sys/vm/dirty_writeback_centisecs"},
    {"swappiness", "/proc/sys/vm/swappiness"},
    {"aio_max_nr", "/proc/sys/fs/aio-max-nr"},
    {"io_uring_disabled", "/proc/sys/kernel/io_uring_disabled"},
    {"governor", "/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor"},
    {"clocksource", "/sys/devices/system/clocksource/clocksource0/current_clocksource"},
};

/* Within a disk's directory. */
static const struct fact_file disk_files[] = {
    {"device_model", "device/model"},
    {"device_firmware", "device/firmware_rev"},
    {"scheduler", "queue/scheduler"},
    {"rotational", "queue/rotational"},
    {"write_cache", "queue/write_cache"},
    {"logical_block_size", "queue/logical_block_size"},
    {"physical_block_size", "queue/physical_block_size"},
    {"max_sectors_kb", "queue/max_sectors_kb"},
    {"max_segments", "queue/max_segments"},
    {"max_segment_size", "queue/max_segment_size"},
    {"nr_requests", "queue/nr_requests"},
    {"read_ahead_kb", "queue/read_ahead_kb"},
};

char *os_boot_id(struct arena *arena)
{
    char *id = procfs_read(arena, "/proc/sys/kernel/random/boot_id");

    return id ? id : arena_strdup(arena, "unknown");
}

/* Each architecture names its processor differently, and arm64 only by number. */
static const char *cpu_model(struct arena *arena)
{
    static const char *const keys[] = {"model name", "cpu model", "Processor", "processor 0",
                                       "uarch",      "CPU part",  "cpu"};
    const char *text = procfs_read(arena, "/proc/cpuinfo");

    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const char *field = procfs_field(text, keys[i]);

        if (field)
            return arena_strndup(arena, field, strcspn(field, "\n"));
    }
    return NULL;
}

static void add_if_known(const struct fact_sink *sink, const char *name, const char *value)
{
    if (value && *value)
        sink->add(sink, name, value);
}

void os_machine_facts(const struct fact_sink *sink)
{
    struct arena arena = {0};

    add_if_known(sink, "cpu", cpu_model(&arena));
    for (size_t i = 0; i < COUNT_OF(machine_files); i++)
        add_if_known(sink, machine_files[i].name,
                     procfs_chosen(procfs_read(&arena, machine_files[i].path)));
    arena_free(&arena);
}

void os_disk_facts(dev_t device, const struct fact_sink *sink)
{
    struct arena arena = {0};
    const char *disk = procfs_disk_directory(&arena, device);

    for (size_t i = 0; disk && i < COUNT_OF(disk_files); i++) {
        const char *path = arena_printf(&arena, "%s/%s", disk, disk_files[i].path);

        add_if_known(sink, disk_files[i].name, procfs_chosen(procfs_read(&arena, path)));
    }
    arena_free(&arena);
}
