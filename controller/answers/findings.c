#include "controller/answers/findings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "controller/analysis/differences.h"
#include "controller/analysis/stats.h"
#include "controller/answers/provenance.h"
#include "controller/answers/warnings.h"
#include "controller/dataset.h"
#include "controller/output/sentences.h"
#include "proto/units.h"

#define MOST_STALLS_IN_SUMMARY 12

/* clang-format off */
#define WHICH_CASE \
    {.key = "job", .title = "job", .only_if_varied = true}, \
    {.key = "levels", .unit = UNIT_LEVELS}, \
    {.key = "machine", .title = "machine", .only_if_varied = true}
/* clang-format on */

static const struct column result_columns[] = {
    WHICH_CASE,
    {.key = "under", .title = "under"},
    {.key = "direction", .title = "op"},
    {.key = "trials", .title = "n"},
    {.key = "bytes_per_s", .title = "throughput", .unit = UNIT_BYTES_PER_S},
    {.key = "spread", .title = "sd", .unit = UNIT_SPREAD},
    {.key = "iops", .title = "IOPS", .unit = UNIT_COUNT},
    {.key = "lat_p50_ns", .title = "p50", .unit = UNIT_NS},
    {.key = "lat_p99_ns", .title = "p99", .unit = UNIT_NS},
    {.key = "lat_max_ns", .title = "max", .unit = UNIT_NS},
    {.key = "cpu_ns_per_op", .title = "CPU/op", .unit = UNIT_NS},
    {0},
};

static const struct column total_columns[] = {
    WHICH_CASE,
    {.key = "direction", .title = "op"},
    {.key = "machines", .title = "machines"},
    {.key = "trials", .title = "n"},
    {.key = "bytes_per_s", .title = "throughput", .unit = UNIT_BYTES_PER_S},
    {.key = "spread", .title = "sd", .unit = UNIT_SPREAD},
    {.key = "iops", .title = "IOPS", .unit = UNIT_COUNT},
    {.key = "lat_max_ns", .title = "max", .unit = UNIT_NS},
    {0},
};

static const struct column phase_columns[] = {
    WHICH_CASE,
    {.key = "under", .title = "under"},
    {"create", "create", UNIT_NS, false},
    {"open", "open", UNIT_NS, false},
    {"allocate", "allocate", UNIT_NS, false},
    {"map", "map", UNIT_NS, false},
    {"ramp", "ramp", UNIT_NS, false},
    {"run", "run", UNIT_NS, false},
    {"sync", "sync", UNIT_NS, false},
    {"unmap", "unmap", UNIT_NS, false},
    {"verify", "verify", UNIT_NS, false},
    {0},
};

static const struct column stall_columns[] = {
    {.key = "run_id", .title = "run", .only_if_varied = true},
    WHICH_CASE,
    {.key = "round", .title = "round"},
    {.key = "start_ns", .title = "start", .unit = UNIT_NS},
    {.key = "duration_ns", .title = "length", .unit = UNIT_NS},
    {.key = "cause", .title = "likely cause"},
    {.key = "period_ns", .title = "recurs every", .unit = UNIT_NS},
    {0},
};

static void set_keys(void *table, json_t *keys)
{
    table_set_keys(table, keys);
}

static void add_row(void *table, json_t *row)
{
    table_add(table, row);
}

struct row_visitor findings_into_table(struct table *table)
{
    return (struct row_visitor){set_keys, add_row, table};
}

int findings_print_query(struct store *store, const char *name, const char *runs,
                         struct table *table, struct error *err)
{
    struct row_visitor into = findings_into_table(table);
    int status = store_query(store, name, ARGS(SQL_TEXT(runs)), &into, err);

    (status ? table_abandon : table_end)(table);
    return status;
}

/* Gives the stalls of one job in one trial their period. Returns the row after them. */
static size_t find_period(json_t *rows, size_t first)
{
    const json_t *head = json_array_get(rows, first), *row;
    struct arena arena = {0};
    double *starts = NULL, period;
    size_t count = 0;

    while ((row = json_array_get(rows, first + count)) &&
           row_integer(row, "trial_id") == row_integer(head, "trial_id") &&
           !strcmp(row_text(row, "job"), row_text(head, "job")))
        *ARENA_PUSH(&arena, starts, count) = row_number(row, "start_ns");
    period = stats_period(starts, count);
    for (size_t i = first; i < first + count; i++)
        json_object_set_new(json_array_get(rows, i), "period_ns",
                            period > 0 ? json_integer((json_int_t)period) : json_null());
    arena_free(&arena);
    return first + count;
}

