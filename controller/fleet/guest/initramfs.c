#include "controller/fleet/guest/initramfs.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>
#include <unistd.h>

#include "controller/fleet/guest/unnamed.h"

#define CONSOLE_MAJOR 5
#define CONSOLE_MINOR 1

static void add_entry(struct initramfs *initramfs, const char *path, unsigned mode,
                      const void *data, size_t size)
{
    struct archive_entry *entry;

    if (!map_add(&initramfs->paths, TUPLE(path), &initramfs->arena))
        return;
    entry = archive_entry_new();
    archive_entry_set_pathname(entry, path + 1);
    archive_entry_set_mode(entry, mode);
    archive_entry_set_size(entry, (la_int64_t)size);
    archive_entry_set_nlink(entry, 1);
    archive_entry_set_rdevmajor(entry, CONSOLE_MAJOR); /* there is no other device */
    archive_entry_set_rdevminor(entry, CONSOLE_MINOR);
    initramfs->has_failed |=
        archive_write_header(initramfs->archive, entry) ||
        (size && archive_write_data(initramfs->archive, data, size) != (la_ssize_t)size);
    archive_entry_free(entry);
}

void initramfs_add_directory(struct initramfs *initramfs, const char *path)
{
    add_entry(initramfs, path, AE_IFDIR | 0755, NULL, 0);
}

static void add_parents(struct initramfs *initramfs, const char *path)
{
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));)
        initramfs_add_directory(initramfs,
                                arena_strndup(&initramfs->arena, path, (size_t)(slash - path)));
}

void initramfs_add(struct initramfs *initramfs, const char *path, unsigned mode, const void *data,
                   size_t size)
{
    add_parents(initramfs, path);
    add_entry(initramfs, path, AE_IFREG | mode, data, size);
}

void initramfs_add_text(struct initramfs *initramfs, const char *path, const char *text)
{
    initramfs_add(initramfs, path, 0600, text, strlen(text));
}

int initramfs_begin(struct initramfs *initramfs, struct error *err)
{
    *initramfs = (struct initramfs){.fd = unnamed_in_memory("", 0, err)};
    if (initramfs->fd < 0)
        return -1;
    initramfs->archive = archive_write_new();
    initramfs->has_failed = archive_write_set_format_cpio_newc(initramfs->archive) ||
                            archive_write_open_fd(initramfs->archive, initramfs->fd);
    initramfs_add_directory(initramfs, "/dev");
    add_entry(initramfs, "/dev/console", AE_IFCHR | 0600, NULL, 0);
    return 0;
}

int initramfs_finish(struct initramfs *initramfs, struct error *err)
{
    int fd = initramfs->fd;

    if (initramfs->has_failed || archive_write_close(initramfs->archive)) {
        close(fd);
        fd = fail(err, "cannot write the guest's initramfs: %s",
                  archive_error_string(initramfs->archive));
    }
    archive_write_free(initramfs->archive);
    arena_free(&initramfs->arena);
    return fd;
}
