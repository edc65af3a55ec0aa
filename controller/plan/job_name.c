#include "controller/plan/job_name.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "controller/plan/iolog.h"
#include "proto/job.h"

bool path_is_device(const char *path)
{
    struct stat about;

    return text_starts_with(path, "/dev/") && !text_starts_with(path, "/dev/shm/") &&
           (stat(path, &about) || !(S_ISDIR(about.st_mode) || S_ISREG(about.st_mode)));
}

/* The device that a name is, or leads to from here; or NULL. */
static const char *device_named(const char *name, struct arena *arena)
{
    char real[PATH_MAX];

    if (path_is_device(name))
        return name;
    return realpath(name, real) && path_is_device(real) ? arena_strdup(arena, real) : NULL;
}

/* Likewise its directory. A name such as seq/read is only a name, unless seq is here. */
static const char *directory_named(const char *name, struct arena *arena)
{
    const char *slash = strrchr(name, '/');
    const char *directory = slash ? arena_strndup(arena, name, MAX((size_t)(slash - name), 1)) : "";
    struct stat about;

    return name[0] == '/' || (!stat(directory, &about) && S_ISDIR(about.st_mode)) ? directory
                                                                                  : NULL;
}

static int set(struct plan_job *job, const char *option, const char *text, struct arena *arena,
               struct error *err)
{
    struct machine_sizes machine = own_machine_sizes();
    struct value *value = ARENA_NEW(arena, struct value);
    const char *note;

    job->values[option_slot(option)] = value;
    return value_read(option_find(option), text, &machine, arena, value, &note, err);
}

static int imply(struct plan_job *job, const char *option, const char *path, struct arena *arena,
                 struct error *err)
{
    struct text escaped = {0};

    value_append_name(&escaped, path);
    return set(job, option, text_finish(&escaped, arena), arena, err);
}

int job_name_imply_place(const struct draft_job *written, struct plan_job *job,
                         const Iolab__Job *message, struct arena *arena, struct error *err)
{
    const char *name = job->file_stem, *device, *directory;

    if (message->filename || message->filename_format || !job_has_files(message))
        return 0;
    if (message->read_iolog)
        return set(job, "filename", iolog_file_names(plan_job_value(job, "read_iolog")), arena,
                   err);
    device = device_named(name, arena);
    if (device && (message->directory || message->nrfiles > 1))
        return fail(err,
                    "%s: job %s is named for a device, but its %s asks for files; set filename=%s "
                    "in place of that, or rename the job",
                    written->place, job->name, message->directory ? "directory" : "nrfiles", name);
    if (device)
        return imply(job, "filename", device, arena, err);
    directory = message->directory || message->target ? NULL : directory_named(name, arena);
    return directory ? imply(job, "directory", directory, arena, err) : 0;
}
