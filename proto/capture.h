/*
 * The patterns of capture.NAME, which pick a figure out of a line of a program's output. They are
 * POSIX extended regular expressions, with \d, \s and \w added.
 */
#pragma once

#include <regex.h>
#include <stdbool.h>

#include "common/error.h"

#define CAPTURE_PREFIX "capture."
#define MAX_PATTERN_BYTES 512

/* It refuses one that would take long to compile. On success, call regfree. */
int capture_compile(regex_t *compiled, const char *pattern, struct error *err);

/*
 * Returns 1 with the figure: that of the pattern's first group, or of all of it if it has none.
 * Returns 0 if the line does not match, and -1 if what matches is not one whole number from 0 up.
 */
int capture_read(const regex_t *compiled, const char *line, double *figure, struct error *err);
