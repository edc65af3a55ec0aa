/* What the files of a job with no `filename` are called. */
#pragma once

#include <stdbool.h>

#include "proto/iolab.pb-c.h"

#define MAX_FILE_NAME_BYTES 200 /* which leaves room for a label's suffix */

struct file_name {
    char text[MAX_FILE_NAME_BYTES + 2]; /* one that is too long is cut just past the limit */
};

/* By the last part of filename_format. It allocates nothing, and a '/' in the name becomes '_'. */
void file_name_make(struct file_name *name, const char *format, const char *stem, unsigned thread,
                    uint64_t number);

/* Whether a format, which may be NULL for the default, has a keyword such as "$jobnum". */
bool file_format_has(const char *format, const char *keyword);

/* Whether all its threads have the same files. */
bool job_shares_files(const Iolab__Job *job);
