#include "proto/numbers.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "proto/alloc.h"
#include "proto/bounds.h"
#include "proto/job.h"
#include "proto/text.h"
#include "proto/units.h"

#define DIGITS "0123456789"
#define MAX_NESTING 16

struct scanner {
    struct number_reader *reader;
    const char *text, *at;
    uint64_t time_unit; /* 0 for sizes */
    unsigned depth;
    struct error *err;
};

static int malformed(const struct scanner *scanner)
{
    return fail(scanner->err, "'%s' is not a %s", scanner->text,
                scanner->time_unit ? "time; write it as 30s, 500ms or 2m"
                                   : "number or size; write it as 4096, 4k or 2g");
}

static int too_large(const struct scanner *scanner)
{
    return fail(scanner->err, "'%s' is too large; the limit is %s", scanner->text,
                scanner->time_unit ? "nine years" : spell_size(MAX_SIZE).text);
}

static int multiply(const struct scanner *scanner, uint64_t *value, uint64_t factor)
{
    if (__builtin_mul_overflow(*value, factor, value) ||
        *value > (scanner->time_unit ? MAX_TIME : MAX_SIZE))
        return too_large(scanner);
    return 0;
}

static char peek(struct scanner *scanner)
{
    scanner->at += strspn(scanner->at, " \t");
    return *scanner->at;
}

/* Leaves 0 if there is none. */
static int scan_unit(struct scanner *scanner, uint64_t *unit)
{
    static const char sizes[] = "b k|kb|ki|kib m|mb|mi|mib g|gb|gi|gib t|tb|ti|tib p|pb|pi|pib";
    static const char times[] = "ns|nsec us|usec ms|msec s|sec|secs m|min|mins h|hour|hours d|day";
    static const uint64_t time_units[] = {1,           MICROSECOND,   MILLISECOND,   SECOND,
                                          60 * SECOND, 3600 * SECOND, 86400 * SECOND};
    char word[8] = "";
    size_t length = 0;
    int found;

    *unit = 0;
    for (peek(scanner); isalpha((unsigned char)*scanner->at) && length + 1 < sizeof word;)
        word[length++] = *scanner->at++;
    if (!length)
        return 0;
    found = words_find(scanner->time_unit ? times : sizes, word);
    if (found < 0)
        return malformed(scanner);
    *unit = scanner->time_unit ? time_units[found] : UINT64_C(1) << (10 * found);
    if (scanner->time_unit || length != strlen("kib"))
        return 0;
    scanner->reader->saw_kib = true;
    for (int power = 0; scanner->reader->like_fio && power < found; power++)
        *unit = *unit / 1024 * 1000;
    return 0;
}

static int scan_digits(struct scanner *scanner, unsigned base, uint64_t *value, uint64_t *scale)
{
    static const char digits[] = DIGITS "abcdef";
    const char *start = scanner->at, *digit;

    while ((digit = memchr(digits, tolower((unsigned char)*scanner->at), base))) {
        if (multiply(scanner, value, base) || (scale && multiply(scanner, scale, base)))
            return -1;
        *value += (uint64_t)(digit - digits);
        scanner->at++;
    }
    return scanner->at == start ? malformed(scanner) : 0;
}

static int scan_number(struct scanner *scanner, uint64_t *value)
{
    bool hexadecimal = !strncasecmp(scanner->at, "0x", 2);
    uint64_t divisor = 1, unit, common;

    *value = 0;
    scanner->at += hexadecimal ? 2 : 0;
    if (*scanner->at != '.' && scan_digits(scanner, hexadecimal ? 16 : 10, value, NULL))
        return -1;
    if (*scanner->at == '.' && !hexadecimal) {
        scanner->at++;
        if (scan_digits(scanner, 10, value, &divisor))
            return -1;
        scanner->reader->saw_fraction = true;
    }
    if (scan_unit(scanner, &unit))
        return -1;
    if (!unit && divisor == 1000)
        return fail(scanner->err, "'%s' could be a fraction or thousands; write it with no point",
                    scanner->text);
    unit = unit ? unit : scanner->time_unit ? scanner->time_unit : 1;
    common = greatest_common_divisor(unit, divisor);
    if (*value % (divisor / common))
        return fail(scanner->err, "'%s' is not a whole number%s; use a smaller unit", scanner->text,
                    scanner->time_unit ? " of nanoseconds" : "");
    *value /= divisor / common;
    return multiply(scanner, value, unit / common);
}

