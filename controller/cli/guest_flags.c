#include "controller/cli/guest_flags.h"

#include <string.h>

#include "common/numbers.h"
#include "common/units.h"

#define USUAL_MEMORY (1024 * MIB)
#define LEAST_MEMORY (64 * MIB)
#define MOST_CPUS 255
#define USUAL_DISK (16384 * MIB)
#define MOST_DISK_NAME_BYTES 20 /* it is the disk's serial number */
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

static int read_amount(const char *text, uint64_t *amount, struct error *err)
{
    if (read_size(&(struct number_reader){0}, text, amount, err))
        return -1;
    return *amount ? 0 : fail(err, "give more than 0");
}

static int read_mebibytes(const char *text, uint64_t least, uint64_t *size, struct error *err)
{
    if (read_amount(text, size, err))
        return -1;
    return *size < least || *size % MIB
               ? fail(err, "give whole mebibytes, and at least %s", spell_size(least).text)
               : 0;
}

static int read_limits(char *limits, struct guest_disk *disk, struct error *err)
{
    for (char *value; (value = strsep(&limits, ","));) {
        const char *name = strsep(&value, "=");

        if (!value || !words_contain("rate iops", name))
            return fail(err, "write it as [NAME=]SIZE[,rate=BYTES][,iops=N]");
        if (read_amount(value, strcasecmp(name, "rate") ? &disk->iops : &disk->rate, err))
            return -1;
    }
    return 0;
}

/* [NAME=]SIZE[,rate=BYTES][,iops=N] */
static int read_disk(char *text, struct guest_setup *setup, struct error *err)
{
    char *size = strsep(&text, ",");
    const char *name = strchr(size, '=') ? strsep(&size, "=") : GUEST_MAIN_DISK;
    struct guest_disk *disk = setup->disks;

    if (!*name || name[strspn(name, NAME_LETTERS)] || strlen(name) > MOST_DISK_NAME_BYTES ||
        words_contain("rate iops", name))
        return fail(err,
                    "write it as [NAME=]SIZE[,rate=BYTES][,iops=N], with a name of up to %d "
                    "letters and digits",
                    MOST_DISK_NAME_BYTES);
    while (disk < setup->disks + setup->disk_count && strcmp(disk->name, name) != 0)
        disk++;
    if (disk == setup->disks + MAX_GUEST_DISKS)
        return fail(err, "a guest has at most %d disks", MAX_GUEST_DISKS);
    if (disk->size)
        return fail(err, "the disk `%s` is given twice; give each bare disk a name", name);
    setup->disk_count += !disk->name;
    disk->name = name;
    return read_mebibytes(size, MIB, &disk->size, err) || read_limits(text, disk, err) ? -1 : 0;
}

static const char *from_here(struct invocation *call, const struct guest_setup *setup,
                             const char *path)
{
    return *path == '/' ? path : arena_printf(&call->arena, "%s/%s", setup->here, path);
}

int guest_flags_read(struct invocation *call, struct guest_setup *setup, struct error *err)
{
    const char *memory = invocation_value(call, "memory"),
               *kernels = invocation_value(call, "kernel-dir");
    struct words disks = invocation_values(call, "disk"), places = invocation_values(call, "dir");

    setup->arch = invocation_value(call, "arch");
    setup->accel = invocation_value(call, "accel");
    setup->kernels = kernels ? from_here(call, setup, kernels) : setup->here;
    setup->memory = USUAL_MEMORY;
    setup->cpus = setup->disk_count = 1;
    setup->disks[0] = (struct guest_disk){.name = GUEST_MAIN_DISK};
    setup->modules = invocation_values(call, "module");
    setup->carried = invocation_values(call, "carry");
    FOR_EACH (path, setup->carried)
        *path = from_here(call, setup, *path);
    setup->directory = places.count ? from_here(call, setup, places.list[0]) : "/var/tmp";
    if (places.count > 1)
        return fail(err, "a guest's disks are all in one directory; give --dir once");
    if (setup->accel && !text_equal(setup->accel, "kvm") && !text_equal(setup->accel, "tcg"))
        return fail(err, "--accel %s: choose kvm, or tcg for software emulation", setup->accel);
    if (memory && read_mebibytes(memory, LEAST_MEMORY, &setup->memory, err))
        return fail_at(err, "--memory %s", memory);
    FOR_EACH (disk, disks)
        if (read_disk(arena_strdup(&call->arena, *disk), setup, err))
            return fail_at(err, "--disk %s", *disk);
    setup->disks[0].size = setup->disks[0].size ? setup->disks[0].size : USUAL_DISK;
    return invocation_number(call, "cpus", 1, MOST_CPUS, &setup->cpus, err);
}

int guest_flags_read_patience(struct invocation *call, uint64_t *patience, struct error *err)
{
    const char *text = invocation_value(call, "boot-timeout");

    *patience = 0;
    if (text && read_time(&(struct number_reader){0}, text, SECOND, patience, err))
        return fail_at(err, "%s", "--boot-timeout");
    return text && !*patience ? fail(err, "--boot-timeout %s: give some time", text) : 0;
}
