#include "proto/files.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int file_read_fd(int fd, size_t limit, struct text *out)
{
    char chunk[16384];
    ssize_t got;

    text_append(out, "", 0);
    while ((got = read(fd, chunk, sizeof chunk)) != 0) {
        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0)
            return -1;
        if (out->length + (size_t)got > limit) {
            errno = EFBIG;
            return -1;
        }
        text_append(out, chunk, (size_t)got);
    }
    return 0;
}

int file_read(const char *path, size_t limit, struct text *out)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC), status, code;

    if (fd < 0)
        return -1;
    status = file_read_fd(fd, limit, out);
    code = errno;
    close(fd);
    errno = code;
    return status;
}

int file_write_all(int fd, const void *data, size_t size)
{
    const char *next = data;

    while (size) {
        ssize_t wrote = write(fd, next, size);

        if (wrote < 0 && errno == EINTR)
            continue;
        if (wrote < 0)
            return -1;
        next += wrote;
        size -= (size_t)wrote;
    }
    return 0;
}

static int sync_parent(const char *path, struct error *err)
{
    char *copy = xstrdup(path);
    int fd = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC), status = 0;

    /* Some network filesystems cannot sync a directory, and need not. */
    if (fd < 0 || (fsync(fd) && errno != EINVAL))
        status = fail_code(err, errno, "cannot sync the directory of %s", path);
    if (fd >= 0)
        close(fd);
    free(copy);
    return status;
}

static int publish(const char *path, const void *data, size_t size, bool replace, struct error *err)
{
    char *draft = xprintf("%s" FILE_DRAFT_MARK "XXXXXX", path);
    int fd = mkostemp(draft, O_CLOEXEC), status;

    if (fd < 0 || file_write_all(fd, data, size) || fsync(fd) ||
        (replace ? rename(draft, path) : link(draft, path) && errno != EEXIST))
        status = fail_code(err, errno, "cannot write %s", path);
    else
        status = sync_parent(path, err);
    if (fd >= 0) {
        close(fd);
        if (status || !replace)
            unlink(draft);
    }
    free(draft);
    return status;
}

int file_replace(const char *path, const void *data, size_t size, struct error *err)
{
    return publish(path, data, size, true, err);
}

int file_create_once(const char *path, const void *data, size_t size, struct error *err)
{
    return publish(path, data, size, false, err);
}

int file_make_directories(const char *path, struct error *err)
{
    char *copy = xprintf("%s/", path);
    int status = 0;

    for (char *slash = strchr(copy + 1, '/'); slash && !status; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (access(copy, F_OK) && mkdir(copy, 0700) && errno != EEXIST)
            status = fail_code(err, errno, "cannot make the directory %s", copy);
        *slash = '/';
    }
    free(copy);
    return status;
}

char *file_absolute(const char *path)
{
    char here[PATH_MAX];

    if (path[0] == '/' || !getcwd(here, sizeof here))
        return xstrdup(path);
    if (!strcmp(path, "."))
        return xstrdup(here);
    return xprintf("%s/%s", strcmp(here, "/") ? here : "", path);
}

const char *file_beneath(const char *root, const char *path)
{
    size_t length = strcmp(root, "/") ? strlen(root) : 0;

    return !strncmp(root, path, length) && (!path[length] || path[length] == '/') ? path + length
                                                                                  : NULL;
}

char *file_xdg_path(const char *variable, const char *fallback, const char *name)
{
    const char *base = getenv(variable), *home = getenv("HOME");

    if (base && base[0] == '/')
        return xprintf("%s/%s", base, name);
    return home && *home ? xprintf("%s/%s/%s", home, fallback, name) : NULL;
}
