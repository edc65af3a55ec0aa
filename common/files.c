#include "common/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"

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

/* A file being written. It has no name until the end, unless the filesystem needs one. */
struct draft_file {
    int fd;
    char *name;
    bool is_named;
};

static int open_draft(struct draft_file *draft, const char *path, mode_t mode)
{
#ifdef O_TMPFILE
    char *copy = xstrdup(path);

    draft->fd = open(dirname(copy), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
    free(copy);
    if (draft->fd >= 0 && !access("/proc/self/fd", X_OK))
        return 0;
    if (draft->fd >= 0)
        close(draft->fd);
#else
    (void)path;
#endif
    draft->fd = open(draft->name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
    draft->is_named = draft->fd >= 0;
    return draft->is_named ? 0 : -1;
}

static int link_draft(const struct draft_file *draft, const char *path)
{
    char self[32];

    snprintf(self, sizeof self, "/proc/self/fd/%d", draft->fd);
    return draft->is_named ? link(draft->name, path)
                           : linkat(AT_FDCWD, self, AT_FDCWD, path, AT_SYMLINK_FOLLOW);
}

/* A link cannot replace a file, so for an instant the draft has a name to be renamed from. */
static int replace_with_draft(struct draft_file *draft, const char *path)
{
    if (!draft->is_named && link_draft(draft, draft->name))
        return -1;
    draft->is_named = rename(draft->name, path) != 0;
    return draft->is_named ? -1 : 0;
}

char *file_draft_name(const char *path)
{
    return xprintf("%s" FILE_DRAFT_MARK "%x-%" PRIx64, path, (unsigned)getpid(), monotonic_ns());
}

struct publication {
    const void *data;
    size_t size;
    mode_t mode;
    bool replaces, keeps_mode;
};

static int publish(const char *path, struct publication what, struct error *err)
{
    struct draft_file draft = {.name = file_draft_name(path)};
    sigset_t all, before;
    int status = 0;

    /* So that only SIGKILL can leave a named draft behind. */
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    if (open_draft(&draft, path, what.mode) || file_write_all(draft.fd, what.data, what.size) ||
        (what.keeps_mode && fchmod(draft.fd, what.mode) && errno != EPERM) || fsync(draft.fd) ||
        (what.replaces ? replace_with_draft(&draft, path)
                       : link_draft(&draft, path) && errno != EEXIST))
        status = fail_code(err, errno, "cannot write %s", path);
    if (draft.fd >= 0)
        close(draft.fd);
    if (draft.is_named)
        unlink(draft.name);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    free(draft.name);
    return status ? -1 : sync_parent(path, err);
}

int file_replace(const char *path, const void *data, size_t size, struct error *err)
{
    return publish(path, (struct publication){data, size, 0600, .replaces = true}, err);
}

int file_create_once(const char *path, const void *data, size_t size, struct error *err)
{
    return publish(path, (struct publication){data, size, 0600, .replaces = false}, err);
}

static int write_through(const char *path, const void *data, size_t size, struct error *err)
{
    int fd = open(path, O_WRONLY | O_CLOEXEC), status = 0;

    if (fd < 0 || file_write_all(fd, data, size))
        status = fail_code(err, errno, "cannot write %s", path);
    if (fd >= 0)
        close(fd);
    return status;
}

int file_write_output(const char *path, const void *data, size_t size, struct error *err)
{
    char real[PATH_MAX];
    struct stat old;

    if (stat(path, &old))
        return publish(path, (struct publication){data, size, 0666, .replaces = true}, err);
    if (!S_ISREG(old.st_mode))
        return write_through(path, data, size, err);
    if (access(path, W_OK) || !realpath(path, real))
        return fail_code(err, errno, "cannot write %s", path);
    return publish(real, (struct publication){data, size, old.st_mode & 0777, true, true}, err);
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
