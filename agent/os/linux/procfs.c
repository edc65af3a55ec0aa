#include "agent/os/linux/procfs.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "common/files.h"

#define MAX_FILE_BYTES (16u << 20)

char *procfs_read(struct arena *arena, const char *path)
{
    struct text text = {0};

    if (file_read(path, MAX_FILE_BYTES, &text)) {
        text_free(&text);
        return NULL;
    }
    return text_trim(text_finish(&text, arena));
}

const char *procfs_field(const char *text, const char *key)
{
    size_t length = strlen(key);

    for (const char *line = text; line; line = strchr(line, '\n')) {
        line += *line == '\n';
        if (!strncmp(line, key, length) && line[length] && strchr(" \t:", line[length]))
            return line + length + strspn(line + length, " \t:");
    }
    return NULL;
}

bool procfs_number(const char *text, const char *key, uint64_t *value)
{
    const char *field = procfs_field(text, key);

    if (field)
        *value = strtoull(field, NULL, 10);
    return field != NULL;
}

char *procfs_chosen(char *text)
{
    char *open = text ? strchr(text, '[') : NULL;

    if (!open)
        return text;
    open[strcspn(open, "]")] = '\0';
    return open + 1;
}

char *procfs_disk_directory(struct arena *arena, dev_t device)
{
    char *link = arena_printf(arena, "/sys/dev/block/%u:%u", major(device), minor(device));
    char real[PATH_MAX];

    if (!access(arena_printf(arena, "%s/partition", link), F_OK))
        link = arena_printf(arena, "%s/..", link);
    return realpath(link, real) ? arena_strdup(arena, real) : NULL;
}

uint64_t procfs_disk_number(dev_t device, const char *file, uint64_t otherwise)
{
    struct arena arena = {0};
    const char *disk = procfs_disk_directory(&arena, device);
    const char *text = disk ? procfs_read(&arena, arena_printf(&arena, "%s/%s", disk, file)) : NULL;
    uint64_t number = text ? strtoull(text, NULL, 10) : otherwise;

    arena_free(&arena);
    return number;
}
