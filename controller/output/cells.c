#include "controller/output/cells.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "proto/units.h"

static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0);
}

static void escape_controls(const char *text, const char *kept, struct text *out)
{
    while (*text) {
        uint32_t code;
        size_t length = utf8_decode(text, &code);

        if (length && (!is_control(code) || strchr(kept, *text)))
            text_append(out, text, length);
        else if (*text == '\n' || *text == '\t')
            text_printf(out, "\\%c", *text == '\n' ? 'n' : 't');
        else
            text_printf(out, "\\x%02x", length ? (unsigned)code : (unsigned char)*text);
        text += length ? length : 1;
    }
}

void cell_escape_controls(const char *text, struct text *out)
{
    escape_controls(text, "", out);
}

void cell_escape_all_but_lines(const char *text, struct text *out)
{
    escape_controls(text, "\n\t", out);
}

static void exact(const json_t *value, struct text *out)
{
    char *dumped;

    if (!value || json_is_null(value))
        return;
    if (json_is_string(value)) {
        text_printf(out, "%s", json_string_value(value));
        return;
    }
    dumped = json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT | JSON_REAL_PRECISION(15));
    text_printf(out, "%s", dumped ? dumped : "");
    free(dumped);
}

/* A list is "a, b", an object "a=1 b=2", and a date has its T as a space. */
static void spell_out(json_t *value, enum unit unit, struct text *out)
{
    const char *text = json_string_value(value);

    for (size_t i = 0; i < json_array_size(value); i++) {
        text_printf(out, "%s", i ? ", " : "");
        exact(json_array_get(value, i), out);
    }
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at)) {
        text_printf(out, "%s%s=", out->length ? " " : "", json_object_iter_key(at));
        exact(json_object_iter_value(at), out);
    }
    if (unit == UNIT_DATE && text && strlen(text) >= strlen("2000-01-01T00:00"))
        text_printf(out, "%.10s %.5s", text, text + strlen("2000-01-01T"));
    else if (!json_is_array(value) && !json_is_object(value))
        exact(value, out);
}

void cell_for_people(json_t *value, enum unit unit, struct text *out)
{
    double number = json_number_value(value);
    struct text plain = {0};

    switch (json_is_number(value) ? unit : UNIT_PLAIN) {
    case UNIT_BYTES:
    case UNIT_BYTES_PER_S:
        text_printf(out, "%s%s", format_bytes(number).text, unit == UNIT_BYTES ? "" : "/s");
        break;
    case UNIT_NS:
        text_printf(out, "%s", format_duration(number).text);
        break;
    case UNIT_COUNT:
        if (number > 0 && number < 1)
            text_printf(out, "%.2g", number);
        else
            text_printf(out, "%s", format_count(number).text);
        break;
    case UNIT_SPREAD:
        text_printf(out, "±%.*f%%", number < 0.0095, number * 100);
        break;
    case UNIT_SHARE:
        text_printf(out, "%.0f%%", number * 100);
        break;
    case UNIT_RATIO:
        text_printf(out, "%.*fx", number < 0.1 ? 3 : number < 100 ? 2 : 0, number);
        break;
    default:
        spell_out(value, unit, &plain);
        cell_escape_controls(text_string(&plain), out);
        text_free(&plain);
    }
}

char *cell_number(double number, enum unit unit, struct arena *arena)
{
    json_t *value = number_or_null(number);
    struct text text = {0};

    cell_for_people(value, unit, &text);
    json_decref(value);
    return text_finish(&text, arena);
}

enum unit cell_unit_of(enum quantity quantity)
{
    static const enum unit units[] = {UNIT_BYTES_PER_S, UNIT_BYTES, UNIT_COUNT, UNIT_NS,
                                      UNIT_SHARE};

    return units[quantity];
}

void cell_escape_markdown(const char *text, struct text *out)
{
    for (const char *at = text; *at; at++) {
        /* An underscore within a word is no emphasis, and names are full of them. */
        bool in_word = *at == '_' && at > text && isalnum((unsigned char)at[-1]) &&
                       isalnum((unsigned char)at[1]);

        if (*at == '<' || *at == '&')
            text_printf(out, "%s", *at == '<' ? "&lt;" : "&amp;");
        else
            text_printf(out,
                        strchr(at == text ? "\\`*_[]|~$#>" : "\\`*_[]|~$", *at) && !in_word ? "\\%c"
                                                                                            : "%c",
                        *at);
    }
}

void cell_for_csv(const json_t *value, struct text *out)
{
    struct text raw = {0}, safe = {0};
    const char *start;
    bool quoted;

    exact(value, &raw);
    /* A spreadsheet would run text that starts like a formula. */
    start = text_string(&raw) + strspn(text_string(&raw), " \t\r\n");
    if (json_is_string(value) && *start && strchr("=+-@", *start))
        text_printf(&safe, "'");
    cell_escape_all_but_lines(text_string(&raw), &safe);
    quoted = strpbrk(text_string(&safe), ",;\"\n\t") != NULL;
    text_printf(out, "%s", quoted ? "\"" : "");
    for (const char *at = text_string(&safe); *at; at++)
        text_printf(out, *at == '"' ? "\"%c" : "%c", *at);
    text_printf(out, "%s", quoted ? "\"" : "");
    text_free(&raw);
    text_free(&safe);
}

size_t cell_width(const char *text)
{
    size_t width = 0;

    while (*text) {
        uint32_t code;
        size_t length = utf8_decode(text, &code);
        int columns = length ? wcwidth((wchar_t)code) : 1;

        width += columns < 0 ? 1 : (size_t)columns;
        text += length ? length : 1;
    }
    return width;
}

void cell_shorten(struct text *text, size_t width, const char *mark)
{
    if (cell_width(text_string(text)) <= width)
        return;
    do {
        while ((text->data[--text->length] & 0xc0) == 0x80)
            continue;
        text->data[text->length] = '\0';
    } while (cell_width(text->data) >= width);
    text_printf(text, "%s", mark);
}
