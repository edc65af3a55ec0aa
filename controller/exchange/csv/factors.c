#include "controller/exchange/csv/factors.h"

#include <ctype.h>
#include <string.h>

#include "common/map.h"
#include "controller/exchange/csv/cells.h"
#include "controller/exchange/merge.h"
#include "proto/bounds.h"

#define MOST_LEVEL_BYTES 4096

static void warn_of_letter_case(struct columns *columns, const struct levels *levels,
                                struct arena *arena)
{
    struct arena scratch = {0};
    struct map spellings = {0};

    FOR_EACH (word, levels->words) {
        char *folded = arena_strdup(&scratch, *word);
        const char **first;

        for (char *at = folded; *at; at++)
            *at = (char)tolower((unsigned char)*at);
        first = MAP_ITEM(&spellings, const char *, TUPLE(folded), &scratch);
        if (*first) {
            SOURCE_WARN(columns, arena,
                        "the column %s has both %s and %s, which are kept apart; spell them alike "
                        "if they are the same",
                        levels->name, *first, *word);
            break;
        }
        *first = *word;
    }
    arena_free(&scratch);
}

static int read_levels(struct columns *columns, const struct sheet_column *column, int most_bytes,
                       struct levels *levels, struct arena *arena, struct error *err)
{
    const struct sheet *sheet = columns->sheet;
    struct arena scratch = {0};
    struct map codes = {0};
    size_t row;

    *levels = (struct levels){column->name,
                              .codes = arena_calloc(arena, sheet->rows, sizeof *levels->codes)};
    for (row = 0; row < sheet->rows && strlen(column->cells[row]) <= (size_t)most_bytes; row++) {
        const char *word = cell_is_missing(column->cells[row]) ? UNSET : column->cells[row];
        uint32_t *code = MAP_ITEM(&codes, uint32_t, TUPLE(word), &scratch);

        if (codes.count > levels->words.count) {
            *code = (uint32_t)levels->words.count;
            *ARENA_PUSH(arena, levels->words.list, levels->words.count) = word;
        }
        levels->codes[row] = *code;
    }
    arena_free(&scratch);
    if (row < sheet->rows)
        return fail(err, "line %zu, column %s: it is past the limit of %d bytes; shorten it",
                    sheet->lines[row], column->name, most_bytes);
    warn_of_letter_case(columns, levels, arena);
    return 0;
}

int factors_read_names(struct columns *columns, const char *name, struct levels *levels,
                       struct arena *arena, struct error *err)
{
    const struct sheet *sheet = columns->sheet;
    const struct sheet_column *column = sheet_find(sheet, name);

    if (!column) {
        *levels = (struct levels){name,
                                  {ARENA_NEW(arena, const char *), 1},
                                  arena_calloc(arena, sheet->rows, sizeof *levels->codes)};
        return 0;
    }
    for (size_t row = 0; row < sheet->rows; row++)
        if (cell_is_missing(column->cells[row]) || !text_is_plain(column->cells[row]))
            return fail(err, "line %zu, column %s: every row needs a %s, in plain text; fill it in",
                        sheet->lines[row], name, name);
    return read_levels(columns, column, MAX_NAME_BYTES, levels, arena, err);
}

/* For each row, the first one that has its run and, if that is asked for, its machine. */
static size_t *find_leaders(const struct columns *columns, bool by_machine, struct arena *arena)
{
    size_t *leaders = arena_calloc(arena, columns->sheet->rows, sizeof *leaders);
    struct arena scratch = {0};
    struct map groups = {0};

    for (size_t row = 0; row < columns->sheet->rows; row++) {
        size_t before = groups.count;
        size_t *leader = MAP_ITEM(&groups, size_t,
                                  TUPLE(level_at(&columns->run, row),
                                        by_machine ? level_at(&columns->machine, row) : NULL),
                                  &scratch);

        leaders[row] = *leader = groups.count > before ? row : *leader;
    }
    arena_free(&scratch);
    return leaders;
}

static bool follows(const struct levels *factor, const size_t *leaders, size_t rows)
{
    for (size_t row = 0; row < rows; row++)
        if (factor->codes[row] != factor->codes[leaders[row]])
            return false;
    return true;
}

