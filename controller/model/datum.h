/* A value whose type only the data knows: an argument of a statement, or a cell of a query. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct datum {
    enum {
        DATUM_NULL,
        DATUM_INTEGER,
        DATUM_REAL,
        DATUM_TEXT,
        DATUM_DOCUMENT, /* text that a view says is JSON */
    } kind;
    int64_t integer;
    double real;
    const char *text;
};

#define NO_DATUM ((struct datum){.kind = DATUM_NULL})
#define INTEGER(value) ((struct datum){DATUM_INTEGER, .integer = (int64_t)(value)})
#define REAL(value) ((struct datum){DATUM_REAL, .real = (value)}) /* NAN is null */
#define TEXT(value) ((struct datum){DATUM_TEXT, .text = (value)}) /* and so is NULL */

/* A row of a query. Before the first comes one with only the names. */
struct query_row {
    const char **names;
    const struct datum *values; /* NULL in that one */
    size_t count;
};
