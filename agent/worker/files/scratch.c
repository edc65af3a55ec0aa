#include "agent/worker/files/scratch.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "agent/os/os.h"
#include "agent/worker/files/targets.h"
#include "agent/worker/files/workdir.h"
#include "common/files.h"
#include "common/prng.h"

#define MAX_LEDGER_BYTES (16u << 20)
#define LABEL_BYTES 128
#define OWNER "" /* a label with an empty name records which agent owns the directory */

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

/* Closes the descriptor. */
static int write_label(int fd, const struct label *label)
{
    char line[LABEL_BYTES];
    int status, length;

    /* Always one length, so that it is rewritten in place even when the disk is full. */
    length = snprintf(line, sizeof line, "%s %" PRIu64 " %" PRIu64 " %s",
                      label->keep ? "keep" : "scratch", label->chain, label->size, label->recipe);
    memset(line + length, ' ', sizeof line - (size_t)length);
    line[sizeof line - 1] = '\n';
    status = file_write_all(fd, line, sizeof line);
    return close(fd) || status ? -1 : 0;
}

int scratch_write_label(const struct folder *folder, const char *name, const struct label *label)
{
    int fd = open_label(folder->scratch_fd, name, O_WRONLY | O_CREAT);

    return fd < 0 ? -1 : write_label(fd, label);
}

int scratch_remove(int scratch_fd, const char *name)
{
    char *label_name = xprintf("%s" LABEL_SUFFIX, name);
    int status = text_ends_with(name, WORKDIR_SUFFIX) ? workdir_remove(scratch_fd, name, NULL)
                                                      : unlinkat(scratch_fd, name, 0);

    status = status && errno != ENOENT ? -1 : 0;
    if (!status && unlinkat(scratch_fd, label_name, 0) && errno != ENOENT)
        status = -1;
    free(label_name);
    return status;
}

/* The ledger is a list of paths, each ended by a NUL. Its first entry is a random identifier. */
static int read_ledger(const Worker__Machine *machine, struct text *ledger, struct error *err)
{
    if (file_read(machine->ledger, MAX_LEDGER_BYTES, ledger) && errno != ENOENT)
        return fail_code(err, errno, "cannot read %s", machine->ledger);
    return 0;
}

/*
 * Two agents with the same key and host name would use the same directory on a shared filesystem.
 * Two marks tell them apart, and a directory is this agent's if either matches. The first still
 * matches after a reboot, and the second after the ledger has been removed.
 */
struct marks {
    uint64_t of_ledger, of_boot; /* kept as the `chain` and the `size` of the owner's label */
};

static uint64_t hash_of(const char *text, uint64_t seed)
{
    return XXH3_64bits_withSeed(text, strlen(text), seed) | 1;
}

static struct marks own_marks(const Worker__Machine *machine, const struct text *ledger)
{
    struct arena arena = {0};
    struct stat state = {0};
    struct marks marks;

    /* The ledger is in the agent's state, which only one agent at a time can lock. */
    (void)stat(dirname(arena_strdup(&arena, machine->ledger)), &state);
    marks.of_ledger = hash_of(text_string(ledger), state.st_ino);
    marks.of_boot = hash_of(os_boot_id(&arena), prng_derive(state.st_dev, state.st_ino));
    arena_free(&arena);
    return marks;
}

enum owner {
    OWNER_NONE,
    OWNER_THIS_AGENT,
    OWNER_ANOTHER,
};

static enum owner owner_of(int scratch_fd, struct marks own)
{
    struct label label;

    if (!read_label(scratch_fd, OWNER, &label) || !label.chain)
        return OWNER_NONE;
    return label.chain == own.of_ledger || label.size == own.of_boot ? OWNER_THIS_AGENT
                                                                     : OWNER_ANOTHER;
}

static int enter_in_ledger(const Worker__Machine *machine, struct text *ledger, const char *path,
                           struct error *err)
{
    uint64_t word = 0;

    for (size_t at = 0; at < ledger->length; at += strlen(ledger->data + at) + 1)
        if (!strcmp(ledger->data + at, path))
            return 0;
    if (!ledger->length) {
        if (getentropy(&word, sizeof word))
            return fail_code(err, errno, "cannot get random numbers");
        text_printf(ledger, "%016" PRIx64 "%c", word, '\0');
    }
    text_append(ledger, path, strlen(path) + 1);
    if (file_replace(machine->ledger, ledger->data, ledger->length, err))
        return busy(err, "the agent's state: %s", err->text);
    return 0;
}

static int owned_by_another(const struct folder *folder, const char *name, struct error *err)
{
    return refuse(err,
                  "%s/%s is in use by another agent with this key and host name, as one with a "
                  "copied state would be; stop this one, delete secret.key from its --state, and "
                  "add it again with the key that it then prints. If no other agent is running, "
                  "remove that directory",
                  folder->path, name);
}

