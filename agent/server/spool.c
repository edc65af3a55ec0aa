#include "agent/server/spool.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "common/files.h"
#include "common/units.h"
#include "proto/bounds.h"
#include "proto/wire.h"

#define MAX_RESULTS 4096
#define MAX_BYTES (256 * MIB)
#define SUFFIX ".result"

struct header {
    char text[sizeof "iolab-spool 1\n0123456789abcdef\n"];
};

#define HEADER_BYTES (sizeof(struct header) - 1)

static struct header header_for(const void *data, size_t size)
{
    struct header header;

    snprintf(header.text, sizeof header.text, "iolab-spool 1\n%016" PRIx64 "\n",
             (uint64_t)XXH3_64bits(data, size));
    return header;
}

/* The session has made sure that the run is a UUID. A machine's name could be anything. */
static char *path_for(const char *directory, const Iolab__TrialId *id)
{
    return xprintf("%s/%s.%016" PRIx64 ".%u.%u.%u" SUFFIX, directory, id->run,
                   (uint64_t)XXH3_64bits(id->machine, strlen(id->machine)), id->case_index,
                   id->round, id->attempt);
}

int spool_check_room(const char *directory, struct error *err)
{
    DIR *listing = opendir(directory);
    uint64_t count = 0, bytes = 0;
    struct stat about;

    if (!listing)
        return busy(err, "the agent cannot read its spool, %s: %s", directory, strerror(errno));
    for (const struct dirent *entry; (entry = readdir(listing));) {
        /* Only this thread writes here, so any unfinished file was left by a crash. */
        if (strstr(entry->d_name, SUFFIX FILE_DRAFT_MARK))
            unlinkat(dirfd(listing), entry->d_name, 0);
        if (fstatat(dirfd(listing), entry->d_name, &about, 0) || !S_ISREG(about.st_mode))
            continue;
        count++;
        bytes += (uint64_t)about.st_size;
    }
    closedir(listing);
    if (count >= MAX_RESULTS || bytes >= MAX_BYTES)
        return busy(err,
                    "the agent's spool is full of results that nobody collected; `iolab resume` "
                    "their runs, or move them out of %s",
                    directory);
    return 0;
}

int spool_put(const char *directory, const Iolab__Result *result, struct error *err)
{
    struct packed packed = wire_pack(&result->base);
    char *path = path_for(directory, result->id);
    struct text contents = {0};
    int status;

    text_append(&contents, header_for(packed.data, packed.size).text, HEADER_BYTES);
    text_append(&contents, (const char *)packed.data, packed.size);
    status = file_replace(path, contents.data, contents.length, err);
    text_free(&contents);
    free(path);
    free(packed.data);
    return status;
}

static Iolab__Result *load(const char *path, struct arena *arena)
{
    struct text contents = {0};
    Iolab__Result *result = NULL;

    if (file_read(path, MAX_MESSAGE_BYTES, &contents) && errno == ENOENT)
        return NULL;
    if (contents.length >= HEADER_BYTES) {
        const char *data = contents.data + HEADER_BYTES;
        size_t size = contents.length - HEADER_BYTES;

        if (!memcmp(contents.data, header_for(data, size).text, HEADER_BYTES))
            result = wire_unpack(arena, &iolab__result__descriptor, data, size);
    }
    if (!result)
        fprintf(stderr, "iolab-agent: %s is damaged, or from a later version; it is not sent\n",
                path);
    text_free(&contents);
    return result;
}

Iolab__Result *spool_get(const char *directory, const Iolab__TrialId *id, struct arena *arena)
{
    char *path = path_for(directory, id);
    Iolab__Result *result = load(path, arena);

    free(path);
    return result;
}

int spool_remove(const char *directory, const Iolab__TrialId *id, struct error *err)
{
    char *path = path_for(directory, id);
    int status = 0;

    if (unlink(path) && errno != ENOENT)
        status = fail_code(err, errno, "cannot remove %s", path);
    free(path);
    return status;
}

void spool_each(const char *directory, const char *run,
                void (*visit)(void *context, Iolab__Result *result), void *context)
{
    DIR *listing = opendir(directory);

    if (!listing)
        return; /* spool_check_room says why, before any trial */
    for (const struct dirent *entry; (entry = readdir(listing));) {
        struct arena arena = {0};
        Iolab__Result *result;

        if (!text_starts_with(entry->d_name, run) || !text_ends_with(entry->d_name, SUFFIX))
            continue;
        result = load(arena_printf(&arena, "%s/%s", directory, entry->d_name), &arena);
        if (result)
            visit(context, result);
        arena_free(&arena);
    }
    closedir(listing);
}
