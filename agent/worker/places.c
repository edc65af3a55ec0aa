#include "agent/worker/places.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent/os/os.h"
#include "agent/worker/targets.h"
#include "proto/files.h"
#include "proto/job.h"
#include "proto/text.h"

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

int places_open_directory(const char *path)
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

static const char *list_targets(const struct places *places)
{
    struct text list = {0};

    for (size_t i = 0; i < places->site->n_targets; i++) {
        const Worker__Target *target = places->site->targets[i];

        text_join(&list, ", ", target->name);
        if (strcmp(target->name, target->path) != 0)
            text_printf(&list, " (%s)", target->path);
    }
    return text_finish(&list, places->arena);
}

/* The innermost target that holds an absolute path, and the rest of the path. */
static const Worker__Target *target_holding(const struct places *places, const char *path,
                                            const char **rest)
{
    const Worker__Target *best = NULL;

    for (size_t i = 0; i < places->site->n_targets; i++) {
        const Worker__Target *target = places->site->targets[i];
        const char *given = normalise(places->arena, target->given);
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

static const Worker__Target *target_named(const struct places *places, const char *name,
                                          struct error *err)
{
    const Worker__Target *found = NULL;

    for (size_t i = 0; i < places->site->n_targets; i++) {
        const Worker__Target *target = places->site->targets[i];

        if (!strcmp(target->name, name))
            return target;
        if (!strcmp(target->path, name) || !strcmp(target->given, name))
            found = target;
    }
    if (!found)
        error_set(err, ERROR_REFUSED,
                  "there is no target '%s'; choose from %s, or give the agent --dir %s=DIR", name,
                  list_targets(places), name);
    return found;
}

static const Worker__Target *dealt_target(const struct places *places, const Iolab__Job *job,
                                          uint64_t turn, struct error *err)
{
    const Worker__Site *site = places->site;
    size_t directories = 0;

    if (job->target)
        return target_named(places, job->target->names[turn % job->target->n_names], err);
    /* The agent lists its directories first, and of those the ones that it may write. */
    while (directories < site->n_targets && !site->targets[directories]->device &&
           site->targets[directories]->read_only == site->targets[0]->read_only)
        directories++;
    if (directories)
        return site->targets[turn % directories];
    error_set(err, ERROR_REFUSED,
              "a device is used only when it is named; set target= to one of %s, or give the "
              "agent a --dir",
              list_targets(places));
    return NULL;
}

static int folder_failure(const char *path, int code, struct error *err)
{
    if (code == ELOOP || code == EMLINK || code == ENOTDIR) /* the second is FreeBSD's first */
        return refuse(err,
                      "%s is not a directory, or is reached through a symbolic link, which iolab "
                      "does not follow; name the real directory",
                      path);
    return refuse(err, "cannot open the directory %s: %s; make it, or name another", path,
                  strerror(code));
}

/* `inner` is normalised: empty, or starting with a slash. */
static struct folder *open_folder(struct places *places, const Worker__Target *target,
                                  const char *inner, struct error *err)
{
    char *path = arena_printf(places->arena, "%s%s",
                              *inner && !strcmp(target->path, "/") ? "" : target->path, inner);
    struct stat root, about;
    struct folder *folder;
    int fd;

    for (folder = places->folders; folder; folder = folder->next)
        if (folder->target == target && !strcmp(folder->path, path))
            return folder;
    fd = places_open_directory(path);
    if (fd < 0 || fstat(fd, &about) || stat(target->path, &root)) {
        (void)folder_failure(path, errno, err);
    } else if (about.st_dev != root.st_dev) {
        /* Its results would be filed under the target's filesystem and disk. */
        error_set(err, ERROR_REFUSED,
                  "%s is on another filesystem than its target; give the agent --dir %s", path,
                  path);
    } else {
        folder = ARENA_NEW(places->lasting_arena, struct folder);
        *folder = (struct folder){
            .next = places->folders,
            .target = target,
            .path = arena_strdup(places->lasting_arena, path),
            .device = about.st_dev,
            .fd = fd,
            .scratch_fd = -1,
        };
        return places->folders = folder;
    }
    if (fd >= 0)
        close(fd);
    return NULL;
}

static int outside(const struct places *places, const Iolab__Job *job, const char *path,
                   struct error *err)
{
    struct stat about;

    if (text_starts_with(path, "/dev/") && (stat(path, &about) || !S_ISREG(about.st_mode)) &&
        !text_starts_with(path, "/dev/shm/"))
        return refuse(err, "%s is not among the agent's targets; grant it with --device %s%s", path,
                      path, job_does(job, DIR_WRITE) ? ", and run with --destroy-data" : "");
    return refuse(err,
                  "%s is outside the agent's targets, which are %s; grant its directory with "
                  "--dir, or override directory or filename",
                  path, list_targets(places));
}

static char *default_name(struct arena *arena, const Iolab__Job *job, unsigned clone,
                          unsigned number)
{
    char *name = arena_printf(arena, "%s.%u.%u", job->file_stem, clone, number);

    for (char *slash = name; (slash = strchr(slash, '/'));)
        *slash = '_';
    return name;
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

static int check_named_target(const struct places *places, const Iolab__Job *job,
                              const Worker__Target *found, const char *path, struct error *err)
{
    for (size_t i = 0; i < job->target->n_names; i++) {
        const Worker__Target *named = target_named(places, job->target->names[i], err);

        if (!named || named == found)
            return named ? 0 : -1;
    }
    return refuse(err, "%s is not in the target that the job names; drop one of the two", path);
}

const Worker__Target *places_read_only(const Worker__Site *site, const char *path)
{
    for (size_t i = 0; i < site->n_targets; i++)
        if (site->targets[i]->read_only && file_beneath(site->targets[i]->path, path))
            return site->targets[i];
    return NULL;
}

int places_find(struct places *places, const Iolab__Job *job, unsigned clone, unsigned number,
                struct place *place, struct error *err)
{
    const char *written = written_path(places->arena, job, clone, number);
    const char *path = normalise(places->arena, written), *inner = path, *slash;

    *place = (struct place){0};
    if (!path)
        return refuse(err, "%s has a '..', which could leave the target; name it directly",
                      written);
    if (written[0] == '/') {
        place->target = target_holding(places, path, &inner);
        if (!place->target)
            return outside(places, job, path, err);
        if (job->target && check_named_target(places, job, place->target, path, err))
            return -1;
    } else {
        /* Threads share a file that the plan names, so it must not depend on which asks. */
        place->target =
            dealt_target(places, job, job->filename ? number : clone * job->nrfiles + number, err);
        if (!place->target)
            return -1;
        if (place->target->device && (job->filename || job->directory))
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
    place->name = arena_strdup(places->arena, slash + 1);
    place->folder = open_folder(places, place->target,
                                arena_strndup(places->arena, inner, (size_t)(slash - inner)), err);
    return place->folder ? 0 : -1;
}
