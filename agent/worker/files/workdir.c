#include "agent/worker/files/workdir.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "agent/worker/files/scratch.h"
#include "common/clock.h"

#define LOCK_PATIENCE (15 * SECOND)
#define MOST_DEPTH 16
#define AS_DIRECTORY (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)

struct removal {
    int top;
    unsigned lifted; /* directories that lay too deep, and were moved to the top */
    struct board *board;
};

static int remove_entry(struct removal *removal, int parent, const char *name, unsigned depth);

/* A program may have taken away its own permission to look inside. */
static int open_to_empty(int parent, const char *name)
{
    int fd = openat(parent, name, AS_DIRECTORY);

    if (fd < 0 && errno == EACCES && !fchmodat(parent, name, 0700, AT_SYMLINK_NOFOLLOW))
        fd = openat(parent, name, AS_DIRECTORY);
    if (fd >= 0)
        (void)fchmod(fd, 0700); /* if it matters, the removal fails */
    return fd;
}

/* Closes the descriptor. */
static int empty(struct removal *removal, int fd, unsigned depth) // NOLINT(misc-no-recursion)
{
    DIR *directory = fd < 0 ? NULL : fdopendir(fd);
    const struct dirent *entry;
    int code = 0;

    if (!directory)
        return -1;
    while (!code && (entry = readdir(directory)))
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 &&
            remove_entry(removal, fd, entry->d_name, depth))
            code = errno;
    closedir(directory);
    errno = code;
    return code ? -1 : 0;
}

/*
 * It enters a directory only once rmdir has called it full. Of a mount point rmdir says EBUSY, even
 * where a bind mount has the same device number, so what is mounted there is never touched.
 */
// NOLINTNEXTLINE(misc-no-recursion)
static int remove_entry(struct removal *removal, int parent, const char *name, unsigned depth)
{
    char lifted[32];

    if (removal->board)
        board_step(removal->board);
    if (!unlinkat(parent, name, 0) || errno == ENOENT || !unlinkat(parent, name, AT_REMOVEDIR))
        return 0;
    if (errno != ENOTEMPTY && errno != EEXIST)
        return -1;
    if (depth < MOST_DEPTH)
        return empty(removal, open_to_empty(parent, name), depth + 1)
                   ? -1
                   : unlinkat(parent, name, AT_REMOVEDIR);
    close(open_to_empty(parent, name)); /* moving a directory writes to it */
    snprintf(lifted, sizeof lifted, "iolab-lifted-%u", removal->lifted++);
    return renameat(parent, name, removal->top, lifted);
}

/* A filesystem that cannot lock a directory, as NFS may not, goes without. */
static int await_lock(int fd)
{
    uint64_t deadline = monotonic_ns() + LOCK_PATIENCE;

    while (flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) {
        if (monotonic_ns() > deadline)
            return -1;
        sleep_until(monotonic_ns() + MILLISECOND);
    }
    return 0;
}

int workdir_remove(int scratch_fd, const char *name, struct board *board)
{
    struct removal removal = {open_to_empty(scratch_fd, name), 0, board};
    unsigned lifted = 0;
    int status, code;

    if (removal.top < 0)
        return errno == ENOENT || !unlinkat(scratch_fd, name, 0) ? 0 : -1;
    status = await_lock(removal.top);
    while (!status && (status = remove_entry(&removal, scratch_fd, name, 0)) &&
           removal.lifted > lifted) {
        lifted = removal.lifted;
        status = 0;
    }
    code = errno;
    close(removal.top);
    errno = code;
    return status;
}

static int cannot_remove(struct place place, struct error *err)
{
    const char *where = place.folder->path;

    if (errno == EWOULDBLOCK)
        return fail(err,
                    "a process of an earlier trial in %s cannot be killed; see that machine's "
                    "kernel log",
                    where);
    if (errno == EBUSY)
        return fail(err,
                    "a program left something mounted in iolab's directory in %s; unmount it, and "
                    "have the program do so",
                    where);
    return fail_code(err, errno, "cannot remove what a program left in iolab's directory in %s",
                     where);
}

int workdir_locate(struct policy *policy, const Iolab__Job *job, unsigned clone, size_t number,
                   struct place *place, struct error *err)
{
    if (policy_locate(policy, job, clone, 0, place, err))
        return -1;
    if (!place->folder)
        return refuse(err, "target %s is a device, and this job needs a directory; name one",
                      place->target->name);
    place->name = arena_printf(policy->arena, "%zu" WORKDIR_SUFFIX, number);
    return 0;
}

int workdir_create(const struct policy *policy, struct place place, struct error *err)
{
    struct folder *folder = place.folder;
    struct label label;
    int fd = -1;

    if (scratch_open(policy, folder, true, err))
        return -1;
    if (scratch_read_label(folder, place.name, &label) &&
        scratch_remove(folder->scratch_fd, place.name))
        return cannot_remove(place, err);
    if (!faccessat(folder->scratch_fd, place.name, F_OK, 0))
        return refuse(err, "%s is in iolab's directory in %s but is not iolab's; move it away",
                      place.name, folder->path);
    if (scratch_write_label(folder, place.name, &(struct label){0}) ||
        mkdirat(folder->scratch_fd, place.name, 0700) ||
        (fd = openat(folder->scratch_fd, place.name, AS_DIRECTORY)) < 0 || await_lock(fd))
        return fail_code(err, errno, "cannot make a directory for the job in %s", folder->path);
    return fd;
}

int workdir_settle(struct place place, struct board *board, struct error *err)
{
    int scratch_fd = place.folder->scratch_fd;

    if (workdir_remove(scratch_fd, place.name, board) || scratch_remove(scratch_fd, place.name))
        return cannot_remove(place, err);
    if (fsync(scratch_fd) && errno != EINVAL)
        return fail_code(err, errno, "cannot sync iolab's directory in %s", place.folder->path);
    return 0;
}