json_t *findings_stalls(struct store *store, const char *runs, const char *trials,
                        struct error *err)
{
    json_t *rows = store_rows(store, "list_stalls", ARGS(SQL_TEXT(runs), SQL_TEXT(trials)), err);

    for (size_t first = 0; first < json_array_size(rows);)
        first = find_period(rows, first);
    return rows;
}

struct span {
    int64_t trial, start, end;
};

static int by_trial_and_start(const void *a, const void *b)
{
    const struct span *first = a, *second = b;

    if (first->trial != second->trial)
        return first->trial > second->trial ? 1 : -1;
    return (first->start > second->start) - (first->start < second->start);
}

double findings_time_stalled(const json_t *stalls)
{
    size_t count = json_array_size(stalls);
    struct span *spans = xcalloc(count + 1, sizeof *spans);
    int64_t covered = 0;
    double total = 0;

    for (size_t i = 0; i < count; i++) {
        const json_t *row = json_array_get(stalls, i);
        int64_t start = row_integer(row, "start_ns");

        spans[i] = (struct span){row_integer(row, "trial_id"), start,
                                 start + row_integer(row, "duration_ns")};
    }
    qsort(spans, count, sizeof *spans, by_trial_and_start);
    for (size_t i = 0; i < count; i++) {
        int64_t from = i && spans[i].trial == spans[i - 1].trial ? MAX(covered, spans[i].start)
                                                                 : spans[i].start;

        covered = MAX(from, spans[i].end);
        total += (double)(covered - from);
    }
    free(spans);
    return total;
}

static int say_no_stalls(struct store *store, const char *runs, enum format format,
                         struct error *err)
{
    int64_t imported = store_integer(store, "count_runs_of_fio", ARGS(SQL_TEXT(runs)), err);

    if (imported < 0)
        return -1;
    table_say(format, "%s",
              imported ? "No stalls are recorded; results from fio have none to show."
                       : "No stalls.");
    table_say_keys(format, "run_id,trial_id,machine,job,variant,round,start_ns,duration_ns,cause,"
                           "period_ns");
    return 0;
}

int findings_print_stalls(struct store *store, const char *runs, enum format format, size_t most,
                          struct error *err)
{
    json_t *rows = findings_stalls(store, runs, NULL, err);
    size_t count = json_array_size(rows);
    double total = findings_time_stalled(rows);

    if (!rows || (!count && say_no_stalls(store, runs, format, err))) {
        json_decref(rows);
        return -1;
    }
    if (count)
        table_say(format, "%zu stall%s, %s in all%s", count, plural(count),
                  format_duration(total).text, count > most ? "; `iolab stalls` lists them." : ":");
    if (count && count <= most)
        table_say(format, "%s", "");
    if (count <= most)
        table_print(format, stall_columns, rows);
    json_decref(rows);
    return 0;
}

static void print_trouble(void *format, json_t *row)
{
    size_t trials = (size_t)row_integer(row, "trials");
    struct arena arena = {0};
    struct text line = {0};

    text_printf(&line, "%zu trial%s %s on %s", trials, plural(trials), row_text(row, "status"),
                sentences_machines(row_text(row, "first_machine"), row_text(row, "last_machine"),
                                   (size_t)row_integer(row, "machines"), &arena));
    if (*row_text(row, "variant"))
        text_printf(&line, " (%s)", row_text(row, "variant"));
    if (*row_text(row, "error"))
        text_printf(&line, ": %s", row_text(row, "error"));
    table_say_wrapped(*(enum format *)format, true, line.data);
    text_free(&line);
    arena_free(&arena);
}

struct summary {
    struct table *table;
    json_t *changes; /* the rows of list_changed_facts */
};

