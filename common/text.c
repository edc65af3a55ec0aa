#include "common/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static char *make_room(struct text *text, size_t more)
{
    if (!text->data || text->length + more >= text->capacity) {
        text->capacity = (text->length + more + 32) * 2;
        text->data = xrealloc(text->data, text->capacity, 1);
    }
    return text->data + text->length;
}

void text_append(struct text *text, const char *bytes, size_t length)
{
    memcpy(make_room(text, length), bytes, length);
    text->length += length;
    text->data[text->length] = '\0';
}

void text_printf(struct text *text, const char *format, ...)
{
    va_list args;
    int length;

    va_start(args, format);
    length = vsnprintf(NULL, 0, format, args);
    va_end(args);
    if (length < 0)
        return;
    va_start(args, format);
    vsnprintf(make_room(text, (size_t)length), (size_t)length + 1, format, args);
    va_end(args);
    text->length += (size_t)length;
}

void text_join(struct text *text, const char *separator, const char *word)
{
    text_printf(text, "%s%s", text->length ? separator : "", word);
}

void text_shell_word(struct text *text, const char *word)
{
    static const char safe[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                               "0123456789_-+=.,:/@%";

    if (*word && !word[strspn(word, safe)]) {
        text_printf(text, "%s", word);
        return;
    }
    text_printf(text, "'");
    for (; *word; word++)
        text_printf(text, *word == '\'' ? "'\\%c'" : "%c", *word);
    text_printf(text, "'");
}

const char *text_string(const struct text *text)
{
    return text->data ? text->data : "";
}

void text_free(struct text *text)
{
    free(text->data);
    *text = (struct text){0};
}

char *text_finish(struct text *text, struct arena *arena)
{
    char *string = arena_strdup(arena, text_string(text));

    text_free(text);
    return string;
}

size_t utf8_decode(const char *bytes, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *in = (const unsigned char *)bytes;
    size_t length = in[0] < 0x80 ? 1 : in[0] < 0xe0 ? 2 : in[0] < 0xf0 ? 3 : 4;

    *code = length == 1 ? in[0] : in[0] & (0x7fu >> length);
    if ((in[0] & 0xc0) == 0x80 || in[0] > 0xf4)
        return 0;
    for (size_t i = 1; i < length; i++) {
        if ((in[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (in[i] & 0x3f);
    }
    if (*code < least[length] || *code > 0x10ffff || (*code >= 0xd800 && *code < 0xe000))
        return 0;
    return length;
}

/* How many bytes at the start of `string` are fit to print. */
static size_t plain_span(const char *string)
{
    size_t span = 0, length;
    uint32_t code;

    while ((length = utf8_decode(string + span, &code)) && code >= 0x20 &&
           (code < 0x7f || code >= 0xa0))
        span += length;
    return span;
}

void text_scrub(char *string)
{
    while (*(string += plain_span(string)))
        *string = '?';
}

bool text_is_plain(const char *string)
{
    return !string[plain_span(string)];
}

char *text_trim(char *string)
{
    static const char blank[] = " \t\r\n\f\v";
    size_t length;

    string += strspn(string, blank);
    length = strlen(string);
    while (length && strchr(blank, string[length - 1]))
        string[--length] = '\0';
    return string;
}

bool text_starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *string, const char *suffix)
{
    size_t length = strlen(string), tail = strlen(suffix);

    return length >= tail && strcmp(string + length - tail, suffix) == 0;
}

bool words_contain(const char *words, const char *word)
{
    while (words && *words) {
        size_t length = strcspn(words, " |");

        if (length == strlen(word) && !strncasecmp(words, word, length))
            return true;
        words += length + (words[length] != '\0');
    }
    return false;
}

bool text_equal(const char *a, const char *b)
{
    return a == b || (a && b && !strcmp(a, b));
}

int names_find(const char *const *names, size_t count, const char *name)
{
    while (count && !text_equal(names[count - 1], name))
        count--;
    return (int)count - 1;
}
