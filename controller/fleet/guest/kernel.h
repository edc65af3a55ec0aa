/* A kernel for a guest: an image, a build tree, or a Debian package, packed or unpacked. */
#pragma once

#include "common/map.h"
#include "common/text.h"
#include "controller/fleet/guest/arch.h"

#define MAX_KERNEL_FILE_BYTES ((size_t)1 << 30)

struct kernel_module {
    const char *name;
    const char *path; /* or NULL, and it is this part of the kernel's spool: */
    uint64_t offset, size;
    struct text contents; /* once it has been needed, so that a later build cannot change it */
};

struct kernel {
    const char *path;
    const struct guest_arch *arch; /* NULL if its image does not say */
    struct text image;
    struct text config; /* empty if it is not known */
    struct map modules; /* by name, with _ for - */
    int spool;          /* a package's modules; otherwise -1 */
    struct arena arena;
};

/* A package is unpacked into a file in `scratch`. Free it whether this succeeds or not. */
int kernel_read(struct kernel *kernel, const char *path, const char *scratch, struct error *err);
void kernel_free(struct kernel *kernel);

/*
 * Fails with the names of all the options that its configuration lacks. `needs` has OPTION for what
 * must be built in, and OPTION:MODULE for what may be a module, parted by spaces.
 */
int kernel_require(const struct kernel *kernel, const char *needs, struct error *err);

bool kernel_has_module(const struct kernel *kernel, const char *name);

/* Adds a module to a map of pointers, after those that it depends on; unless it has none such. */
int kernel_gather_module(struct kernel *kernel, const char *name, struct map *gathered,
                         struct arena *arena, struct error *err);

/* Writes it as if it were installed under `directory`, with the modules that have been gathered. */
int kernel_write(struct kernel *kernel, const struct map *gathered, const char *directory,
                 struct error *err);

/* For package.c. It returns NULL unless the path is that of a module. */
struct kernel_module *kernel_note_module(struct kernel *kernel, const char *path);

/* package.c */
int kernel_read_package(struct kernel *kernel, const char *scratch, struct error *err);

/* Undoes any compression, in place. */
int kernel_decompress(struct text *contents, struct error *err);
