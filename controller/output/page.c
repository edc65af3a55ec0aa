#include "controller/output/page.h"

#include <string.h>

#include "controller/embedded.h"

#define FOLDER "controller/output/page/"
#define NUMBERS JSON_REAL_PRECISION(7)

static json_t *pack_column(const json_t *rows, const char *key)
{
    json_t *places = json_object(), *values = json_array(), *at = json_array();

    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *value = json_object_get(json_array_get(rows, i), key);
        struct arena arena = {0};
        const char *text = row_dump(value = value ? value : json_null(), &arena);

        if (!json_object_get(places, text)) {
            json_object_set_new(places, text, json_integer((json_int_t)json_array_size(values)));
            json_array_append(values, value);
        }
        json_array_append(at, json_object_get(places, text));
        arena_free(&arena);
    }
    json_decref(places);
    if (json_array_size(values) == json_array_size(at))
        json_array_clear(at); /* each row has the next */
    return json_pack("{so so}", "values", values, "at", at);
}

json_t *page_pack(json_t *rows, const char *keys)
{
    json_t *columns = json_object();
    char *copy = xstrdup(keys), *rest = copy;

    for (const char *key; (key = strsep(&rest, " "));)
        json_object_set_new(columns, key, pack_column(rows, key));
    free(copy);
    json_decref(rows);
    return columns;
}

static void put_text(const char *text, struct text *out)
{
    for (; *text; text++)
        text_printf(out, strchr("<>&\"", *text) ? "&#%d;" : "%c", *text);
}

/* With no '<', nothing in it can end the script that holds it. */
static int put_json(const char *bytes, size_t size, void *out)
{
    for (const char *end = bytes + size, *sign; bytes < end; bytes = sign + 1) {
        sign = memchr(bytes, '<', (size_t)(end - bytes));
        text_append(out, bytes, (size_t)((sign ? sign : end) - bytes));
        if (!sign)
            break;
        text_printf(out, "\\u003c");
    }
    return 0;
}

static void fill_in(const char *name, const json_t *data, struct text *out)
{
    const json_t *findings = json_object_get(data, "findings");

    if (!strcmp(name, "data")) {
        json_dump_callback(data, put_json, out, JSON_COMPACT | NUMBERS);
    } else if (!strcmp(name, "title")) {
        put_text(row_text(data, "title"), out);
    } else if (!strcmp(name, "findings")) {
        for (size_t i = 0; i < json_array_size(findings); i++) {
            text_printf(out, "<li>");
            put_text(json_string_value(json_array_get(findings, i)), out);
            text_printf(out, "</li>\n");
        }
    } else {
        text_printf(out, "%s", embedded_text(strcmp(name, "chart.js") ? FOLDER : "", name, ""));
    }
}

void page_write(const json_t *data, struct text *out)
{
    const char *rest = embedded_text(FOLDER, "page", ".html");
    struct arena arena = {0};

    for (const char *hole; (hole = strstr(rest, "{{")); rest = strstr(hole, "}}") + 2) {
        text_append(out, rest, (size_t)(hole - rest));
        fill_in(arena_strndup(&arena, hole + 2, strcspn(hole + 2, "}")), data, out);
    }
    text_printf(out, "%s", rest);
    arena_free(&arena);
}