static int scan_expression(struct scanner *scanner, size_t level, uint64_t *value);

static int scan_atom(struct scanner *scanner, uint64_t *value)
{
    uint64_t unit;

    if (peek(scanner) != '(')
        return scan_number(scanner, value);
    if (scanner->time_unit)
        return fail(scanner->err, "fio counts a time in parentheses in microseconds, which is "
                                  "easily misread; write the result, with its unit");
    scanner->at++;
    if (++scanner->depth > MAX_NESTING)
        return malformed(scanner);
    if (scan_expression(scanner, 0, value))
        return -1;
    scanner->depth--;
    if (peek(scanner) != ')')
        return malformed(scanner);
    scanner->at++;
    return scan_unit(scanner, &unit) || multiply(scanner, value, unit ? unit : 1) ? -1 : 0;
}

static int apply(const struct scanner *scanner, char sign, uint64_t *value, uint64_t operand)
{
    uint64_t base = *value;

    if (sign == '^') {
        *value = 1;
        for (uint64_t i = 0; i < MIN(operand, 64); i++)
            if (multiply(scanner, value, base))
                return -1;
        return 0;
    }
    if (sign == '-' && operand > base)
        return fail(scanner->err, "'%s' comes out below zero; correct it", scanner->text);
    if ((sign == '/' || sign == '%') && !operand)
        return fail(scanner->err, "'%s' divides by zero; correct it", scanner->text);
    if (sign == '+' || sign == '-')
        *value = sign == '+' ? base + operand : base - operand;
    else if (sign != '*')
        *value = sign == '/' ? base / operand : base % operand;
    return multiply(scanner, value, sign == '*' ? operand : 1);
}

static int scan_expression(struct scanner *scanner, size_t level, uint64_t *value)
{
    static const char *const signs[] = {"+-", "*/%", "^"}; /* loosest first */

    if (level == sizeof signs / sizeof *signs)
        return scan_atom(scanner, value);
    if (scan_expression(scanner, level + 1, value))
        return -1;
    while ((scanner->depth || scanner->reader->arithmetic) && peek(scanner) &&
           strchr(signs[level], *scanner->at)) {
        char sign = *scanner->at++;
        uint64_t operand;

        if (scan_expression(scanner, level + 1, &operand) || apply(scanner, sign, value, operand))
            return -1;
    }
    return 0;
}

static int scan_all(struct scanner *scanner, uint64_t *value)
{
    if (peek(scanner) == '-')
        return fail(scanner->err, "'%s' is below zero; give a positive value", scanner->text);
    if (scan_expression(scanner, 0, value))
        return -1;
    return peek(scanner) ? malformed(scanner) : 0;
}

int read_size(struct number_reader *reader, const char *text, uint64_t *size, struct error *err)
{
    return scan_all(&(struct scanner){reader, text, text, 0, 0, err}, size);
}

int read_time(struct number_reader *reader, const char *text, uint64_t unit, uint64_t *ns,
              struct error *err)
{
    return scan_all(&(struct scanner){reader, text, text, unit, 0, err}, ns);
}

int read_decimal(const char *text, double *value, struct error *err)
{
    char *end;

    *value = strtod(text, &end);
    if (end == text || *end || text[strspn(text, DIGITS ".")])
        return fail(err, "'%s' is not a number; write it as 20 or 0.8", text);
    return 0;
}

int read_boolean(const char *text)
{
    return words_find("0|false|no|off 1|true|yes|on", text);
}

int lease_parse(const char *text, uint64_t *ns, struct error *err)
{
    if (read_time(&(struct number_reader){0}, text, SECOND, ns, err) || *ns < LEAST_LEASE ||
        *ns > MAX_LEASE)
        return fail(err, "--lease %s: give a time from 2s to 24h", text);
    return 0;
}
