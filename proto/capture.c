#include "proto/capture.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "common/text.h"

#define MOST_ATOMS 1024
#define MOST_DEPTH 16
#define MOST_QUOTED 80

/* regcomp makes a copy of an atom for each time that it may repeat, so these count the copies. */
struct translator {
    const char *at;
    struct text out;
    unsigned long atoms[MOST_DEPTH], last; /* of each group that is open; of the latest atom */
    size_t depth;
};

/* What goes between brackets to stand for \d, \s or \w, or for their opposites; or NULL. */
static const char *class_of(char letter)
{
    static const char *const classes[] = {"0-9", "[:space:]", "[:alnum:]_"}, letters[] = "dsw";
    const char *found = letter ? strchr(letters, tolower((unsigned char)letter)) : NULL;

    return found ? classes[found - letters] : NULL;
}

static void copy(struct translator *own, size_t most)
{
    size_t length = strnlen(own->at, most);

    text_append(&own->out, own->at, length);
    own->at += length;
}

static void copy_brackets(struct translator *own)
{
    copy(own, own->at[1] == '^' ? 2 : 1);
    copy(own, *own->at == ']');
    while (*own->at && *own->at != ']') {
        const char *end = text_starts_with(own->at, "[:") ? strstr(own->at, ":]") : NULL;

        if (*own->at == '\\' && islower((unsigned char)own->at[1]) && class_of(own->at[1])) {
            text_printf(&own->out, "%s", class_of(own->at[1]));
            own->at += 2;
        } else {
            copy(own, end ? (size_t)(end + 2 - own->at) : 1);
        }
    }
    copy(own, 1);
}

static int copy_escape(struct translator *own, struct error *err)
{
    unsigned char letter = (unsigned char)own->at[1];

    if (class_of(own->at[1])) {
        text_printf(&own->out, "[%s%s]", isupper(letter) ? "^" : "", class_of(own->at[1]));
        own->at += 2;
    } else if (isalnum(letter)) {
        return fail(err, "a pattern has no \\%c; it may use \\d, \\s and \\w", letter);
    } else {
        copy(own, 2);
    }
    return 0;
}

/* How many copies "+" or "{M,N}" adds. */
static unsigned long further_copies(const char *at)
{
    unsigned long most;
    char *end;

    if (*at != '{')
        return *at == '+';
    most = strtoul(at + 1, &end, 10);
    if (*end == ',')
        most = MAX(most, strtoul(end + 1, NULL, 10));
    return MIN(most, MOST_ATOMS);
}

static int copy_piece(struct translator *own, struct error *err)
{
    if (strchr("*+?{", *own->at)) {
        unsigned long more = own->last * further_copies(own->at) + 1;

        own->last += more;
        own->atoms[own->depth] += more;
        copy(own, *own->at == '{' ? strcspn(own->at, "}") + 1 : 1);
        return 0;
    }
    if (*own->at == '(') {
        if (own->at[1] == '?' || ++own->depth == MOST_DEPTH)
            return fail(err, "a pattern has only plain groups, at most %d deep", MOST_DEPTH - 1);
        own->atoms[own->depth] = own->last = 0;
        copy(own, 1);
        return 0;
    }
    own->last = *own->at == ')' && own->depth ? own->atoms[own->depth--] + 1 : 1;
    own->atoms[own->depth] += own->last;
    if (*own->at == '\\')
        return copy_escape(own, err);
    if (*own->at == '[')
        copy_brackets(own);
    else
        copy(own, 1);
    return 0;
}

int capture_compile(regex_t *compiled, const char *pattern, struct error *err)
{
    struct translator own = {.at = pattern};
    char reason[128];
    int status = 0;

    if (strlen(pattern) > MAX_PATTERN_BYTES)
        return fail(err, "a pattern has at most %d bytes; shorten it", MAX_PATTERN_BYTES);
    while (*own.at && !status) {
        status = copy_piece(&own, err);
        if (!status && own.atoms[own.depth] > MOST_ATOMS)
            status = fail(err, "the pattern's repeats come to more than %d characters; use * or +",
                          MOST_ATOMS);
    }
    if (!status && (status = regcomp(compiled, text_string(&own.out), REG_EXTENDED))) {
        regerror(status, compiled, reason, sizeof reason);
        status = fail(err,
                      "it is not a regular expression (%s); write one as for grep -E, such as "
                      "'took ([0-9.]+) s'",
                      reason);
    }
    text_free(&own.out);
    return status;
}

static bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

/* Whether a pattern that ends here leaves the rest of a number behind: of 1.5, 1,500 or 1e-5. */
static bool goes_on(const char *rest)
{
    if (*rest == 'e' || *rest == 'E')
        return is_digit(rest[1 + (rest[1] == '-' || rest[1] == '+')]);
    if (*rest == ',')
        return strspn(rest + 1, "0123456789") == 3;
    return *rest == '.' && is_digit(rest[1]);
}

/* A separator that the pattern itself has matched is one that its writer knew of. */
static bool is_part_of_number(const char *line, regmatch_t whole, regmatch_t figure)
{
    const char *start = line + figure.rm_so;

    if ((start > line && is_digit(start[-1])) || is_digit(line[figure.rm_eo]))
        return true;
    if (whole.rm_eo == figure.rm_eo && goes_on(line + figure.rm_eo))
        return true;
    if (whole.rm_so != figure.rm_so || start == line)
        return false;
    if (start[-1] == '-' && (start == line + 1 || !isalnum((unsigned char)start[-2])))
        return true;
    for (ptrdiff_t back = 2; back <= MIN(3, start - line); back++)
        if (is_digit(start[-back]))
            return goes_on(start - back + 1);
    return false;
}

int capture_read(const regex_t *compiled, const char *line, double *figure, struct error *err)
{
    regmatch_t found[2], group;
    char text[MOST_QUOTED + 1] = "", *number, *end;

    if (regexec(compiled, line, COUNT_OF(found), found, 0))
        return 0;
    group = found[compiled->re_nsub > 0];
    if (group.rm_so < 0 || found[0].rm_so == found[0].rm_eo) /* as (.*) does on a blank line */
        return 0;
    memcpy(text, line + group.rm_so, MIN((size_t)(group.rm_eo - group.rm_so), MOST_QUOTED));
    number = text_trim(text);
    *figure = strtod(number, &end);
    if (end == number || *end || !isfinite(*figure) || group.rm_eo - group.rm_so > MOST_QUOTED)
        return fail(err, "it matches '%s', which is no number; put ( ) around the number alone",
                    number);
    if (*figure < 0)
        return fail(err, "it matches %s, and a figure below 0 has no ratio; capture another",
                    number);
    if (is_part_of_number(line, found[0], group))
        return fail(err,
                    "it matches %s, which is only part of a number; match all of that, as "
                    "([0-9.]+) does when no .* comes before it",
                    number);
    return 1;
}