/* What sets a row's facts apart from the machine's others in the run. */
static void add_summary_row(void *context, json_t *row)
{
    const struct summary *summary = context;
    json_t *own = NULL, *other = NULL, *set;
    struct arena arena = {0};
    struct text label = {0};
    size_t i;

    json_array_foreach(summary->changes, i, set)
    {
        if (strcmp(row_text(set, "machine"), row_text(row, "machine")) != 0)
            continue;
        if (!strcmp(row_text(set, "facts"), row_text(row, "facts")))
            own = set;
        else if (!own || !other)
            other = set;
    }
    if (own && other) {
        struct differences all = differences_of_facts(json_object_get(other, "params"),
                                                      json_object_get(own, "params"), &arena);

        for (i = 0; i < MIN(all.count, 2); i++)
            text_printf(&label, "%s%.*s=%s", i ? " " : "", (int)strcspn(all.list[i].name, " "),
                        all.list[i].name, all.list[i].after);
        json_object_set_new(row, "under", row_string(text_string(&label)));
    }
    table_add(summary->table, row);
    text_free(&label);
    arena_free(&arena);
}

static int print_pooled(struct store *store, const char *name, const char *id, struct table *table,
                        struct error *err)
{
    struct summary summary = {table,
                              store_rows(store, "list_changed_facts", ARGS(SQL_TEXT(id)), err)};
    int status = !summary.changes ||
                 store_query(store, name, ARGS(SQL_TEXT(id)),
                             &(struct row_visitor){NULL, add_summary_row, &summary}, err);

    (status ? table_abandon : table_end)(table);
    json_decref(summary.changes);
    return status ? -1 : 0;
}

static int print_totals(struct store *store, const char *id, enum format format, struct error *err)
{
    json_t *rows = store_rows(store, "list_totals", ARGS(SQL_TEXT(id)), err);

    if (json_array_size(rows)) {
        table_say(format, "\nFleet totals, of trials that ran together:");
        table_say(format, "%s", "");
        table_print(format, total_columns, rows);
    }
    json_decref(rows);
    return rows ? 0 : -1;
}

static int print_summary(struct store *store, const json_t *run, enum format format,
                         struct error *err)
{
    struct table results = {.format = format,
                            .columns = result_columns,
                            .spaced = true,
                            .expendable = "max CPU/op p50 IOPS n p99"};
    struct table phases = {.format = format,
                           .columns = phase_columns,
                           .spaced = true,
                           .expendable = "open allocate ramp run"};
    bool is_ours = run_is_ours(run);
    char id[32];

    snprintf(id, sizeof id, "[%lld]", (long long)row_integer(run, "run_id"));
    if (row_integer(run, "ok") && (print_pooled(store, "summarise_results", id, &results, err) ||
                                   print_totals(store, id, format, err)))
        return -1;
    if (is_ours && row_integer(run, "ok")) {
        table_say(format, "\nPhases:");
        if (print_pooled(store, "summarise_phases", id, &phases, err))
            return -1;
    }
    if (is_ours && row_integer(run, "ok") + row_integer(run, "failed")) {
        table_say(format, "%s", "");
        if (findings_print_stalls(store, id, format, MOST_STALLS_IN_SUMMARY, err))
            return -1;
    }
    return store_query(store, "list_troubles", ARGS(SQL_TEXT(id)),
                       &(struct row_visitor){NULL, print_trouble, &format}, err);
}

static int print_results(struct store *store, const char *runs, enum format format,
                         struct error *err)
{
    json_t *described;
    int status = 0;

    if (!format_is_for_people(format))
        return findings_print_query(store, "list_results", runs, &(struct table){.format = format},
                                    err);
    described = store_rows(store, "describe_runs", ARGS(SQL_TEXT(runs)), err);
    if (!described)
        return -1;
    for (size_t i = 0; i < json_array_size(described) && !status; i++) {
        provenance_say_run(format, json_array_get(described, i), i > 0);
        status = print_summary(store, json_array_get(described, i), format, err);
    }
    json_decref(described);
    return status;
}

int findings_print(struct store *store, const char *runs, enum format format, bool has_warned,
                   struct error *err)
{
    json_t *warnings = json_array();
    int status = print_results(store, runs, format, err) ||
                 (!has_warned && warnings_of_runs(warnings, store, runs, err)) ||
                 warnings_of_results(warnings, store, runs, NULL, err);

    warnings_print(warnings, format);
    json_decref(warnings);
    return status ? -1 : 0;
}
