#include "controller/exchange/csv/columns.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "controller/exchange/csv/cells.h"
#include "controller/exchange/csv/factors.h"

#define MOST_RUNS 100000

static int read_figures(struct columns *columns, struct arena *arena, struct error *err)
{
    const struct sheet *sheet = columns->sheet;
    struct notation notation = {0, sheet->delimiter};

    FOR_EACH (column, *sheet)
        for (size_t row = cell_metric(column->name) ? sheet->rows : 0; row--;)
            notation.marks |= cell_marks(column->cells[row]) % MARK_EITHER;
    FOR_EACH (column, *sheet) {
        const struct metric *metric = cell_metric(column->name);
        double *figures = metric ? arena_calloc(arena, sheet->rows, sizeof *figures) : NULL;

        for (size_t row = 0; metric && row < sheet->rows; row++) {
            if (cell_figure(column->cells[row], notation, &figures[row], err))
                return fail_at_cell(err, sheet, row, column->name);
            if (!isnan(figures[row]) && metric->source != SOURCE_CAPTURE)
                columns->figures[metric - metrics] = figures;
        }
        if (metric && metric->source == SOURCE_CAPTURE)
            *ARENA_PUSH(arena, columns->captures.list, columns->captures.count) =
                (struct captured_column){metric_of_capture(column->name), figures};
    }
    return 0;
}

/* Whether some row has a figure above zero, and so something to compare. */
static bool has_some(const struct columns *columns, enum metric_id metric)
{
    for (size_t row = 0; columns->figures[metric] && row < columns->sheet->rows; row++)
        if (columns->figures[metric][row] > 0)
            return true;
    return false;
}

/* A rate, if the file has one or `results` can work one out; otherwise its first metric. */
static int choose_chief(struct columns *columns, struct error *err)
{
    bool is_timed = has_some(columns, METRIC_DURATION);

    if (is_timed && columns->operations[0] == &operations[DIR_EXEC])
        columns->chief = &metrics[METRIC_DURATION];
    else if (has_some(columns, METRIC_BYTES_PER_S) || (is_timed && has_some(columns, METRIC_BYTES)))
        columns->chief = &metrics[METRIC_BYTES_PER_S];
    else if (has_some(columns, METRIC_IOPS) || (is_timed && has_some(columns, METRIC_OPS)))
        columns->chief = &metrics[METRIC_IOPS];
    FOR_EACH (column, *columns->sheet) {
        const struct metric *metric = cell_metric(column->name);

        if (!columns->chief && metric && metric->source != SOURCE_CAPTURE &&
            columns->figures[metric - metrics])
            columns->chief = metric;
    }
    if (!columns->chief && columns->captures.count)
        columns->chief = &columns->captures.list->metric;
    return columns->chief ? 0 : fail(err, "no row has a figure for any metric; fill them in");
}

static const struct operation *find_operation(const char *cell, struct error *err)
{
    struct text names = {0};

    for (const struct operation *one = operations; one < operations + OPERATIONS; one++)
        if (!strcasecmp(one->name, cell))
            return one;
    for (const struct operation *one = operations; one < operations + OPERATIONS; one++)
        text_join(&names, ", ", one->name);
    error_set(err, ERROR_FAILED,
              "'%.64s' is none of %s; write one of those, or rename the column to make it a factor",
              cell, text_string(&names));
    text_free(&names);
    return NULL;
}

static int read_directions(struct columns *columns, struct arena *arena, struct error *err)
{
    const struct sheet *sheet = columns->sheet;
    const struct sheet_column *column = sheet_find(sheet, "direction");

    columns->operations = arena_calloc(arena, sheet->rows, sizeof(struct operation *));
    for (size_t row = 0; row < sheet->rows; row++)
        if (!(columns->operations[row] =
                  column ? find_operation(column->cells[row], err) : &operations[DIR_MIXED]))
            return fail_at_cell(err, sheet, row, "direction");
    return 0;
}

/* Rounds that a loop counted from 0 are moved up by one. */
static int read_rounds(struct columns *columns, struct arena *arena, struct error *err)
{
    const struct sheet *sheet = columns->sheet;
    const struct sheet_column *column = sheet_find(sheet, "round");
    bool has_zero = false;

    if (!column)
        return 0;
    columns->rounds = arena_calloc(arena, sheet->rows, sizeof *columns->rounds);
    for (size_t row = 0; row < sheet->rows; row++) {
        double round;

        if (cell_figure(column->cells[row], (struct notation){0}, &round, err) ||
            round != floor(round) || round > MOST_ROWS) {
            error_set(err, ERROR_FAILED,
                      "'%.64s' is not a round; write a whole number up to %d, or remove the column "
                      "to have the rows counted",
                      column->cells[row], MOST_ROWS);
            return fail_at_cell(err, sheet, row, "round");
        }
        columns->rounds[row] = (unsigned)round;
        has_zero |= !columns->rounds[row];
    }
    for (size_t row = 0; has_zero && row < sheet->rows; row++)
        columns->rounds[row]++;
    return 0;
}

static int read_times(struct columns *columns, struct arena *arena, struct error *err)
{
    const struct sheet *sheet = columns->sheet;
    const struct sheet_column *column = sheet_find(sheet, "started_at");

    columns->times_ms = arena_calloc(arena, sheet->rows, sizeof *columns->times_ms);
    for (size_t row = 0; row < sheet->rows; row++)
        if (cell_time(column ? column->cells[row] : "", &columns->times_ms[row], err))
            return fail_at_cell(err, sheet, row, "started_at");
    return 0;
}

int columns_read(const struct sheet *sheet, struct columns *columns, struct arena *arena,
                 struct error *err)
{
    *columns = (struct columns){.sheet = sheet};
    if (read_figures(columns, arena, err) || read_directions(columns, arena, err) ||
        choose_chief(columns, err) || read_rounds(columns, arena, err) ||
        read_times(columns, arena, err) ||
        factors_read_names(columns, "run", &columns->run, arena, err) ||
        factors_read_names(columns, "machine", &columns->machine, arena, err) ||
        factors_read_names(columns, "job", &columns->job, arena, err))
        return -1;
    if (columns->run.words.count > MOST_RUNS)
        return fail(err, "it is past the limit of 100,000 runs; split it, or if the column run "
                         "counts repetitions, call it round");
    return factors_read(columns, arena, err);
}
