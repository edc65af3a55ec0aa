#include "common/embedded.h"

#include <stdlib.h>
#include <string.h>

#include "common/alloc.h"

const char *embedded_text(const char *prefix, const char *name, const char *suffix)
{
    char *path = xprintf("%s%s%s", prefix, name, suffix);
    const struct embedded_file *file = embedded_files;

    while (file->path && strcmp(file->path, path) != 0)
        file++;
    free(path);
    return file->text;
}