/* If two agents race, O_EXCL lets one create the owner's label, and the other then reads it. */
static int claim(const struct folder *folder, const char *name, struct marks own, bool make,
                 struct error *err)
{
    int fd = make ? open_label(folder->scratch_fd, OWNER, O_WRONLY | O_CREAT | O_EXCL) : -1;
    struct label label = {.chain = own.of_ledger, .size = own.of_boot};
    enum owner owner;

    if (fd >= 0 ? write_label(fd, &label) : make && errno != EEXIST)
        return fail_code(err, errno, "cannot write in %s/%s", folder->path, name);
    owner = owner_of(folder->scratch_fd, own);
    return owner == OWNER_ANOTHER || (owner == OWNER_NONE && make)
               ? owned_by_another(folder, name, err)
               : 0;
}

static int open_directory(const struct policy *policy, struct folder *folder, bool make,
                          struct text *ledger, struct error *err)
{
    const char *name = policy->machine->scratch_name;
    const char *path = arena_printf(policy->arena, "%s/%s", folder->path, name);

    if (make && enter_in_ledger(policy->machine, ledger, path, err))
        return -1;
    if (make && mkdirat(folder->fd, name, 0700) && errno != EEXIST)
        return fail_code(err, errno, "cannot make a directory in %s", folder->path);
    if (folder->scratch_fd < 0)
        folder->scratch_fd =
            openat(folder->fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder->scratch_fd < 0 && !make && errno == ENOENT)
        return 0;
    if (folder->scratch_fd < 0)
        return refuse(err, "cannot open %s as iolab's own directory: %s; remove it", path,
                      strerror(errno));
    if (!claim(folder, name, own_marks(policy->machine, ledger), make, err))
        return 0;
    close(folder->scratch_fd);
    folder->scratch_fd = -1;
    return -1;
}

int scratch_open(const struct policy *policy, struct folder *folder, bool make, struct error *err)
{
    struct text ledger = {0};
    int status;

    if (folder->in_ledger || (!make && folder->scratch_fd >= 0))
        return 0;
    status = read_ledger(policy->machine, &ledger, err) ||
             open_directory(policy, folder, make, &ledger, err);
    folder->in_ledger = make && !status;
    text_free(&ledger);
    return status ? -1 : 0;
}

static int empty_directory(DIR *directory)
{
    const struct dirent *entry;
    int status = 0;

    while (!status && (entry = readdir(directory))) {
        struct label label;
        char *name;

        if (!text_ends_with(entry->d_name, LABEL_SUFFIX) ||
            !strcmp(entry->d_name, OWNER LABEL_SUFFIX))
            continue;
        name = xstrdup(entry->d_name);
        name[strlen(name) - strlen(LABEL_SUFFIX)] = '\0';
        if (read_label(dirfd(directory), name, &label) && !(label.keep && label.size))
            status = scratch_remove(dirfd(directory), name);
        free(name);
    }
    return status ? status : scratch_remove(dirfd(directory), OWNER);
}

static int clean_directory(const char *path, struct marks own, struct error *err)
{
    int fd = policy_open_directory(path), status = 0;
    DIR *directory = fd < 0 ? NULL : fdopendir(fd);
    bool is_anothers = directory && owner_of(fd, own) == OWNER_ANOTHER;

    if (fd < 0 && errno == ENOENT)
        return 0;
    /* rmdir follows no link at the end of its path, and removes nothing that holds a file. */
    if (!is_anothers && (!directory || empty_directory(directory) ||
                         (rmdir(path) && errno != ENOTEMPTY && errno != EEXIST)))
        status = fail_code(err, errno, "cannot remove iolab's files from %s", path);
    if (directory)
        closedir(directory);
    else if (fd >= 0)
        close(fd);
    return status;
}

/* A directory that cannot be got at stays in the ledger, to be cleaned after a later run. */
static int check_reachable(const Worker__Machine *machine, const char *path, struct error *err)
{
    for (size_t i = 0; i < machine->n_targets; i++) {
        const Worker__Target *target = machine->targets[i];

        if (!file_beneath(target->path, path))
            continue;
        if (target->stuck_worker)
            return fail(err, "%s stays until a worker that is stuck there exits", path);
        if (target_is_unmounted(target))
            return fail(err, "%s stays on the filesystem that was unmounted from %s", path,
                        target->mount_point);
    }
    return 0;
}

int scratch_clean(const Worker__Machine *machine, struct error *err)
{
    struct text ledger = {0};
    int status = read_ledger(machine, &ledger, err);
    struct marks own = own_marks(machine, &ledger);

    for (size_t at = 0; at < ledger.length; at += strlen(ledger.data + at) + 1)
        if (ledger.data[at] == '/' && (check_reachable(machine, ledger.data + at, err) ||
                                       clean_directory(ledger.data + at, own, err)))
            status = -1;
    if (!status && unlink(machine->ledger) && errno != ENOENT)
        status = fail_code(err, errno, "cannot remove %s", machine->ledger);
    text_free(&ledger);
    return status;
}
