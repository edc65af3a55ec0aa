#include "controller/exchange/csv/cells.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "common/text.h"
#include "proto/capture.h"
#include "proto/job_bounds.h"

#define DIGITS "0123456789"
#define LONGEST_NUMBER 64
#define LEAST_FIGURE 1e-15
#define FIGURE_LIMIT 0x1p53 /* from here on, a double does not hold every whole number */

static int fold(char letter)
{
    return letter == ' ' || letter == '-' ? '_' : tolower((unsigned char)letter);
}

bool cell_names_match(const char *a, const char *b)
{
    for (; *a && fold(*a) == fold(*b); a++)
        b++;
    return !*a && !*b;
}

static const struct metric any_capture = {.source = SOURCE_CAPTURE};

const struct metric *cell_metric(const char *name)
{
    for (const struct metric *one = metrics; one < metrics + METRICS; one++)
        if (cell_names_match(one->name, name))
            return one;
    return text_starts_with(name, CAPTURE_PREFIX) && entry_name_is_valid(name) ? &any_capture
                                                                               : NULL;
}

struct metric_names cell_metric_names(void)
{
    struct metric_names names;
    struct text list = {0};

    for (size_t m = 0; m < METRIC_PHASE; m++)
        text_join(&list, ", ", metrics[m].name);
    snprintf(names.text, sizeof names.text, "%s or phase.NAME", text_string(&list));
    text_free(&list);
    return names;
}

bool cell_is_utf8(const char *cell)
{
    uint32_t code;

    for (size_t length; *cell; cell += length)
        if (!(length = utf8_decode(cell, &code)))
            return false;
    return true;
}

bool cell_is_missing(const char *cell)
{
    return !*cell || !strcasecmp(cell, "NA") || !strcasecmp(cell + (*cell == '#'), "N/A");
}

/* Copies the digits before the decimal mark, which may be in groups of three. */
static const char *copy_whole_part(const char *at, char mark, char **out)
{
    size_t digits = strspn(at, DIGITS);
    char separator = at[digits];
    bool may_group = digits >= 1 && digits <= 3 && *at != '0' && separator && separator != mark &&
                     strchr(".,' ", separator);

    *out = mempcpy(*out, at, digits);
    for (at += digits; may_group && *at == separator && strspn(at + 1, DIGITS) == 3; at += 4)
        *out = mempcpy(*out, at + 1, 3);
    return at;
}

/* NAN unless it is a number with that decimal mark. */
static double read_with_mark(const char *cell, char mark)
{
    char plain[LONGEST_NUMBER + 1], *out = plain, *end;
    double number;

    if (strlen(cell) > LONGEST_NUMBER)
        return NAN;
    if (*cell == '-' || *cell == '+')
        *out++ = *cell++;
    for (cell = copy_whole_part(cell, mark, &out); *cell; cell++) {
        if (*cell != mark && !strchr(DIGITS "eE+-", *cell))
            return NAN;
        *out++ = *cell == mark ? '.' : *cell;
    }
    *out = '\0';
    number = strtod(plain, &end);
    return end == plain || *end ? (double)NAN : number;
}

unsigned cell_marks(const char *cell)
{
    return (isnan(read_with_mark(cell, '.')) ? 0u : MARK_POINT) |
           (isnan(read_with_mark(cell, ',')) ? 0u : MARK_COMMA);
}

/* Where commas part the cells and nothing says otherwise, a point is what programs mean by it. */
static int choose_reading(const char *cell, struct notation notation, double *figure,
                          struct error *err)
{
    double by_point = read_with_mark(cell, '.'), by_comma = read_with_mark(cell, ',');

    if (isnan(by_point) || isnan(by_comma) || by_point == by_comma)
        *figure = isnan(by_point) ? by_comma : by_point;
    else if (notation.marks == MARK_POINT || notation.marks == MARK_COMMA)
        *figure = notation.marks == MARK_POINT ? by_point : by_comma;
    else if (!notation.marks && notation.delimiter == ',' && strchr(cell, '.'))
        *figure = by_point;
    else
        return fail(err,
                    "'%s' could be %.15g or %.15g; write the figures with no thousands separator, "
                    "or if that is a decimal mark, add a 0 to this one",
                    cell, fmin(by_point, by_comma), fmax(by_point, by_comma));
    return 0;
}

int cell_figure(const char *cell, struct notation notation, double *figure, struct error *err)
{
    *figure = NAN;
    if (cell_is_missing(cell) || !strcmp(cell, "-") || !strcasecmp(cell, "null"))
        return 0;
    if (choose_reading(cell, notation, figure, err))
        return -1;
    if (isnan(*figure))
        return fail(err,
                    "'%.64s' is not a figure; write a number with no unit, or leave the cell empty "
                    "if nothing was measured",
                    cell);
    if (*figure < 0)
        return fail(err, "%s is negative; correct it, or leave the cell empty", cell);
    if (*figure >= FIGURE_LIMIT || (*figure > 0 && *figure < LEAST_FIGURE))
        return fail(err, "%s is past the limits of a figure, 10^-15 and 2^53; check its unit",
                    cell);
    *figure = fabs(*figure); /* of -0 */
    return 0;
}

/* Each of these returns what follows, or NULL. */
static const char *read_date(const char *at, struct tm *parts)
{
    if (strspn(at, DIGITS) != 4)
        return NULL;
    return strptime(at, at[4] == '/' ? "%Y/%m/%d" : "%Y-%m-%d", parts);
}

static const char *read_clock(const char *at, struct tm *parts, double *fraction)
{
    double worth = 1;

    at = strptime(at, "%H:%M", parts);
    if (at && *at == ':')
        at = strptime(at, ":%S", parts);
    if (at && (*at == '.' || *at == ','))
        for (at++; isdigit((unsigned char)*at); at++)
            *fraction += (*at - '0') * (worth /= 10);
    return at;
}

static const char *read_zone(const char *at, long *offset)
{
    struct tm zone = {0};

    at += *at == ' ';
    if (!*at || !strcasecmp(at, "UTC") || !strcasecmp(at, "Z"))
        return "";
    at = strptime(at, "%z", &zone);
    *offset = zone.tm_gmtoff;
    return at;
}

int cell_time(const char *cell, double *time_ms, struct error *err)
{
    struct tm parts = {0};
    const char *at = read_date(cell, &parts);
    int day = parts.tm_mday;
    double fraction = 0;
    long offset = 0;

    *time_ms = NAN;
    if (cell_is_missing(cell))
        return 0;
    if (at && *at && strchr("Tt ", *at))
        at = read_clock(at + 1, &parts, &fraction);
    at = at ? read_zone(at, &offset) : NULL;
    *time_ms = (double)(timegm(&parts) - offset) * 1e3 + floor(fraction * 1e3 + 1e-6);
    /* timegm turns the 30th of February into a day of March. */
    if (!at || *at || parts.tm_mday != day || *time_ms < 0 || parts.tm_year + 1900 >= 9999)
        return fail(err,
                    "'%.64s' is not a date in ISO 8601, from 1970 on; write it as 2025-03-31 or "
                    "2025-03-31T14:05:00Z, since other forms can be read in several ways",
                    cell);
    return 0;
}
