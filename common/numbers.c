#include "common/numbers.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/alloc.h"
#include "common/text.h"
#include "common/units.h"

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

struct unit {
    const char *words;
    uint64_t value;
    uint64_t value_to_fio; /* only where fio reads the word as a power of 1000 */
};

static const struct unit size_units[] = {
    {"b", .value = 1},
    {"k kb ki", .value = UINT64_C(1) << 10},
    {"m mb mi", .value = UINT64_C(1) << 20},
    {"g gb gi", .value = UINT64_C(1) << 30},
    {"t tb ti", .value = UINT64_C(1) << 40},
    {"p pb pi", .value = UINT64_C(1) << 50},
    {"kib", UINT64_C(1) << 10, 1000},
    {"mib", UINT64_C(1) << 20, 1000000},
    {"gib", UINT64_C(1) << 30, 1000000000},
    {"tib", UINT64_C(1) << 40, 1000000000000},
    {"pib", UINT64_C(1) << 50, 1000000000000000},
    {0},
};

static const struct unit time_units[] = {
    {"ns nsec", .value = 1},
    {"us usec", .value = MICROSECOND},
    {"ms msec", .value = MILLISECOND},
    {"s sec secs", .value = SECOND},
    {"m min mins", .value = 60 * SECOND},
    {"h hour hours", .value = 3600 * SECOND},
    {"d day", .value = 86400 * SECOND},
    {0},
};

/* Leaves 0 if there is none. */
static int scan_unit(struct scanner *scanner, uint64_t *value)
{
    const struct unit *unit = scanner->time_unit ? time_units : size_units;
    char word[8] = "";
    size_t length = 0;

    *value = 0;
    for (peek(scanner); isalpha((unsigned char)*scanner->at) && length + 1 < sizeof word;)
        word[length++] = *scanner->at++;
    if (!length)
        return 0;
    while (unit->words && !words_contain(unit->words, word))
        unit++;
    if (!unit->words)
        return malformed(scanner);
    if (scanner->reader->is_decimal && !scanner->time_unit) {
        *value = 1;
        for (uint64_t left = unit->value; left > 1; left >>= 10)
            *value *= strpbrk(word, "iI") ? 1024 : 1000;
        return 0;
    }
    scanner->reader->saw_kib |= unit->value_to_fio != 0;
    *value = scanner->reader->like_fio && unit->value_to_fio ? unit->value_to_fio : unit->value;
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
    if (words_contain("1 true yes on", text))
        return 1;
    return words_contain("0 false no off", text) ? 0 : -1;
}

uint64_t greatest_common_divisor(uint64_t a, uint64_t b)
{
    while (b) {
        uint64_t rest = a % b;

        a = b;
        b = rest;
    }
    return a;
}

uint64_t percent_of(uint64_t whole, uint64_t percent)
{
    return whole / 100 * percent + whole % 100 * percent / 100;
}
