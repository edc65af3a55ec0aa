#include "agent/os/os.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/types.h>
#include <unistd.h>

#include <sys/disk.h>
#include <sys/ioctl.h>
#include <sys/sysctl.h>

#include "agent/os/freebsd/sysctl.h"

struct sysctl_fact {
    const char *name, *sysctl;
    bool is_text;
};

/* The frequency is only as it was at first: it changes with the load. */
static const struct sysctl_fact boot_facts[] = {
    {"cpu", "hw.model", true},
    {"cpu_mhz", "dev.cpu.0.freq", false},
    {"kernel_config", "kern.ident", true},
};

static const struct sysctl_fact setting_facts[] = {
    {"clocksource", "kern.timecounter.hardware", true},
    {"timer_slack_percent", "kern.timecounter.alloweddeviation", false},
    {"superpages", "vm.pmap.pg_ps_enabled", false},
    {"superpages", "vm.pmap.superpages_enabled", false},
    {"syncer_file_delay", "kern.filedelay", false},
    {"hidirtybuffers", "vfs.hidirtybuffers", false},
    {"hirunningspace", "vfs.hirunningspace", false},
    {"read_max", "vfs.read_max", false},
    {"maxphys", "kern.maxphys", false},
    {"aio_queue_per_process", "vfs.aio.max_aio_queue_per_proc", false},
};

/* kern.boot_id came with FreeBSD 13.1. The time of the boot moves if the clock is set. */
char *os_boot_id(struct arena *arena)
{
    struct timeval booted;
    uint64_t id[2];
    size_t id_size = sizeof id, time_size = sizeof booted;

    if (!sysctlbyname("kern.boot_id", id, &id_size, NULL, 0))
        return arena_printf(arena, "%016" PRIx64 "%016" PRIx64, id[0], id[1]);
    if (!sysctlbyname("kern.boottime", &booted, &time_size, NULL, 0))
        return arena_printf(arena, "%lld.%06ld", (long long)booted.tv_sec, (long)booted.tv_usec);
    return arena_strdup(arena, "unknown");
}

static void add_facts(const struct fact_sink *sink, const struct sysctl_fact *facts, size_t count)
{
    struct arena arena = {0};

    for (size_t i = 0; i < count; i++) {
        const char *value = NULL;
        uint64_t number;

        if (facts[i].is_text)
            value = sysctl_text(facts[i].sysctl, &arena);
        else if (sysctl_number(facts[i].sysctl, &number))
            value = arena_printf(&arena, "%" PRIu64, number);
        if (value)
            sink->add(sink, facts[i].name, value);
    }
    arena_free(&arena);
}

void os_boot_facts(const struct fact_sink *sink)
{
    add_facts(sink, boot_facts, COUNT_OF(boot_facts));
}

void os_setting_facts(const struct fact_sink *sink)
{
    add_facts(sink, setting_facts, COUNT_OF(setting_facts));
}

/* Only root, and the group operator, may open a disk. */
void os_disk_facts(dev_t device, const struct fact_sink *sink)
{
    struct diocgattr_arg model = {.name = "GEOM::descr", .len = sizeof model.value.str};
    struct arena arena = {0};
    const char *disk = os_disk_name(device, &arena);
    int fd = disk ? open(arena_printf(&arena, "/dev/%s", disk), O_RDONLY | O_CLOEXEC) : -1;
    off_t stripe;
    u_int sector;

    if (fd >= 0) {
        if (!ioctl(fd, DIOCGSECTORSIZE, &sector))
            sink->add(sink, "logical_block_size", arena_printf(&arena, "%u", sector));
        if (!ioctl(fd, DIOCGSTRIPESIZE, &stripe) && stripe)
            sink->add(sink, "physical_block_size", arena_printf(&arena, "%lld", (long long)stripe));
        if (!ioctl(fd, DIOCGATTR, &model))
            sink->add(sink, "device_model",
                      arena_strndup(&arena, model.value.str, sizeof model.value.str));
        close(fd);
    }
    arena_free(&arena);
}
