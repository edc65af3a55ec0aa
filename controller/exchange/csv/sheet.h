/* The text of a CSV file as columns of cells, whichever way a spreadsheet has saved it. */
#pragma once

#include "common/text.h"

#define MOST_ROWS 1000000
#define MOST_COLUMNS 256

struct sheet_column {
    const char *name;   /* in lower case */
    const char **cells; /* one for each row, trimmed. All are UTF-8, and some are not empty */
    bool is_fact;       /* it describes machines, and is dropped if it changes on one in a run */
    bool may_lack;      /* an empty cell is no oversight */
};

struct sheet {
    struct sheet_column *list; /* each has a name of its own */
    size_t count;
    size_t *lines; /* on which each row begins, from 1 */
    size_t rows;   /* at least one */
    char delimiter;
};

/*
 * The text's lines end in \n. The header is the fullest row before the figures that names a metric.
 * What is above it is passed over, and so are blank rows, comments, repeats of the header, empty
 * columns and a nameless column that numbers the rows. All of the sheet lives in the arena.
 */
int sheet_read(const char *text, struct sheet *sheet, struct arena *arena, struct error *err);

/* NULL if there is none of that name. */
struct sheet_column *sheet_find(const struct sheet *sheet, const char *name);

/* Puts a cell's line and column before the message, and yields -1. */
#define fail_at_cell(err, sheet, row, name) \
    fail_at(err, "line %zu, column %s", (sheet)->lines[row], name)
