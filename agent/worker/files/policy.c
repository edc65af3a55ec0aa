#include "agent/worker/files/policy.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent/os/os.h"
#include "agent/worker/files/targets.h"
#include "common/files.h"
#include "common/text.h"
#include "proto/file_names.h"
#include "proto/job.h"

/* Opens `path` beneath a directory, and closes that directory. */
static int descend(int fd, const char *path)
{
    char *copy = xstrdup(path), *rest = copy;

    for (char *part; fd >= 0 && (part = strsep(&rest, "/"));) {
        /* The directories on the way may be searchable and yet not readable. */
        int inner =
            openat(fd, *part ? part : ".",
                   (rest ? os_search_only : O_RDONLY) | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        int code = errno;

        close(fd);
        fd = inner;
        errno = code;
    }
    free(copy);
    return fd;
}

int policy_open_directory(const char *path)
{
    return descend(open("/", os_search_only | O_DIRECTORY | O_CLOEXEC), path);
}

/* Without repeated slashes and "." components. NULL if it has a "..". */
static char *normalise(struct arena *arena, const char *path)
{
    char *rest = arena_strdup(arena, path);
    struct text out = {0};

    for (char *part; (part = strsep(&rest, "/"));) {
        if (!strcmp(part, "..")) {
            text_free(&out);
            return NULL;
        }
        if (*part && strcmp(part, ".") != 0)
            text_printf(&out, "/%s", part);
    }
    return text_finish(&out, arena);
}

static const char *list_targets(const struct policy *policy)
{
    struct text list = {0};

    for (size_t i = 0; i < policy->machine->n_targets; i++) {
        const Worker__Target *target = policy->machine->targets[i];

        text_join(&list, ", ", target->name);
        if (strcmp(target->name, target->path) != 0)
            text_printf(&list, " (%s)", target->path);
    }
    return text_finish(&list, policy->arena);
}

/* The innermost target that holds an absolute path, and the rest of the path. */
static const Worker__Target *target_holding(const struct policy *policy, const char *path,
                                            const char **rest)
{
    const Worker__Target *best = NULL;

    for (size_t i = 0; i < policy->machine->n_targets; i++) {
        const Worker__Target *target = policy->machine->targets[i];
        const char *given = normalise(policy->arena, target->given);
        const char *tail = file_beneath(target->path, path);

        if (!tail && given)
            tail = file_beneath(given, path);
        if (tail && (!target->device || !*tail) && (!best || tail > *rest)) {
            best = target;
            *rest = tail;
        }
    }
    return best;
}

Worker__Target *policy_target_named(const struct policy *policy, const char *name,
                                    struct error *err)
{
    Worker__Target *found = NULL;

    for (size_t i = 0; i < policy->machine->n_targets; i++) {
        Worker__Target *target = policy->machine->targets[i];

        if (!strcmp(target->name, name))
            return target;
        if (!strcmp(target->path, name) || !strcmp(target->given, name))
            found = target;
    }
    if (!found)
        error_set(err, ERROR_REFUSED,
                  "there is no target '%s'; choose from %s, or give the agent --dir %s=DIR", name,
                  list_targets(policy), name);
    return found;
}

static const Worker__Target *target_in_rotation(const struct policy *policy, const Iolab__Job *job,
                                                uint64_t turn, struct error *err)
{
    const Worker__Machine *machine = policy->machine;
    size_t directories = 0;

    if (job->target)
        return policy_target_named(policy, job->target->names[turn % job->target->n_names], err);
    /* The agent lists its directories first, and of those the ones that it may write. */
    while (directories < machine->n_targets && !machine->targets[directories]->device &&
           machine->targets[directories]->read_only == machine->targets[0]->read_only)
        directories++;
    if (directories)
        return machine->targets[turn % directories];
    error_set(err, ERROR_REFUSED,
              "a device is used only when it is named; set target= to one of %s, or give the "
              "agent a --dir",
              list_targets(policy));
    return NULL;
}

static int folder_failure(const char *path, int code, struct error *err)
{
    if (code == ELOOP || code == EMLINK || code == ENOTDIR) /* EMLINK is FreeBSD's ELOOP */
        return refuse(err,
                      "%s is not a directory, or is reached through a symbolic link, which iolab "
                      "does not follow; name the real directory",
                      path);
    return refuse(err, "cannot open the directory %s: %s; make it, or name another", path,
                  strerror(code));
}

/* `inner` is normalised: empty, or starting with a slash. */
static struct folder *open_folder(struct policy *policy, const Worker__Target *target,
                                  const char *inner, struct error *err)
{
    char *path = arena_printf(policy->arena, "%s%s",
                              *inner && !strcmp(target->path, "/") ? "" : target->path, inner);
    struct stat root, about;
    struct folder *folder;
    int fd;

    for (folder = policy->folders; folder; folder = folder->next)
        if (folder->target == target && !strcmp(folder->path, path))
            return folder;
    fd = policy_open_directory(path);
    if (fd < 0 || fstat(fd, &about) || stat(target->path, &root)) {
        (void)folder_failure(path, errno, err);
    } else if (about.st_dev != root.st_dev) {
        /* Its results would be filed under the target's filesystem and disk. */
        error_set(err, ERROR_REFUSED,
                  "%s is on another filesystem than its target; give the agent --dir %s", path,
                  path);
    } else {
        folder = ARENA_NEW(policy->lasting_arena, struct folder);
        *folder = (struct folder){
            .next = policy->folders,
            .target = target,
            .path = arena_strdup(policy->lasting_arena, path),
            .device = about.st_dev,
            .fd = fd,
            .scratch_fd = -1,
        };
        return policy->folders = folder;
    }
    if (fd >= 0)
        close(fd);
    return NULL;
}

static int outside(const struct policy *policy, const Iolab__Job *job, const char *path,
                   struct error *err)
{
    struct stat about;

    if (text_starts_with(path, "/dev/") && (stat(path, &about) || !S_ISREG(about.st_mode)) &&
        !text_starts_with(path, "/dev/shm/"))
        return refuse(err, "%s is not among the agent's targets; grant it with --device %s%s", path,
                      path, job_modifies(job) ? ", and run with --destroy-data" : "");
    return refuse(err,
                  "%s is outside the agent's targets, which are %s; grant its directory with "
                  "--dir, or override directory or filename",
                  path, list_targets(policy));
}

static char *default_name(struct arena *arena, const Iolab__Job *job, unsigned clone,
                          unsigned number)
{
    const char *format = job->filename_format, *slash = format ? strrchr(format, '/') : NULL;
    struct file_name name;

    file_name_make(&name, format, job->file_stem, clone, number);
    return arena_printf(arena, "%.*s%s", slash ? (int)(slash + 1 - format) : 0, slash ? format : "",
                        name.text);
}

/* The job's directory and the file's name, joined. As in fio, threads take directories in turn. */
static char *written_path(struct arena *arena, const Iolab__Job *job, unsigned clone,
                          unsigned number)
{
    char *name =
        job->filename ? job->filename->names[number] : default_name(arena, job, clone, number);

    if (name[0] == '/' || !job->directory)
        return name;
    return arena_printf(arena, "%s/%s",
                        job->directory->names[job->filename ? 0 : clone % job->directory->n_names],
                        name);
}

static int check_named_target(const struct policy *policy, const Iolab__Job *job,
                              const Worker__Target *found, const char *path, struct error *err)
{
    for (size_t i = 0; i < job->target->n_names; i++) {
        const Worker__Target *named = policy_target_named(policy, job->target->names[i], err);

        if (!named || named == found)
            return named ? 0 : -1;
    }
    return refuse(err, "%s is not in the target that the job names; drop one of the two", path);
}

const Worker__Target *policy_read_only_target(const Worker__Machine *machine, const char *path)
{
    for (size_t i = 0; i < machine->n_targets; i++)
        if (machine->targets[i]->read_only && file_beneath(machine->targets[i]->path, path))
            return machine->targets[i];
    return NULL;
}

int policy_locate(struct policy *policy, const Iolab__Job *job, unsigned clone, unsigned number,
                  struct place *place, struct error *err)
{
    const char *written = written_path(policy->arena, job, clone, number);
    const char *path = normalise(policy->arena, written), *inner = path, *slash;

    *place = (struct place){0};
    if (!path)
        return refuse(err, "%s has a '..', which could leave the target; name it directly",
                      written);
    if (written[0] == '/') {
        place->target = target_holding(policy, path, &inner);
        if (!place->target)
            return outside(policy, job, path, err);
        if (job->target && check_named_target(policy, job, place->target, path, err))
            return -1;
    } else {
        /* Threads share a file that the plan names, so it must not depend on which asks. */
        place->target = target_in_rotation(policy, job,
                                           job_shares_files(job)   ? number
                                           : job_has_file_set(job) ? clone
                                                                   : clone * job->nrfiles + number,
                                           err);
        if (!place->target)
            return -1;
        if (place->target->device && (job->filename || job->filename_format || job->directory))
            return refuse(err,
                          "target %s is a device, and holds no %s; drop filename and directory",
                          place->target->name, written);
    }
    if (target_confirm(place->target, err))
        return -1;
    if (place->target->device)
        return 0;
    slash = strrchr(inner, '/');
    if (!slash)
        return refuse(err, "filename=%s is a directory; use directory= for it", written);
    place->name = arena_strdup(policy->arena, slash + 1);
    place->folder = open_folder(policy, place->target,
                                arena_strndup(policy->arena, inner, (size_t)(slash - inner)), err);
    return place->folder ? 0 : -1;
}
