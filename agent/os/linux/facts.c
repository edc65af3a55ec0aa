#include "agent/os/os.h"

#include <glob.h>
#include <inttypes.h>
#include <string.h>
#include <sys/utsname.h>
#include <xxhash.h>

#include "agent/os/linux/procfs.h"
#include "common/files.h"
#include "guest/layout.h"

#define MAX_CONFIG_BYTES (4u << 20)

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
    {"nomerges", "queue/nomerges"},
    {"rq_affinity", "queue/rq_affinity"},
    {"wbt_lat_usec", "queue/wbt_lat_usec"},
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

/* The kernel's own copy if it keeps one, and otherwise the one that was installed with it. */
static const char *config_hash(struct arena *arena)
{
    struct text config = {0};
    struct utsname system;
    const char *hash = NULL;

    if (!file_read("/proc/config.gz", MAX_CONFIG_BYTES, &config) ||
        (!uname(&system) && !file_read(arena_printf(arena, "/boot/config-%s", system.release),
                                       MAX_CONFIG_BYTES, &config)))
        hash =
            arena_printf(arena, "%016" PRIx64, (uint64_t)XXH3_64bits(config.data, config.length));
    text_free(&config);
    return hash;
}

/* "spectre_v1: Mitigation: ... | ...", of the flaws that this processor has. */
static const char *mitigations(struct arena *arena)
{
    struct text list = {0};
    glob_t flaws = {0};

    if (glob("/sys/devices/system/cpu/vulnerabilities/*", 0, NULL, &flaws))
        return NULL;
    for (size_t i = 0; i < flaws.gl_pathc; i++) {
        const char *state = procfs_read(arena, flaws.gl_pathv[i]);

        if (state && strcmp(state, "Not affected") != 0)
            text_join(&list, " | ",
                      arena_printf(arena, "%s: %s", strrchr(flaws.gl_pathv[i], '/') + 1, state));
    }
    globfree(&flaws);
    return list.length ? text_finish(&list, arena) : "none needed";
}

/* Each that some CPU has, once. */
static const char *governors(struct arena *arena)
{
    struct text list = {0};
    glob_t policies = {0};

    if (glob("/sys/devices/system/cpu/cpufreq/policy*/scaling_governor", 0, NULL, &policies))
        return NULL;
    for (size_t i = 0; i < policies.gl_pathc; i++) {
        const char *governor = procfs_read(arena, policies.gl_pathv[i]);

        if (governor && !words_contain(text_string(&list), governor))
            text_join(&list, " ", governor);
    }
    globfree(&policies);
    return text_finish(&list, arena);
}

void os_boot_facts(const struct fact_sink *sink)
{
    struct arena arena = {0};

    add_if_known(sink, "cpu", cpu_model(&arena));
    add_if_known(sink, "kernel_cmdline", procfs_read(&arena, "/proc/cmdline"));
    add_if_known(sink, "kernel_config", config_hash(&arena));
    add_if_known(sink, "accel", procfs_read(&arena, GUEST_ACCEL));
    add_if_known(sink, "mitigations", mitigations(&arena));
    arena_free(&arena);
}

/* For the first second of a boot, the clock source tsc goes by another name. */
static const char *settled(const char *value)
{
    return text_equal(value, "tsc-early") ? "tsc" : value;
}

void os_setting_facts(const struct fact_sink *sink)
{
    struct arena arena = {0};

    add_if_known(sink, "governor", governors(&arena));
    for (size_t i = 0; i < COUNT_OF(machine_files); i++)
        add_if_known(sink, machine_files[i].name,
                     settled(procfs_chosen(procfs_read(&arena, machine_files[i].path))));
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
