#include "controller/plan/encoding.h"

#include <iconv.h>
#include <string.h>

#include "proto/text.h"

/* By its byte-order mark, or else by where the zeros fall in text that is mostly ASCII. */
static const char *wide_encoding(const char *bytes, size_t size)
{
    if (size >= 2 && (!memcmp(bytes, "\xff\xfe", 2) || (bytes[0] && !bytes[1])))
        return "UTF-16LE";
    if (size >= 2 && (!memcmp(bytes, "\xfe\xff", 2) || (!bytes[0] && bytes[1])))
        return "UTF-16BE";
    return NULL;
}

char *encoding_to_utf8(const char *bytes, size_t size, struct arena *arena)
{
    const char *encoding = wide_encoding(bytes, size);
    size_t room = encoding ? 2 * size : size;
    char *text = arena_calloc(arena, 1, room + 1), *out = text,
         *in = arena_copy(arena, bytes, size);

    if (encoding) {
        iconv_t converter = iconv_open("UTF-8", encoding);
        bool opened = (intptr_t)converter != -1;
        bool converted = opened && iconv(converter, &in, &size, &out, &room) != (size_t)-1;

        if (opened)
            iconv_close(converter);
        if (!converted)
            return NULL;
    } else {
        out = (char *)memcpy(text, bytes, size) + size;
    }
    if (strlen(text) != (size_t)(out - text))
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

        while (i < COUNT_OF(changes) && !text_starts_with(text, changes[i].from))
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
