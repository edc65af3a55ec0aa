/* Someone's own program: how both sides read a grant of one, and tell one file from another. */
#pragma once

#include <stdbool.h>

#include "common/alloc.h"

#define PROGRAM_FACT "program." /* and then its name; the value is program_hash */
#define MAX_ARGUMENTS 1024
#define MAX_ARGUMENT_BYTES 65536
#define MAX_PROGRAM_COPIES 256 /* of one job */

struct program_grant {
    char *name, *path;
};

/* Reads [NAME=]PATH. With no name, it is the last part of the path. */
int program_read_grant(const char *text, struct program_grant *grant, struct arena *arena,
                       struct error *err);

/* Whether a job's `program` stands for the grant of this name and path. */
bool program_answers_to(const char *name, const char *path, const char *program);

/* What follows the last slash. */
const char *program_base_name(const char *path);

/* Refuses all but a regular file that this process may execute. */
int program_check_file(const char *path, struct error *err);

/* As sha256sum prints it. NULL if the file cannot be read. */
char *program_hash(const char *path, struct arena *arena);
