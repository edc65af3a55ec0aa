/*
 * Prints rows to standard output in one of the four formats. A row is a JSON object. JSON and CSV
 * give every key, exactly; a table and Markdown give the chosen columns, scaled for people. Text is
 * never able to act on a terminal, a spreadsheet or a page.
 */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "controller/output/cells.h"
#include "proto/error.h"

enum format {
    FORMAT_TABLE,
    FORMAT_JSON,
    FORMAT_CSV,
    FORMAT_MARKDOWN,
};

int format_parse(const char *name, enum format *format, struct error *err);
bool format_is_for_people(enum format format);

/* For people, a column with nothing in it is left out. */
struct column {
    const char *key, *title;
    enum unit unit;
    bool only_if_varied; /* left out too if several rows all have one value */
};

struct table {
    enum format format;
    const struct column *columns; /* ends with one that has no key. NULL: every key, as it is */
    bool spaced;                  /* for people, a blank line comes first */
    const char
        *expendable; /* the titles of columns to leave out, in turn, until it fits a terminal */
    size_t row_count;
    json_t *keys, *rows;
};

/* Optional: the keys, so that a CSV with no rows still has its header. */
void table_set_keys(struct table *table, json_t *keys);

void table_add(struct table *table, json_t *row);
void table_add_new(struct table *table, json_t *row); /* takes over the reference */

/* Finishes the output, and frees what the table holds. */
void table_end(struct table *table);

/* Frees it, and prints no more. */
void table_abandon(struct table *table);

/* All three, for an array of rows. */
void table_print(enum format format, const struct column *columns, json_t *rows);

/* For a table that turned out to have no rows: in CSV, prints the header that it would have had. */
void table_say_keys(enum format format, const char *header);

/* A line of prose beside a table. It is printed only in the formats for people. */
void table_say(enum format format, const char *text_format, ...) PRINTF(2);

/* A paragraph, or an item of a list. On a terminal it is broken to fit; Markdown breaks at 72. */
void table_say_wrapped(enum format format, bool spaced, const char *text);
void table_say_item(enum format format, const char *text);

/* Someone's text, line by line, whatever the format. */
void table_say_lines(const char *text);
