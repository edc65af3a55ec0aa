/* A file of lines NAME = VALUE, however it was typed or saved. It knows none of the names. */
#pragma once

#include "proto/alloc.h"

struct config_line {
    const char *name, *value; /* a name has '-' for any '_'; a value may be empty */
    const char *place;        /* FILE:LINE */
};

struct config {
    struct config_line *lines;
    size_t count;
};

int config_read(const char *path, struct config *config, struct arena *arena, struct error *err);
