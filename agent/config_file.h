/* A file of lines NAME = VALUE, however it was typed or saved. It knows none of the names. */
#pragma once

#include "common/alloc.h"

struct config_line {
    const char *name, *value; /* a name has '-' for any '_'; a value may be empty */
    const char *place;        /* FILE:LINE */
};

struct config_file {
    struct config_line *lines;
    size_t count;
};

int config_file_read(const char *path, struct config_file *file, struct arena *arena,
                     struct error *err);

/* An absolute path. A relative one is taken from `base`: a directory with its slash, or "". */
char *config_file_path(const char *base, const char *path, struct arena *arena);
