/* The text files that the build puts into the program: SQL, plans, help and the report's page. */
#pragma once

struct embedded_file {
    const char *path; /* from the top of the source tree */
    const char *text;
};

/* Sorted by path. The last has none. */
extern const struct embedded_file embedded_files[];

/* NULL if there is no such file. */
const char *embedded_text(const char *prefix, const char *name, const char *suffix);
