/* Files that are read and replaced whole; and their paths. */
#pragma once

#include <stddef.h>

#include "common/error.h"
#include "common/text.h"

/* Appends all of a descriptor's input to `out`. Returns -1 with errno; EFBIG past `limit`. */
int file_read_fd(int fd, size_t limit, struct text *out);
int file_read(const char *path, size_t limit, struct text *out);

/* Returns -1 with errno. */
int file_write_all(int fd, const void *data, size_t size);

#define FILE_DRAFT_MARK ".draft-" /* follows the name of a file that is still being written */

/* A name for a draft of `path`, beside it. The caller frees it. */
char *file_draft_name(const char *path);

/*
 * After a failure or a crash the path holds the old contents or the new. No draft is left, unless
 * SIGKILL comes on a filesystem without O_TMPFILE. The mode is 0600.
 */
int file_replace(const char *path, const void *data, size_t size, struct error *err);

/* The same, but a file that exists is left as it is, and that is success. */
int file_create_once(const char *path, const void *data, size_t size, struct error *err);

/*
 * file_replace for a file that the user named: it follows a link, keeps an old file's mode or obeys
 * the umask, and writes straight to a pipe or a device.
 */
int file_write_output(const char *path, const void *data, size_t size, struct error *err);

/* As mkdir -p, with mode 0700. */
int file_make_directories(const char *path, struct error *err);

/* `path` from the root, with no link resolved. The caller frees it. */
char *file_absolute(const char *path);

/* What follows `root` in a normalised path that is, or is under, it; otherwise NULL. */
const char *file_beneath(const char *root, const char *path);

/* $VARIABLE/NAME, or else $HOME/FALLBACK/NAME; NULL with neither. The caller frees it. */
char *file_xdg_path(const char *variable, const char *fallback, const char *name);
