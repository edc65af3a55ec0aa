/*
 * The text of the option `arguments`. Blanks part it into words, quotes keep blanks within one, and
 * a backslash makes the next character plain, or with \xHH gives any byte. {NAME} stands for
 * param.NAME; and as in fio, %n for the job's name and %r for its runtime in seconds.
 */
#pragma once

#include "common/text.h"
#include "proto/iolab.pb-c.h"

#define PARAM_PREFIX "param."
#define EMPTY_PARAM "\"\"" /* the level that stands for nothing */

struct substitutes {
    const char *job_name;
    uint64_t runtime;
    /* Optional. It is given "param.NAME", and returns its text or NULL. */
    const char *(*param)(void *context, const char *option);
    void *context;
};

/* A parameter that has no text stands for nothing. Returns NULL if the text is malformed. */
Iolab__Names *arguments_split(const char *text, const struct substitutes *substitutes,
                              struct arena *arena, struct error *err);

/* One word, such as a program's path, in which only {NAME} is special. */
char *arguments_fill(const char *text, const struct substitutes *substitutes, struct arena *arena);

/* The first brace of a kind that is neither made plain nor part of a {NAME}; or NULL. */
const char *arguments_find_brace(const char *text, char brace);

/*
 * The text for the words of a command line, in which only {NAME} is special, and {{NAME}} is the
 * way to write that plainly. The characters of `hidden` do not appear in it.
 */
const char *arguments_spell(struct words words, const char *hidden, struct arena *arena);
