/* A Debian package of a kernel, read without unpacking it; and modules that are compressed. */
#include "controller/fleet/guest/kernel.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fnmatch.h>

#include "common/files.h"
#include "controller/fleet/guest/unnamed.h"

#define BLOCK_BYTES 65536

static int damaged(struct archive *archive, struct error *err)
{
    const char *why = archive_error_string(archive);

    return fail(err, "it is damaged (%s); fetch it again", why ? why : "it is cut short");
}

static struct archive *new_reader(int (*support_format)(struct archive *))
{
    struct archive *archive = archive_read_new();

    archive_read_support_filter_gzip(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_zstd(archive);
    support_format(archive);
    return archive;
}

/* Replaces `contents` with those of the entry in hand. */
static int read_entry(struct archive *archive, struct text *contents, struct error *err)
{
    char bytes[BLOCK_BYTES];
    la_ssize_t got;

    text_free(contents);
    while ((got = archive_read_data(archive, bytes, sizeof bytes)) > 0) {
        if (contents->length > MAX_KERNEL_FILE_BYTES)
            return fail(err, "it has a file of over 1 GiB; strip its debugging information");
        text_append(contents, bytes, (size_t)got);
    }
    return got < 0 ? damaged(archive, err) : 0;
}

int kernel_decompress(struct text *contents, struct error *err)
{
    struct archive *archive = new_reader(archive_read_support_format_raw);
    struct archive_entry *entry;
    struct text plain = {0};
    int status = archive_read_open_memory(archive, contents->data, contents->length) ||
                         archive_read_next_header(archive, &entry)
                     ? damaged(archive, err)
                     : read_entry(archive, &plain, err);

    archive_read_free(archive);
    text_free(contents);
    *contents = plain;
    return status;
}

/* Which modules are needed is known only later, and a package can be read only from its start. */
static int spool_module(struct kernel *kernel, struct archive *files, struct kernel_module *module,
                        uint64_t *spooled, struct error *err)
{
    struct text contents = {0};
    int status = read_entry(files, &contents, err);

    if (!status && file_write_all(kernel->spool, contents.data, contents.length))
        status = fail_code(err, errno, "cannot unpack its modules where --dir says");
    module->offset = *spooled;
    module->size = contents.length;
    *spooled += contents.length;
    text_free(&contents);
    return status;
}

static int read_files(struct kernel *kernel, struct archive *files, struct error *err)
{
    struct archive_entry *entry;
    uint64_t spooled = 0;
    int next, status = 0;

    while (!status && (next = archive_read_next_header(files, &entry)) != ARCHIVE_EOF) {
        const char *path = next < ARCHIVE_WARN ? NULL : archive_entry_pathname(entry);
        struct kernel_module *module;

        if (!path)
            return damaged(files, err);
        if (archive_entry_filetype(entry) != AE_IFREG)
            continue;
        if (!fnmatch("*boot/vmlinu[xz]-*", path, 0))
            status = read_entry(files, &kernel->image, err);
        else if (!fnmatch("*boot/config-*", path, 0))
            status = read_entry(files, &kernel->config, err);
        else if ((module = kernel_note_module(kernel, path)))
            status = spool_module(kernel, files, module, &spooled, err);
    }
    if (!status && !kernel->image.length)
        return fail(err, "it has no kernel, and may only depend on one; fetch a package with a "
                         "version in its name, as `apt-cache search linux-image` lists them");
    return status;
}

static la_ssize_t read_member(struct archive *files, void *package, const void **block)
{
    size_t size;
    la_int64_t offset;
    int status = archive_read_data_block(package, block, &size, &offset);

    (void)files;
    return status == ARCHIVE_OK ? (la_ssize_t)size : status == ARCHIVE_EOF ? 0 : -1;
}

/* A package is an ar file, and its member data.tar has the files. */
int kernel_read_package(struct kernel *kernel, const char *scratch, struct error *err)
{
    struct archive *package, *files;
    struct archive_entry *member;
    int status;

    if ((kernel->spool = unnamed_on_disk(scratch, 0, err)) < 0)
        return -1;
    package = new_reader(archive_read_support_format_ar);
    files = new_reader(archive_read_support_format_tar);
    status = archive_read_open_filename(package, kernel->path, BLOCK_BYTES);
    while (!status && !(status = archive_read_next_header(package, &member)) &&
           !text_starts_with(archive_entry_pathname(member), "data.tar"))
        continue;
    status = status ? damaged(package, err)
             : archive_read_open(files, package, NULL, read_member, NULL)
                 ? damaged(files, err)
                 : read_files(kernel, files, err);
    archive_read_free(files);
    archive_read_free(package);
    return status;
}
