#include "proto/error.h"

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

void error_set_code(struct error *err, int code, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    set_text(err, format, args);
    va_end(args);
    error_set(err, ERROR_FAILED, "%s: %s", err->text, strerror(code));
}
