#include "agent/os/os.h"

#include <blkid/blkid.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <mntent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "agent/os/linux/procfs.h"
#include "proto/files.h"

const int os_search_only = O_PATH;

bool os_is_disk(const struct stat *about)
{
    return S_ISBLK(about->st_mode);
}

int os_disk_size(int fd, uint64_t *size)
{
    return ioctl(fd, BLKGETSIZE64, size);
}

void os_disk_contents(int fd, struct text *out)
{
    blkid_probe probe = blkid_new_probe();
    const char *value;
    int found = -1;

    if (probe && !blkid_probe_set_device(probe, fd, 0, 0) &&
        !blkid_probe_enable_partitions(probe, 1))
        found = blkid_do_fullprobe(probe);
    if (found < 0)
        text_printf(out, "contents that could not be probed");
    else if (!blkid_probe_lookup_value(probe, "TYPE", &value, NULL))
        text_printf(out, "%s", value);
    else if (!blkid_probe_lookup_value(probe, "PTTYPE", &value, NULL))
        text_printf(out, "a %s partition table", value);
    else
        text_printf(out, "no known filesystem or partition table");
    if (!found && !blkid_probe_lookup_value(probe, "LABEL", &value, NULL))
        text_printf(out, " labelled '%s'", value);
    blkid_free_probe(probe);
}

static uint64_t sector_size(dev_t device)
{
    struct arena arena = {0};
    const char *disk = procfs_disk_directory(&arena, device), *text = NULL;
    uint64_t size;

    if (disk)
        text = procfs_read(&arena, arena_printf(&arena, "%s/queue/logical_block_size", disk));
    size = text ? strtoull(text, NULL, 10) : 1;
    arena_free(&arena);
    return MAX(size, 1);
}

static int file_alignment(int fd, uint64_t *alignment)
{
    int flags = fcntl(fd, F_GETFL);

    if (flags < 0 || fcntl(fd, F_SETFL, flags | O_DIRECT))
        return -1;
#ifdef STATX_DIOALIGN
    struct statx about;

    if (!statx(fd, "", AT_EMPTY_PATH, STATX_DIOALIGN, &about) && about.stx_mask & STATX_DIOALIGN) {
        /* Zero means that the filesystem takes O_DIRECT and then uses its cache anyway. */
        *alignment = about.stx_dio_offset_align;
        errno = EINVAL;
        return *alignment ? 0 : -1;
    }
#else
    (void)alignment;
#endif
    return 0;
}

int os_direct_alignment(int fd, uint64_t *alignment)
{
    struct stat about;
    int probe, status, code;

    if (fstat(fd, &about))
        return -1;
    *alignment = sector_size(os_is_disk(&about) ? about.st_rdev : about.st_dev);
    if (os_is_disk(&about))
        return 0;
    if (!S_ISDIR(about.st_mode))
        return file_alignment(fd, alignment);
    /* A directory cannot be asked, but a file with no name in it can. */
    probe = openat(fd, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (probe < 0)
        return 0;
    status = file_alignment(probe, alignment);
    code = errno;
    close(probe);
    errno = code;
    return status;
}

int os_preallocate(int fd, uint64_t size, bool keep_size)
{
    return fallocate(fd, keep_size ? FALLOC_FL_KEEP_SIZE : 0, 0, (off_t)size);
}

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
