/* Writes the files that a guest starts with. */
#pragma once

#include "common/map.h"
#include "common/text.h"

struct initramfs {
    int fd;
    struct archive *archive;
    struct map paths;
    bool has_failed;
    struct arena arena;
};

int initramfs_begin(struct initramfs *initramfs, struct error *err);

/* Paths are from the root, and their directories are made. The first file of a path is kept. */
void initramfs_add(struct initramfs *initramfs, const char *path, unsigned mode, const void *data,
                   size_t size);
void initramfs_add_text(struct initramfs *initramfs, const char *path, const char *text);
void initramfs_add_directory(struct initramfs *initramfs, const char *path);

/* Returns a descriptor of it, which the caller closes. */
int initramfs_finish(struct initramfs *initramfs, struct error *err);
