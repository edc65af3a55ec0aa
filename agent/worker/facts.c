#include "agent/worker/facts.h"

#include <inttypes.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "proto/bounds.h"
#include "proto/wire.h"

struct list {
    struct facts *facts;
    struct arena *arena;
    char *target;
};

static void add(const struct fact_sink *sink, const char *name, const char *value)
{
    const struct list *list = sink->context;
    Iolab__Fact *fact = wire_new(list->arena, &iolab__fact__descriptor);

    *ARENA_PUSH(list->arena, list->facts->list, list->facts->count) = fact;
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

void facts_of_boot(struct facts *facts, struct arena *arena)
{
    struct fact_sink sink = {add, &(struct list){facts, arena, NULL}};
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
    add_number(&sink, "page_size", page_size);
    add_number(&sink, "memory", (uint64_t)sysconf(_SC_PHYS_PAGES) * page_size);
    add_number(&sink, "lock_limit", os_lock_limit());
    os_boot_facts(&sink);
}

void facts_of_settings(struct facts *facts, struct arena *arena)
{
    struct fact_sink sink = {add, &(struct list){facts, arena, NULL}};

    add_number(&sink, "cpus", (uint64_t)sysconf(_SC_NPROCESSORS_ONLN));
    os_setting_facts(&sink);
}

struct os_mount facts_mount(const Worker__Target *target, struct arena *arena)
{
    struct stat about;

    if (!target->device)
        return os_find_mount(target->path, arena);
    return (struct os_mount){.type = arena_strdup(arena, "none"),
                             .device = stat(target->path, &about) ? 0 : about.st_rdev};
}

void facts_of_target(struct facts *facts, const Worker__Target *target, struct arena *arena)
{
    struct fact_sink sink = {add, &(struct list){facts, arena, target->name}};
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

const Iolab__Fact *facts_find(struct facts facts, const Iolab__Fact *like)
{
    for (size_t i = 0; i < facts.count; i++)
        if (text_equal(facts.list[i]->target, like->target) &&
            !strcmp(facts.list[i]->name, like->name))
            return facts.list[i];
    return NULL;
}

static bool covers_target(struct facts facts, const Iolab__Fact *like)
{
    for (size_t i = 0; i < facts.count; i++)
        if (text_equal(facts.list[i]->target, like->target))
            return true;
    return false;
}

struct facts facts_changed(struct facts before, struct facts now, struct arena *arena)
{
    struct facts changed = {0};

    for (size_t i = 0; i < now.count; i++) {
        const Iolab__Fact *old = facts_find(before, now.list[i]);

        if (!old || strcmp(old->value, now.list[i]->value) != 0)
            *ARENA_PUSH(arena, changed.list, changed.count) = now.list[i];
    }
    for (size_t i = 0; i < before.count; i++) {
        if (covers_target(now, before.list[i]) && !facts_find(now, before.list[i])) {
            Iolab__Fact *gone = arena_copy(arena, before.list[i], sizeof *gone);

            gone->value = NULL;
            *ARENA_PUSH(arena, changed.list, changed.count) = gone;
        }
    }
    return changed;
}
