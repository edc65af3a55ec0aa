#include "agent/os/os.h"

#include <blkid/blkid.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "agent/os/linux/procfs.h"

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
    struct statfs filesystem;
    struct stat about;
    int probe, status, code;

    if (fstat(fd, &about) || fstatfs(fd, &filesystem))
        return -1;
    *alignment = MAX(procfs_disk_number(os_is_disk(&about) ? about.st_rdev : about.st_dev,
                                        "queue/logical_block_size", 1),
                     1);
    if (os_is_disk(&about))
        return 0;
    /* It takes anything less than its own sector, and serves that from the cache. */
    if ((uint32_t)filesystem.f_type == BTRFS_SUPER_MAGIC)
        *alignment = (uint64_t)filesystem.f_bsize;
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

int os_trim(int fd, bool is_disk, uint64_t offset, uint64_t length)
{
    if (is_disk)
        return ioctl(fd, BLKDISCARD, (uint64_t[]){offset, length});
    return fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)offset, (off_t)length);
}

int os_sync_range(int fd, const Iolab__RangeSync *how, uint64_t offset, uint64_t length)
{
    static const unsigned bits[] = {
        [IOLAB__RANGE_SYNC__FLAG__WAIT_BEFORE] = SYNC_FILE_RANGE_WAIT_BEFORE,
        [IOLAB__RANGE_SYNC__FLAG__WRITE] = SYNC_FILE_RANGE_WRITE,
        [IOLAB__RANGE_SYNC__FLAG__WAIT_AFTER] = SYNC_FILE_RANGE_WAIT_AFTER};
    unsigned flags = 0;

    for (size_t i = 0; i < how->n_flags; i++)
        flags |= bits[how->flags[i]];
    return sync_file_range(fd, (off_t)offset, (off_t)length, flags);
}

int os_sync_filesystem(int fd)
{
    return syncfs(fd);
}

uint64_t os_posix_aio_limit(void)
{
    return UINT64_MAX; /* the C library queues them itself */
}