/* A few whole numbers, each in one row, are more likely a short sweep that was run once. */
static bool looks_like_figures(const struct levels *axis, const struct sheet_column *column,
                               size_t rows)
{
    size_t filled = 0, numbers = 0;
    bool has_fractions = false;

    for (size_t row = 0; row < rows; row++)
        filled += !cell_is_missing(column->cells[row]);
    FOR_EACH (word, axis->words) {
        if (!cell_marks(*word) && strcmp(*word, UNSET) != 0)
            return false;
        numbers += cell_marks(*word) != 0;
        has_fractions |= strpbrk(*word, ".,") != NULL;
    }
    return numbers >= (has_fractions ? 4 : 8) && numbers * 4 > filled * 3;
}

static int check_axis(struct columns *columns, const struct levels *axis,
                      const struct sheet_column *column, struct arena *arena, struct error *err)
{
    const struct sheet *sheet = columns->sheet;
    size_t row = 0;

    if (looks_like_figures(axis, column, sheet->rows))
        return fail(err,
                    "the column %s has another number in nearly every row, and is no metric, so "
                    "each row would be a case of its own; remove it, or if it was measured, call "
                    "it one of %s, and give it in that unit",
                    axis->name, cell_metric_names().text);
    while (row < sheet->rows && !cell_is_missing(column->cells[row]))
        row++;
    if (row < sheet->rows && !column->may_lack)
        SOURCE_WARN(columns, arena,
                    "the column %s has missing cells, first on line %zu, and their level is "
                    "called " UNSET "; fill them in if they stand for the cell above",
                    axis->name, sheet->lines[row]);
    return 0;
}

/* Levels are numbered as they are met, so two columns that match one to one have equal codes. */
static void warn_of_twins(struct columns *columns, struct arena *arena)
{
    size_t size = columns->sheet->rows * sizeof *columns->job.codes;

    FOR_EACH (axis, columns->axes) {
        const struct levels *twin =
            memcmp(columns->job.codes, axis->codes, size) ? NULL : &columns->job;

        for (const struct levels *other = columns->axes.list; !twin && other < axis; other++)
            twin = memcmp(other->codes, axis->codes, size) ? NULL : other;
        if (twin)
            SOURCE_WARN(columns, arena,
                        "the columns %s and %s always change together, so neither can be compared "
                        "with the other held fixed; remove one",
                        twin->name, axis->name);
    }
}

bool factors_may_be_called(const char *name)
{
    static const char *const others[] = {"run", "round",     "machine",
                                         "job", "direction", "started_at"};

    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (cell_names_match(others[i], name))
            return false;
    return !cell_metric(name);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct levels *)a)->name, ((const struct levels *)b)->name);
}

int factors_read(struct columns *columns, struct arena *arena, struct error *err)
{
    const size_t *of_runs = find_leaders(columns, false, arena);
    const size_t *of_machines = find_leaders(columns, true, arena);
    size_t rows = columns->sheet->rows;

    FOR_EACH (column, *columns->sheet) {
        struct levels_list *part = &columns->axes;
        struct levels factor;

        if (!factors_may_be_called(column->name))
            continue;
        if (read_levels(columns, column, MOST_LEVEL_BYTES, &factor, arena, err))
            return -1;
        if (!column->is_fact && follows(&factor, of_runs, rows))
            part = &columns->labels;
        else if (follows(&factor, of_machines, rows))
            part = &columns->facts;
        else if (column->is_fact)
            continue;
        else if (check_axis(columns, &factor, column, arena, err))
            return -1;
        *ARENA_PUSH(arena, part->list, part->count) = factor;
    }
    SORT(columns->labels, by_name);
    SORT(columns->facts, by_name);
    SORT(columns->axes, by_name);
    warn_of_twins(columns, arena);
    return 0;
}

const struct levels *factors_widest(const struct columns *columns)
{
    const struct levels *widest = columns->axes.list;

    FOR_EACH (axis, columns->axes)
        widest = axis->words.count > widest->words.count ? axis : widest;
    return widest;
}
