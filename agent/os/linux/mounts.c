/* From a path to its mount, and from that to the disks beneath it. */
#include "agent/os/os.h"

#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "agent/os/linux/procfs.h"
#include "common/files.h"

#define DEEPEST_OVERLAY 2 /* the kernel's own limit */

struct os_mount os_find_mount(const char *path, struct arena *arena)
{
    char *unknown = arena_strdup(arena, "unknown"), line[16384];
    struct os_mount mount = {arena_strdup(arena, path), unknown, unknown, unknown, 0};
    FILE *table = setmntent("/proc/self/mounts", "re");
    struct mntent entry;
    struct stat about;
    size_t longest = 0;

    while (table && getmntent_r(table, &entry, line, sizeof line)) {
        if (!file_beneath(entry.mnt_dir, path) || strlen(entry.mnt_dir) < longest)
            continue;
        longest = strlen(entry.mnt_dir);
        mount.point = arena_strdup(arena, entry.mnt_dir);
        mount.type = arena_strdup(arena, entry.mnt_type);
        mount.options = arena_strdup(arena, entry.mnt_opts);
        mount.source = arena_strdup(arena, entry.mnt_fsname);
    }
    if (table)
        endmntent(table);
    if (!stat(path, &about))
        mount.device = about.st_dev;
    /* btrfs gives its files a number that belongs to no disk. */
    if (!procfs_disk_directory(arena, mount.device) && text_starts_with(mount.source, "/dev/") &&
        !stat(mount.source, &about) && os_is_disk(&about))
        mount.device = about.st_rdev;
    return mount;
}

char *os_disk_name(dev_t device, struct arena *arena)
{
    char *directory = procfs_disk_directory(arena, device);

    return directory ? strrchr(directory, '/') + 1 : NULL;
}

uint64_t os_disk_generation(dev_t device)
{
    return procfs_disk_number(device, "diskseq", 0); /* since Linux 5.15 */
}

bool os_can_drop_cache(struct os_mount mount)
{
    return strcmp(mount.type, "zfs") != 0;
}

static void add_disk(struct os_disks *disks, dev_t device, struct arena *arena)
{
    disks->incomplete |= !procfs_disk_number(device, "queue/iostats", 0);
    for (size_t i = 0; i < disks->count; i++)
        if (disks->list[i] == device)
            return;
    *ARENA_PUSH(arena, disks->list, disks->count) = device;
}

static dev_t device_in(const char *path, struct arena *arena)
{
    char *text = procfs_read(arena, path), *rest = NULL;
    unsigned first = text ? (unsigned)strtoul(text, &rest, 10) : 0;

    return rest && *rest ? makedev(first, (unsigned)strtoul(rest + 1, NULL, 10)) : 0;
}

/* The mount table names one of its devices, and /sys/fs/btrfs/UUID/devices has them all. */
static void add_btrfs(struct os_disks *disks, dev_t one, struct arena *arena)
{
    const char *own = "none";
    glob_t all = {0};

    (void)glob("/sys/fs/btrfs/*/devices/*/dev", 0, NULL, &all); /* a failure leaves it empty */
    for (size_t i = 0; i < all.gl_pathc; i++)
        if (device_in(all.gl_pathv[i], arena) == one)
            own = dirname(dirname(arena_strdup(arena, all.gl_pathv[i])));
    disks->incomplete |= own[0] != '/';
    for (size_t i = 0; i < all.gl_pathc; i++)
        if (file_beneath(own, all.gl_pathv[i]))
            add_disk(disks, device_in(all.gl_pathv[i], arena), arena);
    globfree(&all);
}

static void add_disks(struct os_disks *disks, struct os_mount mount, unsigned depth,
                      struct arena *arena);

/* In a container, its layers are paths of the host's, which lead nowhere here. */
static void add_layers(struct os_disks *disks, const char *options, unsigned depth,
                       struct arena *arena)
{
    char *rest = arena_strdup(arena, options), real[PATH_MAX];

    for (char *value; (value = strsep(&rest, ","));) {
        if (!words_contain("upperdir lowerdir lowerdir+", strsep(&value, "=")))
            continue;
        for (const char *layer; (layer = strsep(&value, ":"));) {
            if (layer[0] == '/' && depth < DEEPEST_OVERLAY && realpath(layer, real))
                add_disks(disks, os_find_mount(real, arena), depth + 1, arena);
            else
                disks->incomplete = true;
        }
    }
}

static void add_disks(struct os_disks *disks, struct os_mount mount, unsigned depth,
                      struct arena *arena)
{
    if (!strcmp(mount.type, "overlay"))
        add_layers(disks, mount.options, depth, arena);
    else if (!strcmp(mount.type, "btrfs"))
        add_btrfs(disks, mount.device, arena);
    else
        add_disk(disks, mount.device, arena);
}

void os_add_disks(struct os_disks *disks, struct os_mount mount, struct arena *arena)
{
    add_disks(disks, mount, 0, arena);
}
