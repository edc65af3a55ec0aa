/* Building strings, and making other people's strings safe to print. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/alloc.h"

/* A growing string. One that is zeroed is empty. */
struct text {
    char *data;
    size_t length, capacity;
};

void text_append(struct text *text, const char *bytes, size_t length);
void text_printf(struct text *text, const char *format, ...) PRINTF(2);

/* Appends `word`, after `separator` unless the text is empty. */
void text_join(struct text *text, const char *separator, const char *word);

/* Appends `word` so that a POSIX shell reads it as one argument. */
void text_shell_word(struct text *text, const char *word);

const char *text_string(const struct text *text);
void text_free(struct text *text);

/* Moves the string into an arena, and leaves the text empty. */
char *text_finish(struct text *text, struct arena *arena);

/* The length of the UTF-8 character at `bytes`, or 0 if it is malformed. */
size_t utf8_decode(const char *bytes, uint32_t *code);

/* Overwrites with '?' each control character and each byte that is not UTF-8. */
void text_scrub(char *string);

/* Whether text_scrub would leave it as it is. */
bool text_is_plain(const char *string);

/* Cuts the white space off both ends, in place. */
char *text_trim(char *string);

bool text_starts_with(const char *string, const char *prefix);
bool text_ends_with(const char *string, const char *suffix);

/* Whether two strings are equal. NULL equals only NULL. */
bool text_equal(const char *a, const char *b);

/* A list of strings that ARENA_PUSH has filled. */
struct words {
    const char **list;
    size_t count;
};

/* The index of a name in a table, or -1. */
int names_find(const char *const *names, size_t count, const char *name);

/* Whether a list of words, separated by spaces or '|', has this one, in any case. NULL is empty. */
bool words_contain(const char *words, const char *word);
