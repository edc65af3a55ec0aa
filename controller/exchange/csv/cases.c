#include "controller/exchange/csv/cases.h"

#include <string.h>

#include "common/map.h"
#include "common/units.h"
#include "controller/exchange/csv/factors.h"
#include "controller/exchange/merge.h"
#include "proto/bounds.h"

#define DEFAULT_JOB "benchmark"
#define KEY_DIGITS 16

struct found_case {
    const struct levels_list *axes;
    size_t first_row, index;
    struct map jobs; /* the place of each */
};

struct properties cases_levels(struct levels_list factors, size_t row, struct arena *arena)
{
    struct properties levels = {0};

    FOR_EACH (factor, factors)
        *ARENA_PUSH(arena, levels.list, levels.count) =
            (struct property){factor->name, level_at(factor, row), false};
    return levels;
}

static struct found_case *find_case(struct map *cases, const struct levels_list *axes, size_t row,
                                    struct arena *arena)
{
    struct found_case *found;
    struct text codes = {0};

    FOR_EACH (axis, *axes)
        text_join(&codes, " ", decimal(axis->codes[row]).text);
    found = MAP_ITEM(cases, struct found_case, TUPLE(text_string(&codes)), arena);
    if (!found->axes)
        *found = (struct found_case){axes, .first_row = row};
    text_free(&codes);
    return found;
}

static int by_levels(const void *a, const void *b)
{
    const struct found_case *first = *(void *const *)a, *second = *(void *const *)b;

    FOR_EACH (axis, *first->axes)
        if (axis->codes[first->first_row] != axis->codes[second->first_row])
            return COMPARE(axis->codes[first->first_row], axis->codes[second->first_row]);
    return 0;
}

/*
 * Keys are stored, so the text that is hashed must never change. It leaves out the jobs, so that a
 * run which lacks one is still compared on the others.
 */
static struct run_case describe_case(const struct found_case *found, struct arena *arena)
{
    struct properties levels = cases_levels(*found->axes, found->first_row, arena);
    const char *identity = arena_printf(arena, "csv %s", options_as_key(levels, arena));

    return (struct run_case){arena_strndup(arena, source_digest(identity, arena), KEY_DIGITS),
                             properties_spell(levels, arena), (uint32_t)found->index,
                             .levels = levels};
}

/* In `params` a whole number is a number, for SQL to sort and add. */
static struct job describe_job(const char *name, const struct run_case *which,
                               const struct columns *columns, struct arena *arena)
{
    struct job job = {name, .variant = which->variant, .levels = which->levels};

    FOR_EACH (level, which->levels)
        properties_set(&job.options, level->name, level->value, arena);
    FOR_EACH (capture, columns->captures)
        properties_set(&job.options, capture->metric.name, "", arena);
    FOR_EACH (level, which->levels)
        *ARENA_PUSH(arena, job.params.list, job.params.count) =
            (struct property){level->name, level->value,
                              !strcmp(decimal(strtoll(level->value, NULL, 10)).text, level->value)};
    return job;
}

static int place_rows(const struct columns *columns, struct rows_of_run rows, struct map *cases,
                      struct run *run, struct arena *arena, struct arena *scratch,
                      struct error *err)
{
    size_t jobs = 0;

    FOR_EACH (row, rows) {
        struct found_case *found = find_case(cases, &columns->axes, row->index, scratch);
        struct run_case *which = &run->cases[found->index];
        const char *name = level_at(&columns->job, row->index);
        size_t *place = MAP_ITEM(&found->jobs, size_t, TUPLE(name), scratch);

        if (found->jobs.count > which->job_count) {
            if (++jobs > MAX_JOBS_IN_ALL_CASES)
                return fail(err,
                            "line %zu: its run is past the limit of 32,768 jobs over all cases; "
                            "split the file by job",
                            columns->sheet->lines[row->index]);
            *place = which->job_count;
            *ARENA_PUSH(arena, which->jobs, which->job_count) =
                describe_job(name ? name : DEFAULT_JOB, which, columns, arena);
        }
        *row = (struct row){row->index, found->index, *place};
    }
    return 0;
}

static int list_cases(const struct columns *columns, struct rows_of_run rows, struct map *cases,
                      struct arena *arena, struct error *err)
{
    FOR_EACH (row, rows) {
        find_case(cases, &columns->axes, row->index, arena);
        if (cases->count > MAX_CASES)
            return fail(err,
                        "line %zu: its run is past the limit of 4,096 cases, which are the "
                        "combinations of its factors; remove a column, such as %s, which has %zu "
                        "levels",
                        columns->sheet->lines[row->index], factors_widest(columns)->name,
                        factors_widest(columns)->words.count);
    }
    if (cases->count)
        qsort(cases->items, cases->count, sizeof *cases->items, by_levels);
    return 0;
}

int cases_find(const struct columns *columns, struct rows_of_run rows, struct run *run,
               struct arena *arena, struct error *err)
{
    struct arena scratch = {0};
    struct map cases = {0};
    int status = list_cases(columns, rows, &cases, &scratch, err);

    for (size_t i = 0; !status && i < cases.count; i++) {
        struct found_case *found = cases.items[i];

        found->index = i;
        *ARENA_PUSH(arena, run->cases, run->case_count) = describe_case(found, arena);
    }
    status = status ? status : place_rows(columns, rows, &cases, run, arena, &scratch, err);
    arena_free(&scratch);
    return status;
}
