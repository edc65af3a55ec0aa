/* Reading a row: a JSON object with a key for each column. */
#pragma once

#include <jansson.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>

#include "proto/text.h"

/* Empty if it is null or missing. */
static inline const char *row_text(const json_t *row, const char *key)
{
    const char *text = json_string_value(json_object_get(row, key));

    return text ? text : "";
}

/* 0 if it is null or missing. */
static inline int64_t row_integer(const json_t *row, const char *key)
{
    return json_integer_value(json_object_get(row, key));
}

/* NAN if it is null or missing. */
static inline double row_number(const json_t *row, const char *key)
{
    const json_t *value = json_object_get(row, key);

    return json_is_number(value) ? json_number_value(value) : (double)NAN;
}

static inline double rows_total(const json_t *rows, const char *key)
{
    double total = 0;

    for (size_t i = 0; i < json_array_size(rows); i++)
        total += json_number_value(json_object_get(json_array_get(rows, i), key));
    return total;
}

/* jansson has no value for NaN or infinity, so they are null. */
static inline json_t *number_or_null(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

/* jansson takes only valid UTF-8, and a path or a database can hold anything. */
static inline json_t *row_string(const char *text)
{
    json_t *value = json_string(text);
    char *copy = value ? NULL : xstrdup(text);

    if (copy) {
        text_scrub(copy);
        value = json_string(copy);
        free(copy);
    }
    return value;
}

/* As compact JSON with its keys in order, so that equal values have equal text. */
static inline char *row_dump(const json_t *value, struct arena *arena)
{
    size_t flags = JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY,
           size = json_dumpb(value, NULL, 0, flags);
    char *text = arena_calloc(arena, size + 1, 1);

    json_dumpb(value, text, size, flags);
    return text;
}
