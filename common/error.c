#include "common/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void set_text(struct error *err, const char *format, va_list args)
    __attribute__((format(printf, 2, 0)));

static void set_text(struct error *err, const char *format, va_list args)
{
    char text[sizeof err->text] = "";

    vsnprintf(text, sizeof text, format, args);
    memcpy(err->text, text, sizeof text);
}

void error_set(struct error *err, enum error_kind kind, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    set_text(err, format, args);
    va_end(args);
    err->kind = kind;
}

static const char *remedy_for(int code)
{
    static const struct {
        int code;
        const char *remedy;
    } remedies[] = {
        {ENOSPC, "; free some space there"},
        {EDQUOT, "; free some space there, or have the quota raised"},
        {EFBIG, "; see the limit on a file's size, `ulimit -f`"},
        {EROFS, "; use another place, or mount it for writing"},
    };

    for (size_t i = 0; i < sizeof remedies / sizeof *remedies; i++)
        if (remedies[i].code == code)
            return remedies[i].remedy;
    return "";
}

void error_set_code(struct error *err, int code, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    set_text(err, format, args);
    va_end(args);
    error_set(err, ERROR_FAILED, "%s: %s%s", err->text, strerror(code), remedy_for(code));
}
