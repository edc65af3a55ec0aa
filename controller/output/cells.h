/* One value, as text for each format. Each function appends to `out`. */
#pragma once

#include "controller/metrics.h"
#include "controller/row.h"
#include "proto/text.h"

enum unit {
    UNIT_PLAIN,
    UNIT_BYTES,
    UNIT_BYTES_PER_S,
    UNIT_NS,
    UNIT_COUNT,
    UNIT_SPREAD, /* a fraction, as ±N% */
    UNIT_SHARE,  /* a fraction, as N% */
    UNIT_RATIO,
    UNIT_FIGURE, /* text that lines up as a number does */
    UNIT_DATE,   /* ISO 8601, cut to the minute */
    UNIT_LEVELS, /* an object, which gets a column for each of its keys */
};

/* Control characters are written as escapes. NULL is empty. */
void cell_for_people(json_t *value, enum unit unit, struct text *out);
char *cell_number(double number, enum unit unit, struct arena *arena);
void cell_escape_controls(const char *text, struct text *out);
void cell_escape_all_but_lines(const char *text, struct text *out); /* and tabs */

void cell_escape_markdown(const char *text, struct text *out);
void cell_for_csv(const json_t *value, struct text *out);

enum unit cell_unit_of(enum quantity quantity);

/* The columns that text takes on a terminal. */
size_t cell_width(const char *text);

/* If it takes more than `width`, which is not 0, cuts it to end with a mark of one column. */
void cell_shorten(struct text *text, size_t width, const char *mark);
