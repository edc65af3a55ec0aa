/*
 * The engines that create, stat and delete files. Their one "file" is a directory, and a request's
 * offset is the number of a file in it.
 */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/engines/engine.h"
#include "proto/file_names.h"

static void *keep_setup(const struct engine_setup *setup, struct error *err)
{
    (void)err;
    return arena_copy(setup->arena, setup, sizeof *setup);
}

static int create(int directory, const char *name)
{
    int fd = openat(directory, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    return fd < 0 ? -1 : close(fd);
}

static int64_t work_on_file(void *state, const struct request *request)
{
    const struct engine_setup *setup = state;
    int directory = setup->files->fd, status;
    struct file_name name;
    struct stat about;

    file_name_make(&name, setup->job->filename_format, setup->job->name, setup->clone,
                   request->offset);
    if (request->direction == DIR_CREATE)
        status = create(directory, name.text);
    else if (request->direction == DIR_STAT)
        status = fstatat(directory, name.text, &about, 0);
    else if (request->direction == DIR_DELETE)
        status = unlinkat(directory, name.text, 0);
    else
        return -EOPNOTSUPP;
    return status ? -errno : (int64_t)request->length;
}

const struct engine filecreate_engine = {IOLAB__ENGINE__ENGINE_FILECREATE, .open = keep_setup,
                                         .transfer = work_on_file};
const struct engine filestat_engine = {IOLAB__ENGINE__ENGINE_FILESTAT, .open = keep_setup,
                                       .transfer = work_on_file};
const struct engine filedelete_engine = {IOLAB__ENGINE__ENGINE_FILEDELETE, .open = keep_setup,
                                         .transfer = work_on_file};
