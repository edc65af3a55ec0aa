/* The cells of a table, and one value as text for each format. Each of those appends to `out`. */
#pragma once

#include "common/json.h"
#include "controller/model/datum.h"
#include "controller/model/metric.h"
#include "controller/model/properties.h"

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
    UNIT_LEVELS, /* a column for each */
};

/* Programs get the cells that have a key, exactly. People get those with a title, scaled. */
struct cell {
    const char *key, *title;
    json_t *value; /* whatever is given the cell frees it */
    enum unit unit;
    bool only_if_varied; /* people do not get it if several rows all have one value */
};

struct cells {
    const struct cell *list;
    size_t count;
};

#define CELLS(...)                                \
    ((struct cells){(struct cell[]){__VA_ARGS__}, \
                    sizeof((struct cell[]){__VA_ARGS__}) / sizeof(struct cell)})

/* Text that is NULL, and a number that is NAN, are null. */
struct cell cell_text(const char *key, const char *title, const char *text);
struct cell cell_number(const char *key, const char *title, double number, enum unit unit);
struct cell cell_whole(const char *key, const char *title, double number, enum unit unit);
struct cell cell_datum(const char *key, const char *title, struct datum datum);
struct cell cell_flag(const char *key, bool flag);
struct cell cell_words(const char *key, const char *title, struct words words);
struct cell cell_properties(const char *key, const char *title, struct properties properties);
struct cell cell_levels(struct properties levels);
struct cell cell_in(enum unit unit, struct cell cell);
struct cell cell_if_varied(struct cell cell);

/* Takes over the cells, and makes an object of those with keys. */
json_t *cells_object(struct cells cells);

/* Control characters are written as escapes. NULL is empty. */
void cell_for_people(json_t *value, enum unit unit, struct text *out);
void cell_for_csv(const json_t *value, struct text *out);
char *spell_figure(double number, enum unit unit, struct arena *arena);
enum unit unit_of(const struct metric *metric);

void cell_escape_controls(const char *text, struct text *out);
void cell_escape_all_but_lines(const char *text, struct text *out); /* and tabs */
void cell_escape_markdown(const char *text, struct text *out);

/* The columns that text takes on a terminal. */
size_t cell_width(const char *text);

/* If it takes more than `width`, which is not 0, cuts it to end with a mark of one column. */
void cell_shorten(struct text *text, size_t width, const char *mark);

/* Appends the bar of a sparkline, for a value between `low` and `high`. */
void cell_bar(double value, double low, double high, struct text *out);
