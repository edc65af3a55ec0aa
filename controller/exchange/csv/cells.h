/* What one cell of a CSV file may hold: a name, a figure or a date. */
#pragma once

#include "controller/model/metric.h"

/* Names match in any letter case, and with spaces or hyphens for underscores. */
bool cell_names_match(const char *a, const char *b);

/* NULL if it names none. */
const struct metric *cell_metric(const char *name);

struct metric_names {
    char text[400];
};

/* A list, for a message. */
struct metric_names cell_metric_names(void);

bool cell_is_utf8(const char *cell);

/* Whether it is empty, or says NA as R or a spreadsheet does. */
bool cell_is_missing(const char *cell);

/* A set of decimal marks. Whichever is not the decimal mark may part thousands. */
enum {
    MARK_POINT = 1,
    MARK_COMMA = 2,
    MARK_EITHER = MARK_POINT | MARK_COMMA,
};

/* Those with which it is a number: 1.5 has one, 1.500 and 15 have both, and a word has none. */
unsigned cell_marks(const char *cell);

/* What the whole file shows of how its numbers are written. */
struct notation {
    unsigned marks; /* of the figures that can be read only one way */
    char delimiter;
};

/* NAN if it is missing. It fails unless it is a number that a double holds, and not negative. */
int cell_figure(const char *cell, struct notation notation, double *figure, struct error *err);

/* ISO 8601, in UTC unless it says otherwise, as milliseconds since 1970; NAN if it is missing. */
int cell_time(const char *cell, double *time_ms, struct error *err);
