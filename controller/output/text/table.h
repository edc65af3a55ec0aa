/*
 * Prints rows, and the prose beside them, to standard output in any format. Text is never able to
 * act on a terminal, a spreadsheet or a page.
 */
#pragma once

#include "common/map.h"
#include "controller/output/text/cells.h"

struct table;

/* A row of the table in formats.c. */
struct format {
    const char *name, *alias;
    void (*head)(struct table *table, struct cells row); /* optional; before the first row */
    void (*row)(struct table *table, struct cells row);
    void (*end)(struct table *table); /* optional */
    bool for_people;
    bool is_markdown; /* it is made to be passed on, so it says where it came from */
};

extern const struct format *const default_format;

/* NULL if there is none of that name. */
const struct format *format_find(const char *name, struct error *err);

/* Set the first few, and zero the rest. */
struct table {
    const struct format *format;
    bool spaced;            /* for people, a blank line comes first */
    bool is_bare;           /* its cells explain themselves, so plain columns get no titles */
    bool keeps_empty;       /* people get even the columns that have nothing in them */
    const char *expendable; /* the titles of columns to leave out, in turn, to fit a terminal */

    bool has_head;
    size_t row_count;
    struct map columns;
    struct arena arena;
};

/* Both take over the cells. The first prints only their keys, so an empty CSV has a header. */
void table_head(struct table *table, struct cells like);
void table_add(struct table *table, struct cells row);

/* Finishes the output, and frees what the table holds. The second only frees it. */
void table_end(struct table *table);
void table_abandon(struct table *table);

/* A visitor for the rows of a query, whose context is a table. */
void table_add_query_row(void *table, struct query_row row);

/* A line of prose. Like the next two, it is printed only in the formats for people. */
void prose_line(const struct format *format, const char *text_format, ...) PRINTF(2);

/* A paragraph, or an item of a list. On a terminal it is broken to fit; Markdown breaks at 72. */
void prose_paragraph(const struct format *format, bool spaced, const char *text);
void prose_item(const struct format *format, const char *text);

#define MAIL_WIDTH 72

/* Appends prose, which it cuts up, in lines. The first begins with `mark`, and the rest are
 * indented. */
void prose_wrap(char *prose, const char *mark, size_t width, bool is_markdown, struct text *out);

/* Someone's text, line by line. */
void prose_verbatim(const char *text);

/* For the files behind this header. */
void columns_add(struct table *table, struct cells row);
void columns_print(struct table *table);
char *prose_finish(const struct format *format, struct text *text, struct arena *arena);
size_t terminal_width(void); /* SIZE_MAX if the output is not to one */
