#include "agent/worker/facts.h"

#include <inttypes.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "proto/bounds.h"
#include "proto/wire.h"

struct list {
    Iolab__Opened *opened;
    struct arena *arena;
    char *target;
};

static void add(const struct fact_sink *sink, const char *name, const char *value)
{
    const struct list *list = sink->context;
    Iolab__Fact *fact = WIRE_ADD(list->arena, list->opened, facts, &iolab__fact__descriptor);

    fact->target = list->target;
    fact->name = arena_strdup(list->arena, name);
    fact->value = arena_strdup(list->arena, value);
}

static void add_number(const struct fact_sink *sink, const char *name, uint64_t value)
{
    const struct list *list = sink->context;

    add(sink, name,
        value == UINT64_MAX ? "unlimited" : arena_printf(list->arena, "%" PRIu64, value));
}

void facts_of_machine(Iolab__Opened *opened, struct arena *arena)
{
    struct fact_sink sink = {add, &(struct list){opened, arena, NULL}};
    uint64_t page_size = (uint64_t)sysconf(_SC_PAGESIZE);
    struct utsname system;

    if (!uname(&system)) {
        add(&sink, "arch", system.machine);
        add(&sink, "os", system.sysname);
        add(&sink, "kernel", system.release);
        add(&sink, "kernel_build", system.version);
        add(&sink, "hostname", system.nodename);
    }
    add(&sink, "agent_version", IOLAB_VERSION);
    add_number(&sink, "agent_bits", sizeof(void *) * 8);
    add_number(&sink, "cpus", (uint64_t)sysconf(_SC_NPROCESSORS_ONLN));
    add_number(&sink, "page_size", page_size);
    add_number(&sink, "memory", (uint64_t)sysconf(_SC_PHYS_PAGES) * page_size);
    add_number(&sink, "lock_limit", os_lock_limit());
    os_machine_facts(&sink);
}

struct os_mount facts_mount(const Worker__Target *target, struct arena *arena)
{
    struct stat about;

    if (!target->device)
        return os_find_mount(target->path, arena);
    return (struct os_mount){.type = arena_strdup(arena, "none"),
                             .device = stat(target->path, &about) ? 0 : about.st_rdev};
}

void facts_of_target(Iolab__Opened *opened, const Worker__Target *target, struct arena *arena)
{
    struct fact_sink sink = {add, &(struct list){opened, arena, target->name}};
    struct os_mount mount = facts_mount(target, arena);
    const char *disk = os_disk_name(mount.device, arena);

    add(&sink, "path", target->path);
    add(&sink, "filesystem", mount.type);
    if (!target->device) {
        add(&sink, "mount_point", mount.point);
        add(&sink, "mount_options", mount.options);
    }
    if (disk)
        add(&sink, "device", disk);
    os_disk_facts(mount.device, &sink);
}
