#include "controller/exchange/csv/runs.h"

#include <math.h>
#include <string.h>

#include "common/encoding.h"
#include "controller/exchange/csv/factors.h"
#include "controller/exchange/csv/shown.h"
#include "controller/exchange/csv/trials.h"
#include "controller/exchange/csv/turns.h"
#include "controller/exchange/merge.h"

static int by_name(const void *a, const void *b)
{
    return strcmp((*(const struct levels *const *)a)->name,
                  (*(const struct levels *const *)b)->name);
}

/* The row's figures in the columns capture.NAME, in the order of their names. */
static void spell_captures(const struct columns *columns, size_t row, struct text *text)
{
    struct properties captures = {0};
    struct arena arena = {0};

    FOR_EACH (capture, columns->captures)
        if (!isnan(capture->figures[row]))
            properties_set(&captures, capture->metric.name,
                           arena_printf(&arena, "%.17g", capture->figures[row]), &arena);
    if (captures.count)
        text_printf(text, "\r%s", options_as_key(captures, &arena));
    arena_free(&arena);
}

/*
 * Digests are stored, so this text must never change. It has what the rows mean, and not how they
 * are written, nor what the file's other runs have made of a factor.
 */
static const char *digest_rows(const struct columns *columns, struct rows_of_run rows,
                               struct arena *arena)
{
    const struct levels *named[MOST_COLUMNS + 3] = {&columns->run, &columns->machine,
                                                    &columns->job};
    const struct levels_list parts[] = {columns->labels, columns->facts, columns->axes};
    struct text text = {0};
    const char *digest;
    size_t count = 3;

    for (size_t i = 0; i < COUNT_OF(parts); i++)
        FOR_EACH (factor, parts[i])
            named[count++] = factor;
    qsort(named, count, sizeof(struct levels *), by_name);
    FOR_EACH (row, rows) {
        text_printf(&text, "\r\r%s %u %.0f", columns->operations[row->index]->name,
                    columns->rounds ? columns->rounds[row->index] : 0,
                    fmax(columns->times_ms[row->index], -1));
        for (size_t i = 0; i < count; i++)
            if (level_at(named[i], row->index) &&
                strcmp(level_at(named[i], row->index), UNSET) != 0)
                text_printf(&text, "\r%s=%s", named[i]->name, level_at(named[i], row->index));
        for (size_t m = 0; m < METRICS; m++)
            if (columns->figures[m] && !isnan(columns->figures[m][row->index]))
                text_printf(&text, "\r%s=%.17g", metrics[m].name, columns->figures[m][row->index]);
        spell_captures(columns, row->index, &text);
    }
    digest = source_digest(text_string(&text), arena);
    text_free(&text);
    return digest;
}

/* Several runs, or several machines, are samples too. */
static void warn_of_single_trials(const struct columns *columns, struct import *import,
                                  struct arena *arena)
{
    if (columns->axes.count && columns->run.words.count == 1 &&
        import->trials.count == import->run.case_count)
        SOURCE_WARN(&import->run, arena,
                    "every case has a single trial, which can give no verdict; repeat them, or if "
                    "the column %s is no factor, remove it or name it as a metric, round or "
                    "started_at",
                    factors_widest(columns)->name);
}

static int make_run(const struct columns *columns, struct rows_of_run rows, const char *file_name,
                    struct csv_run *made, struct arena *arena, struct error *err)
{
    struct import *import = &made->import;
    struct run *run = &import->run;

    made->name = level_at(&columns->run, rows.list->index);
    *run = (struct run){.tool = TOOL_CSV,
                        .version = "",
                        .plan = made->name ? arena_printf(arena, "%s#%s", file_name, made->name)
                                           : file_name,
                        .labels = cases_levels(columns->labels, rows.list->index, arena)};
    if (cases_find(columns, rows, run, arena, err) ||
        trials_assemble(columns, rows, import, arena, err))
        return -1;
    *ARENA_PUSH(arena, run->inquiry.metrics.list, run->inquiry.metrics.count) =
        columns->chief->name;
    *ARENA_PUSH(arena, import->digests.list, import->digests.count) =
        digest_rows(columns, rows, arena);
    run->uuid = digests_as_uuid(import->digests, arena);
    FOR_EACH (warning, columns->warnings)
        *ARENA_PUSH(arena, run->warnings.list, run->warnings.count) = *warning;
    warn_of_single_trials(columns, import, arena);
    turns_check(import, arena);
    return 0;
}

struct dated_rows {
    struct rows_of_run rows;
    double time_ms; /* infinite if they have none, since the run is then dated as it is stored */
};

static int oldest_first(const void *a, const void *b)
{
    const struct dated_rows *first = a, *second = b;
    int order = COMPARE(first->time_ms, second->time_ms);

    return order ? order : COMPARE(first->rows.list->index, second->rows.list->index);
}

static struct dated_rows *group_by_run(const struct columns *columns, struct arena *arena)
{
    struct dated_rows *runs = arena_calloc(arena, columns->run.words.count, sizeof *runs);

    for (size_t row = 0; row < columns->sheet->rows; row++) {
        struct dated_rows *own = &runs[columns->run.codes[row]];

        own->time_ms =
            fmin(own->rows.count ? own->time_ms : (double)INFINITY, columns->times_ms[row]);
        ARENA_PUSH(arena, own->rows.list, own->rows.count)->index = row;
    }
    qsort(runs, columns->run.words.count, sizeof *runs, oldest_first);
    return runs;
}

static struct words names_of(struct levels_list factors, struct arena *arena)
{
    struct words names = {0};

    FOR_EACH (factor, factors)
        *ARENA_PUSH(arena, names.list, names.count) = factor->name;
    return names;
}

int csv_runs_read(char *text, const char *file_name, struct csv_runs *runs, struct arena *arena,
                  struct error *err)
{
    const struct dated_rows *groups;
    struct columns columns;
    struct sheet sheet;

    encoding_normalise(text);
    if (sheet_read(text, &sheet, arena, err) || shown_unpack(&sheet, arena, err) ||
        columns_read(&sheet, &columns, arena, err))
        return -1;
    *runs = (struct csv_runs){.metric = columns.chief,
                              .labels = names_of(columns.labels, arena),
                              .facts = names_of(columns.facts, arena),
                              .axes = names_of(columns.axes, arena)};
    groups = group_by_run(&columns, arena);
    for (size_t i = 0; i < columns.run.words.count; i++)
        if (make_run(&columns, groups[i].rows, file_name,
                     ARENA_PUSH(arena, runs->list, runs->count), arena, err))
            return -1;
    return 0;
}
