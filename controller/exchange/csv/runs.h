/* Any benchmark's figures, as a CSV file with a row for each result. See docs/importing.md. */
#pragma once

#include "controller/model/import.h"

struct csv_run {
    const char *name;     /* in the column run; NULL if there is none */
    struct import import; /* with one digest. The caller gives its run a command and a lab */
};

struct csv_runs {
    struct csv_run *list; /* oldest first */
    size_t count;
    const struct metric *metric;      /* that they are judged by, unless another is asked for */
    struct words labels, facts, axes; /* what the factors have become */
};

/* The text is UTF-8, and is changed. Each run's plan is named after the file. */
int csv_runs_read(char *text, const char *file_name, struct csv_runs *runs, struct arena *arena,
                  struct error *err);
