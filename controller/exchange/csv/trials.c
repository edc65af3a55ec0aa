#include "controller/exchange/csv/trials.h"

#include <math.h>

#include "common/map.h"
#include "common/units.h"

struct assembler {
    const struct columns *columns;
    struct import *import;
    struct arena *arena, scratch;
    struct map counts; /* of the rows so far of each machine, case, job and direction */
    struct map trials; /* the place of each */
    struct map jobs;   /* a struct job_rows for each job of each trial */
    struct map facts;  /* of each machine */
};

struct job_rows {
    const struct row *of[OPERATIONS];
};

static double figure_at(const struct columns *columns, size_t metric, const struct row *row)
{
    return columns->figures[metric] ? columns->figures[metric][row->index] : (double)NAN;
}

static unsigned round_of(struct assembler *assembler, const struct row *row)
{
    const struct columns *columns = assembler->columns;

    if (columns->rounds)
        return columns->rounds[row->index];
    return ++*MAP_ITEM(
        &assembler->counts, unsigned,
        TUPLE(level_at(&columns->machine, row->index), decimal((int64_t)row->case_index).text,
              decimal((int64_t)row->job).text, columns->operations[row->index]->name),
        &assembler->scratch);
}

static struct properties facts_of(struct assembler *assembler, const struct row *row)
{
    const struct columns *columns = assembler->columns;
    struct properties *facts =
        MAP_ITEM(&assembler->facts, struct properties,
                 TUPLE(level_at(&columns->machine, row->index)), &assembler->scratch);

    if (!facts->count)
        *facts = cases_levels(columns->facts, row->index, assembler->arena);
    return *facts;
}

/* The place of the row's trial, which is added if it is new. */
static size_t place_trial(struct assembler *assembler, const struct row *row)
{
    struct import *import = assembler->import;
    const char *machine = level_at(&assembler->columns->machine, row->index);
    unsigned round = round_of(assembler, row);
    size_t *place =
        MAP_ITEM(&assembler->trials, size_t,
                 TUPLE(machine, decimal((int64_t)row->case_index).text, decimal(round).text),
                 &assembler->scratch);

    if (assembler->trials.count > import->trials.count) {
        *place = import->trials.count;
        *ARENA_PUSH(assembler->arena, import->trials.list, import->trials.count) =
            (struct imported_trial){.case_index = row->case_index,
                                    .machine = machine ? machine : tool_names[TOOL_CSV],
                                    .facts = facts_of(assembler, row),
                                    .round = round,
                                    .time_ms = NAN};
        import->run.rounds = MAX(import->run.rounds, round);
    }
    return *place;
}

/* The other rows of its job, in its trial, must be of other directions and have the same phases. */
static int check_row(const struct columns *columns, const struct row *row,
                     const struct job_rows *others, struct error *err)
{
    const size_t *lines = columns->sheet->lines;
    const struct row *twin = others->of[columns->operations[row->index] - operations];

    if (twin)
        return fail(err,
                    "line %zu is the same trial as line %zu, in round and all else; remove one, or "
                    "remove the column round to have the rows counted",
                    lines[row->index], lines[twin->index]);
    for (size_t d = 0; d < OPERATIONS; d++)
        for (size_t m = METRIC_PHASE; others->of[d] && m < METRICS; m++)
            if (islessgreater(figure_at(columns, m, row), figure_at(columns, m, others->of[d])))
                return fail(err,
                            "line %zu, column %s: line %zu has another figure, but a job has one "
                            "for all its directions; give it once",
                            lines[row->index], metrics[m].name, lines[others->of[d]->index]);
    return 0;
}

static int add_row(struct assembler *assembler, const struct row *row, struct error *err)
{
    const struct columns *columns = assembler->columns;
    size_t place = place_trial(assembler, row);
    struct imported_trial *trial = &assembler->import->trials.list[place];
    struct job_rows *job = MAP_ITEM(
        &assembler->jobs, struct job_rows,
        TUPLE(decimal((int64_t)place).text, decimal((int64_t)row->job).text), &assembler->scratch);
    struct imported_result result = {row->job, .operation = columns->operations[row->index]};

    if (check_row(columns, row, job, err))
        return -1;
    job->of[result.operation - operations] = row;
    for (size_t m = 0; m < METRICS; m++)
        result.figures[m] = figure_at(columns, m, row);
    FOR_EACH (capture, columns->captures)
        if (!isnan(capture->figures[row->index]))
            *ARENA_PUSH(assembler->arena, result.captures.list, result.captures.count) =
                (struct capture_value){capture->metric.item, capture->figures[row->index]};
    *ARENA_PUSH(assembler->arena, trial->results.list, trial->results.count) = result;
    trial->time_ms = fmin(trial->time_ms, columns->times_ms[row->index]);
    return 0;
}

int trials_assemble(const struct columns *columns, struct rows_of_run rows, struct import *import,
                    struct arena *arena, struct error *err)
{
    struct assembler assembler = {columns, import, .arena = arena};
    int status = 0;

    for (size_t i = 0; !status && i < rows.count; i++)
        status = add_row(&assembler, &rows.list[i], err);
    arena_free(&assembler.scratch);
    return status;
}
