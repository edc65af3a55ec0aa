/* Splitting text into records and fields, which libcsv does. */
#pragma once

#include "common/text.h"

struct record {
    const char *start; /* in the text */
    size_t line;
    struct words fields; /* trimmed, and without the empty ones at the end: at least one is left */
    size_t width;        /* with those */
};

struct records {
    struct record *list;
    size_t count;
};

struct splitting {
    char delimiter;
    size_t first_line; /* the number of the text's first */
    size_t most;       /* it stops when it has this many records */
    bool is_strict;    /* a stray quote is an error */
};

/* Blank records are left out. It fails on one that is too wide, and keeps those before. */
int records_split(const char *text, struct splitting how, struct records *records,
                  struct arena *arena, struct error *err);
