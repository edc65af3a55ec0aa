#include "agent/worker/scratch.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "proto/files.h"

#define MAX_LEDGER_BYTES (16u << 20)
#define LABEL_BYTES 128

/* The ledger is a list of paths, each ended by a NUL. */
static int read_ledger(const Worker__Site *site, struct text *ledger, struct error *err)
{
    if (file_read(site->ledger, MAX_LEDGER_BYTES, ledger) && errno != ENOENT)
        return fail_code(err, errno, "cannot read %s", site->ledger);
    return 0;
}

static int enter_in_ledger(const Worker__Site *site, const char *path, struct error *err)
{
    struct text ledger = {0};
    int status = read_ledger(site, &ledger, err);
    size_t at = 0;

    while (at < ledger.length && strcmp(ledger.data + at, path) != 0)
        at += strlen(ledger.data + at) + 1;
    if (!status && at >= ledger.length) {
        text_append(&ledger, path, strlen(path) + 1);
        status = file_replace(site->ledger, ledger.data, ledger.length, err);
    }
    text_free(&ledger);
    return status;
}

int scratch_open(const struct places *places, struct folder *folder, bool make, struct error *err)
{
    const char *name = places->site->scratch_name;

    if (make && !folder->in_ledger) {
        if (enter_in_ledger(places->site, arena_printf(places->arena, "%s/%s", folder->path, name),
                            err))
            return -1;
        if (mkdirat(folder->fd, name, 0700) && errno != EEXIST)
            return fail_code(err, errno, "cannot make a directory in %s", folder->path);
        folder->in_ledger = true;
    }
    if (folder->scratch_fd < 0)
        folder->scratch_fd =
            openat(folder->fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder->scratch_fd < 0 && (make || errno != ENOENT))
        return refuse(err, "cannot open %s/%s as iolab's own directory: %s; remove it",
                      folder->path, name, strerror(errno));
    return 0;
}

static int open_label(int scratch_fd, const char *name, int flags)
{
    char *label_name = xprintf("%s" LABEL_SUFFIX, name);
    int fd = openat(scratch_fd, label_name, flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
    struct stat about;

    free(label_name);
    if (fd < 0 || (!fstat(fd, &about) && S_ISREG(about.st_mode) && about.st_nlink == 1))
        return fd;
    close(fd);
    errno = EEXIST;
    return -1;
}

/* "keep|scratch CHAIN SIZE RECIPE". One that is cut short stands for a file that is half made. */
static bool read_label(int scratch_fd, const char *name, struct label *label)
{
    int fd = open_label(scratch_fd, name, O_RDONLY);
    char line[LABEL_BYTES + 1] = "", *rest = line;

    *label = (struct label){0};
    if (fd < 0)
        return false;
    if (read(fd, line, LABEL_BYTES) == LABEL_BYTES) {
        label->keep = text_starts_with(line, "keep ");
        label->chain = strtoull(line + strcspn(line, " "), &rest, 10);
        label->size = strtoull(rest, &rest, 10);
        snprintf(label->recipe, sizeof label->recipe, "%s", text_trim(rest));
    }
    close(fd);
    return true;
}

bool scratch_read_label(const struct folder *folder, const char *name, struct label *label)
{
    return read_label(folder->scratch_fd, name, label);
}

int scratch_write_label(const struct folder *folder, const char *name, const struct label *label)
{
    int fd = open_label(folder->scratch_fd, name, O_WRONLY | O_CREAT), status, length;
    char line[LABEL_BYTES];

    if (fd < 0)
        return -1;
    /* Always one length, so that it is rewritten in place even when the disk is full. */
    length = snprintf(line, sizeof line, "%s %" PRIu64 " %" PRIu64 " %s",
                      label->keep ? "keep" : "scratch", label->chain, label->size, label->recipe);
    memset(line + length, ' ', sizeof line - (size_t)length);
    line[sizeof line - 1] = '\n';
    status = file_write_all(fd, line, sizeof line);
    return close(fd) || status ? -1 : 0;
}

int scratch_remove(int scratch_fd, const char *name)
{
    char *label_name = xprintf("%s" LABEL_SUFFIX, name);
    int status = unlinkat(scratch_fd, name, 0) && errno != ENOENT ? -1 : 0;

    if (!status && unlinkat(scratch_fd, label_name, 0) && errno != ENOENT)
        status = -1;
    free(label_name);
    return status;
}

static int empty_directory(DIR *directory)
{
    const struct dirent *entry;
    int status = 0;

    while (!status && (entry = readdir(directory))) {
        struct label label;
        char *name;

        if (!text_ends_with(entry->d_name, LABEL_SUFFIX))
            continue;
        name = xstrdup(entry->d_name);
        name[strlen(name) - strlen(LABEL_SUFFIX)] = '\0';
        if (read_label(dirfd(directory), name, &label) && !(label.keep && label.size))
            status = scratch_remove(dirfd(directory), name);
        free(name);
    }
    return status;
}

static int clean_directory(const char *path, struct error *err)
{
    int fd = places_open_directory(path), status = 0;
    DIR *directory = fd < 0 ? NULL : fdopendir(fd);

    if (fd < 0 && errno == ENOENT)
        return 0;
    /* rmdir follows no link at the end of its path, and removes nothing that holds a file. */
    if (!directory || empty_directory(directory) ||
        (rmdir(path) && errno != ENOTEMPTY && errno != EEXIST))
        status = fail_code(err, errno, "cannot remove iolab's files from %s", path);
    if (directory)
        closedir(directory);
    else if (fd >= 0)
        close(fd);
    return status;
}

static bool has_stuck_worker(const Worker__Site *site, const char *path)
{
    for (size_t i = 0; i < site->n_targets; i++)
        if (site->targets[i]->stuck_worker && file_beneath(site->targets[i]->path, path))
            return true;
    return false;
}

int scratch_clean(const Worker__Site *site, struct error *err)
{
    struct text ledger = {0};
    int status = read_ledger(site, &ledger, err);

    for (size_t at = 0; at < ledger.length; at += strlen(ledger.data + at) + 1)
        if (has_stuck_worker(site, ledger.data + at))
            status =
                fail(err, "%s stays until a worker that is stuck there exits", ledger.data + at);
        else if (clean_directory(ledger.data + at, err))
            status = -1;
    if (!status && unlink(site->ledger) && errno != ENOENT)
        status = fail_code(err, errno, "cannot remove %s", site->ledger);
    text_free(&ledger);
    return status;
}
