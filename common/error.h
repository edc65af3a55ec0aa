/*
 * The one way to fail: a function returns -1 (or NULL) and leaves a message in a struct error.
 * The message names the place, the cause and the remedy, and is printed once, at the edge.
 */
#pragma once

#define PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

enum error_kind {
    ERROR_FAILED,      /* it was tried and went wrong */
    ERROR_UNSUPPORTED, /* this machine cannot do it */
    ERROR_REFUSED,     /* policy, space or alignment forbids it */
    ERROR_BUSY,        /* it may work later */
    ERROR_ABSENT,      /* there is nothing there yet */
};

struct error {
    enum error_kind kind;
    char text[1024];
};

/* The arguments may point into err->text, to add to a message. */
void error_set(struct error *err, enum error_kind kind, const char *format, ...) PRINTF(3);

/* Appends ": ", the description of the errno value `code`, and any usual remedy for it. */
void error_set_code(struct error *err, int code, const char *format, ...) PRINTF(3);

/* As macros, so that a compiler can see the -1. */
#define fail(err, ...) (error_set(err, ERROR_FAILED, __VA_ARGS__), -1)
#define fail_code(err, code, ...) (error_set_code(err, code, __VA_ARGS__), -1)
#define unsupported(err, ...) (error_set(err, ERROR_UNSUPPORTED, __VA_ARGS__), -1)
#define absent(err, ...) (error_set(err, ERROR_ABSENT, __VA_ARGS__), -1)
#define busy(err, ...) (error_set(err, ERROR_BUSY, __VA_ARGS__), -1)
#define refuse(err, ...) (error_set(err, ERROR_REFUSED, __VA_ARGS__), -1)

/* Puts "PLACE: " before the message, and keeps its kind. */
#define fail_at(err, format, ...) \
    (error_set(err, (err)->kind, format ": %s", __VA_ARGS__, (err)->text), -1)
