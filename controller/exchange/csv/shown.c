#include "controller/exchange/csv/shown.h"

#include <string.h>

#include "common/json.h"
#include "controller/exchange/csv/factors.h"
#include "proto/capture.h"

#define IDENTIFIERS \
    "trial_id tool plan variant params case_key labels target case_number job_number captures"
#define FACTS "arch os kernel cpu filesystem"

/* A label takes the place of a fact of its name, as it does in --by. */
static int set_cell(struct sheet *sheet, const char *name, size_t row, const char *value,
                    struct arena *arena, struct error *err)
{
    struct sheet_column *column = sheet_find(sheet, name);

    if (!factors_may_be_called(name) && !text_starts_with(name, CAPTURE_PREFIX))
        return 0;
    if (!column && sheet->count == MOST_COLUMNS)
        return fail(err, "line %zu: with its levels and labels, it is past the limit of %d columns",
                    sheet->lines[row], MOST_COLUMNS);
    if (!column) {
        column = ARENA_PUSH(arena, sheet->list, sheet->count);
        column->name = arena_strdup(arena, name);
        column->cells = arena_calloc(arena, sheet->rows, sizeof *column->cells);
        for (size_t other = 0; other < sheet->rows; other++)
            column->cells[other] = "";
        column->may_lack = true;
    }
    column->is_fact = false;
    column->cells[row] = value;
    return 0;
}

/* A variant is "a=1 b=2". A word with no '=' belongs to the level before it. */
static int unpack_variant(struct sheet *sheet, size_t row, const char *variant, struct arena *arena,
                          struct error *err)
{
    char *name = arena_strdup(arena, variant);

    for (char *equals; name && (equals = strchr(name, '='));) {
        char *next = equals + 1;

        while ((next = strchr(next, ' ')) && next[1 + strcspn(next + 1, " =")] != '=')
            next++;
        *equals = '\0';
        if (next)
            *next++ = '\0';
        if (set_cell(sheet, name, row, equals + 1, arena, err))
            return -1;
        name = next;
    }
    return 0;
}

static int unpack_labels(struct sheet *sheet, size_t row, const char *labels, struct arena *arena,
                         struct error *err)
{
    json_t *object = json_loads(labels, 0, NULL), *value;
    const char *name;
    int status = 0;

    json_object_foreach (object, name, value)
        if (!status && json_is_string(value))
            status = set_cell(sheet, name, row, arena_strdup(arena, json_string_value(value)),
                              arena, err);
    json_decref(object);
    return status;
}

static int unpack_captures(struct sheet *sheet, size_t row, const char *captures,
                           struct arena *arena, struct error *err)
{
    json_t *object = json_loads(captures, 0, NULL), *value;
    const char *name;
    int status = 0;

    json_object_foreach (object, name, value)
        if (!status && json_is_number(value))
            status = set_cell(sheet, arena_printf(arena, CAPTURE_PREFIX "%s", name), row,
                              arena_printf(arena, "%.17g", json_number_value(value)), arena, err);
    json_decref(object);
    return status;
}

/* A job that no axis reached ran in several cases of a round, so its rounds are not unique. */
static bool has_unreached_job(const struct sheet *sheet, const struct sheet_column *variants)
{
    for (size_t row = 0; variants && row < sheet->rows; row++)
        if (!*variants->cells[row])
            return true;
    return false;
}

int shown_unpack(struct sheet *sheet, struct arena *arena, struct error *err)
{
    const struct sheet packed = *sheet;
    const struct sheet_column *variants = sheet_find(&packed, "variant");
    const struct sheet_column *labels = sheet_find(&packed, "labels");
    const struct sheet_column *captures = sheet_find(&packed, "captures");
    bool drops_rounds = has_unreached_job(&packed, variants);

    if (!sheet_find(sheet, "trial_id") || !sheet_find(sheet, "case_key"))
        return 0;
    sheet->list = NULL;
    sheet->count = 0;
    FOR_EACH (column, packed) {
        if (words_contain(IDENTIFIERS, column->name) ||
            (drops_rounds && !strcmp(column->name, "round")))
            continue;
        *ARENA_PUSH(arena, sheet->list, sheet->count) =
            (struct sheet_column){strcmp(column->name, "run_id") ? column->name : "run",
                                  column->cells, .is_fact = words_contain(FACTS, column->name)};
    }
    for (size_t row = 0; row < sheet->rows; row++)
        if ((labels && unpack_labels(sheet, row, labels->cells[row], arena, err)) ||
            (captures && unpack_captures(sheet, row, captures->cells[row], arena, err)) ||
            (variants && unpack_variant(sheet, row, variants->cells[row], arena, err)))
            return -1;
    return 0;
}
