#include "controller/output/html/pack.h"

#include <math.h>

#include "common/map.h"

#define MOST_EXACT 9e15 /* in JavaScript */

/* Its distinct values, and each row's place among them; or no places, if all rows have the one
 * value or each has the next. */
static json_t *pack_column(const json_t *rows, const char *key)
{
    json_t *values = json_array(), *at = json_array(), *row;
    struct arena arena = {0};
    struct map places = {0};
    size_t i;

    json_array_foreach (rows, i, row) {
        json_t *value = json_object_get(row, key);
        size_t *place = MAP_ITEM(&places, size_t, TUPLE(json_spell(value, &arena)), &arena);

        if (places.count > json_array_size(values)) {
            *place = json_array_size(values);
            json_array_append(values, value);
        }
        json_array_append_new(at, json_integer((json_int_t)*place));
    }
    arena_free(&arena);
    if (json_array_size(values) == 1 || json_array_size(values) == json_array_size(at))
        json_array_clear(at);
    return json_pack("{so so}", "values", values, "at", at);
}

json_t *pack_rows(json_t *rows)
{
    json_t *columns = json_object(), *value;
    json_int_t count = (json_int_t)json_array_size(rows);
    const char *key;

    json_object_foreach (json_array_get(rows, 0), key, value)
        json_object_set_new(columns, key, pack_column(rows, key));
    json_decref(rows);
    return json_pack("{sI so}", "count", count, "columns", columns);
}

json_t *pack_figure(double number)
{
    return fabs(number) < MOST_EXACT && number == floor(number) ? json_integer((json_int_t)number)
                                                                : json_figure(number);
}
