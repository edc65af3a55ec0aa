/* Reading the text files of /proc and /sys. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "common/alloc.h"

/* The file's text without white space at its ends, or NULL. */
char *procfs_read(struct arena *arena, const char *path);

/* The rest of the line that starts with the word `key`, past any colon; NULL if there is none. */
const char *procfs_field(const char *text, const char *key);

bool procfs_number(const char *text, const char *key, uint64_t *value);

/* Of "always [madvise] never", the word in brackets. Other text is returned as it is. */
char *procfs_chosen(char *text);

/* The directory in /sys of the whole disk that holds a device, or NULL. */
char *procfs_disk_directory(struct arena *arena, dev_t device);

/* The number in a file of that directory, or `otherwise`. */
uint64_t procfs_disk_number(dev_t device, const char *file, uint64_t otherwise);
