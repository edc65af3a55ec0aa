#include "agent/os/freebsd/sysctl.h"
#include "agent/os/os.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include <sys/disk.h>
#include <sys/ioctl.h>
#include <sys/mount.h>

const int os_search_only = O_SEARCH;

/* FreeBSD has no block devices. Any other character device fails when its size is asked for. */
bool os_is_disk(const struct stat *about)
{
    return S_ISCHR(about->st_mode);
}

int os_disk_size(int fd, uint64_t *size)
{
    off_t bytes;

    if (ioctl(fd, DIOCGMEDIASIZE, &bytes))
        return -1;
    *size = (uint64_t)bytes;
    return 0;
}

void os_disk_contents(int fd, struct text *out)
{
    (void)fd;
    text_printf(out, "contents that `fstyp` and `gpart show` can name");
}

/* On a file O_DIRECT is only a wish, and any alignment will do. */
int os_direct_alignment(int fd, uint64_t *alignment)
{
    struct stat about;
    u_int sector = 1;

    if (fstat(fd, &about) || (os_is_disk(&about) && ioctl(fd, DIOCGSECTORSIZE, &sector)))
        return -1;
    *alignment = sector;
    return 0;
}

/* There is only posix_fallocate, which ZFS refuses, and which on UFS writes the whole file. */
int os_preallocate(int fd, uint64_t size, bool keep_size)
{
    (void)fd, (void)size, (void)keep_size;
    errno = EOPNOTSUPP;
    return -1;
}

int os_trim(int fd, bool is_disk, uint64_t offset, uint64_t length)
{
    errno = EOPNOTSUPP;
    return is_disk ? ioctl(fd, DIOCGDELETE, ((off_t[]){(off_t)offset, (off_t)length})) : -1;
}

int os_sync_range(int fd, const Iolab__RangeSync *how, uint64_t offset, uint64_t length)
{
    (void)fd, (void)how, (void)offset, (void)length;
    errno = EOPNOTSUPP;
    return -1;
}

int os_sync_filesystem(int fd)
{
    (void)fd;
    sync();
    return 0;
}

uint64_t os_posix_aio_limit(void)
{
    uint64_t limit;

    return sysctl_number("vfs.aio.max_aio_queue_per_proc", &limit) ? limit : UINT64_MAX;
}

static char *options_of(uint64_t flags, struct arena *arena)
{
    static const struct {
        uint64_t flag;
        const char *name;
    } known[] = {
        {MNT_SYNCHRONOUS, "sync"},      {MNT_ASYNC, "async"},           {MNT_NOATIME, "noatime"},
        {MNT_SOFTDEP, "soft-updates"},  {MNT_SUJ, "journaled"},         {MNT_GJOURNAL, "gjournal"},
        {MNT_NOCLUSTERR, "noclusterr"}, {MNT_NOCLUSTERW, "noclusterw"},
    };
    struct text options = {0};

    text_printf(&options, flags & MNT_RDONLY ? "ro" : "rw");
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (flags & known[i].flag)
            text_join(&options, ",", known[i].name);
    return text_finish(&options, arena);
}

struct os_mount os_find_mount(const char *path, struct arena *arena)
{
    char *unknown = arena_strdup(arena, "unknown");
    struct os_mount mount = {arena_strdup(arena, path), unknown, unknown, unknown, 0};
    struct statfs filesystem;
    struct stat about;

    if (!stat(path, &about))
        mount.device = about.st_dev;
    if (statfs(path, &filesystem))
        return mount;
    mount.point = arena_strdup(arena, filesystem.f_mntonname);
    mount.type = arena_strdup(arena, filesystem.f_fstypename);
    mount.source = arena_strdup(arena, filesystem.f_mntfromname);
    mount.options = options_of(filesystem.f_flags, arena);
    if (text_starts_with(mount.source, "/dev/") && !stat(mount.source, &about) &&
        os_is_disk(&about))
        mount.device = about.st_rdev;
    return mount;
}

/* A partition's name extends its disk's: ada0p2, da1s1a. A label, such as gpt/x, is kept. */
char *os_disk_name(dev_t device, struct arena *arena)
{
    char name[SPECNAMELEN + 1];
    size_t length;

    if (!devname_r(device, S_IFCHR, name, sizeof name) || name[0] == '#' || name[0] == '?')
        return NULL;
    length = strcspn(name, "0123456789");
    length += strspn(name + length, "0123456789");
    return arena_strndup(arena, name, strchr(name, '/') ? sizeof name : length);
}

uint64_t os_disk_generation(dev_t device)
{
    (void)device;
    return 0;
}

/* A device's counters need libdevstat. */
void os_add_disks(struct os_disks *disks, struct os_mount mount, struct arena *arena)
{
    (void)mount, (void)arena;
    disks->incomplete = true;
}

/* Here that advice only makes pages the first to be reclaimed. */
bool os_can_drop_cache(struct os_mount mount)
{
    (void)mount;
    return false;
}
