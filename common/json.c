#include "common/json.h"

#include <math.h>

json_t *json_text(const char *text)
{
    json_t *value = text ? json_string(text) : json_null();
    char *copy = value ? NULL : xstrdup(text);

    if (copy) {
        text_scrub(copy);
        value = json_string(copy);
        free(copy);
    }
    return value;
}

json_t *json_text_or_number(const char *text, bool is_number)
{
    return is_number ? json_integer(strtoll(text, NULL, 10)) : json_text(text);
}

json_t *json_words(struct words words)
{
    json_t *array = json_array();

    FOR_EACH (word, words)
        json_array_append_new(array, json_text(*word));
    return array;
}

json_t *json_figure(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

char *json_spell(const json_t *value, struct arena *arena)
{
    size_t flags = JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY;
    size_t size = json_dumpb(value, NULL, 0, flags);
    char *text = arena_calloc(arena, size + 1, 1);

    json_dumpb(value, text, size, flags);
    return text;
}
