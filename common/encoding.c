#include "common/encoding.h"

#include <iconv.h>
#include <string.h>

#include "common/text.h"

static bool has_utf16_mark(const char *bytes, size_t size)
{
    return size >= 2 && (!memcmp(bytes, "\xff\xfe", 2) || !memcmp(bytes, "\xfe\xff", 2));
}

/* iconv takes the byte order from the mark, and drops it. Returns NULL if the input is invalid. */
static char *from_utf16(const char *bytes, size_t *size, struct arena *arena)
{
    size_t left = *size, room = 2 * left;
    char *in = arena_copy(arena, bytes, left), *text = arena_calloc(arena, 1, room + 1),
         *out = text;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    size_t converted;

    if ((intptr_t)converter == -1)
        return NULL;
    converted = iconv(converter, &in, &left, &out, &room);
    iconv_close(converter);
    *size = (size_t)(out - text);
    return converted == (size_t)-1 ? NULL : text;
}

char *encoding_to_utf8(const char *bytes, size_t size, struct arena *arena)
{
    char *text = has_utf16_mark(bytes, size)
                     ? from_utf16(bytes, &size, arena)
                     : memcpy(arena_calloc(arena, 1, size + 1), bytes, size);

    if (!text || strlen(text) != size)
        return NULL;
    return text_starts_with(text, "\xef\xbb\xbf") ? text + 3 : text;
}

void encoding_normalise(char *text)
{
    static const struct {
        const char *from, *to;
    } changes[] = {
        {"\r\n", "\n"},       {"\r", "\n"},          {"\x1a", ""},
        {"\xef\xbb\xbf", ""}, {"\xe2\x80\x8b", ""},  /* byte-order mark, zero-width space */
        {"\xc2\xa0", " "},    {"\xe2\x80\xaf", " "}, /* no-break spaces */
    };
    char *out = text;

    while (*text) {
        size_t i = 0;

        while (i < COUNT_OF(changes) &&
               (*text != *changes[i].from || !text_starts_with(text, changes[i].from)))
            i++;
        if (i == COUNT_OF(changes)) {
            *out++ = *text++;
        } else {
            text += strlen(changes[i].from);
            if (*changes[i].to)
                *out++ = *changes[i].to;
        }
    }
    *out = '\0';
}
