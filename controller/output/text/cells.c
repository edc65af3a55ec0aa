#include "controller/output/text/cells.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "common/units.h"

struct cell cell_text(const char *key, const char *title, const char *text)
{
    return (struct cell){key, title, .value = json_text(text)};
}

struct cell cell_number(const char *key, const char *title, double number, enum unit unit)
{
    return (struct cell){key, title, json_figure(number), .unit = unit};
}

struct cell cell_whole(const char *key, const char *title, double number, enum unit unit)
{
    return cell_in(
        unit, cell_datum(key, title, isnan(number) ? NO_DATUM : INTEGER(fmin(number, 0x1p62))));
}

struct cell cell_datum(const char *key, const char *title, struct datum datum)
{
    json_t *document =
        datum.kind == DATUM_DOCUMENT && datum.text ? json_loads(datum.text, 0, NULL) : NULL;

    return (struct cell){key, title,
                         .value = datum.kind == DATUM_INTEGER ? json_integer(datum.integer)
                                  : datum.kind == DATUM_REAL  ? json_figure(datum.real)
                                  : document                  ? document
                                                              : json_text(datum.text)};
}

struct cell cell_flag(const char *key, bool flag)
{
    return (struct cell){key, .value = json_boolean(flag)};
}

struct cell cell_words(const char *key, const char *title, struct words words)
{
    return (struct cell){key, title, .value = json_words(words)};
}

struct cell cell_properties(const char *key, const char *title, struct properties properties)
{
    json_t *object = json_object();

    FOR_EACH (one, properties)
        json_object_set_new(object, one->name, json_text_or_number(one->value, one->is_number));
    return (struct cell){key, title, .value = object};
}

struct cell cell_levels(struct properties levels)
{
    return cell_in(UNIT_LEVELS, cell_properties(NULL, "", levels));
}

struct cell cell_in(enum unit unit, struct cell cell)
{
    cell.unit = unit;
    return cell;
}

struct cell cell_if_varied(struct cell cell)
{
    cell.only_if_varied = true;
    return cell;
}

json_t *cells_object(struct cells cells)
{
    json_t *object = json_object();

    FOR_EACH (cell, cells) {
        if (cell->key)
            json_object_set(object, cell->key, cell->value);
        json_decref(cell->value);
    }
    return object;
}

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

char *spell_figure(double number, enum unit unit, struct arena *arena)
{
    json_t *value = json_figure(number);
    struct text text = {0};

    cell_for_people(value, unit, &text);
    json_decref(value);
    return text_finish(&text, arena);
}

enum unit unit_of(const struct metric *metric)
{
    static const enum unit units[] = {[QUANTITY_BYTES_PER_S] = UNIT_BYTES_PER_S,
                                      [QUANTITY_BYTES] = UNIT_BYTES,
                                      [QUANTITY_COUNT] = UNIT_COUNT,
                                      [QUANTITY_TIME] = UNIT_NS,
                                      [QUANTITY_SHARE] = UNIT_SHARE,
                                      [QUANTITY_FIGURE] = UNIT_COUNT};

    return units[metric->quantity];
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

void cell_bar(double value, double low, double high, struct text *out)
{
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    double height = high > low ? (value - low) / (high - low) : 0;

    text_printf(out, "%s", bars[(size_t)(MIN(MAX(height, 0), 1) * 7 + 0.5)]);
}
