#include "controller/fleet/guest/unnamed.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/files.h"

static int give_up(int fd)
{
    if (fd >= 0)
        close(fd);
    return -1;
}

int unnamed_in_memory(const void *data, size_t size, struct error *err)
{
    int fd = memfd_create("iolab-guest", MFD_CLOEXEC);

    if (fd >= 0 && !file_write_all(fd, data, size))
        return fd;
    error_set_code(err, errno, "cannot make a file in memory");
    return give_up(fd);
}

int unnamed_on_disk(const char *directory, uint64_t size, struct error *err)
{
    int fd = open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);

    if (fd >= 0 && !ftruncate(fd, (off_t)size))
        return fd;
    error_set_code(err, errno, "cannot make a guest's files in %s, which --dir chooses", directory);
    return give_up(fd);
}
