#include "controller/answers/headlines.h"

#include <string.h>

#include "controller/answers/findings.h"
#include "controller/output/cells.h"
#include "controller/output/sentences.h"
#include "proto/units.h"

#define MOST_RESULTS_TOLD 3

static void say(json_t *said, struct text *sentence)
{
    json_array_append_new(said, row_string(text_string(sentence)));
    text_free(sentence);
}

static void say_which(const json_t *row, struct text *out)
{
    text_printf(out, "%s%s%s%s on %s", row_text(row, "job"), *row_text(row, "variant") ? " (" : "",
                row_text(row, "variant"), *row_text(row, "variant") ? ")" : "",
                row_text(row, "machine"));
}

static void say_result(const json_t *row, json_t *said)
{
    static const char *const verbs[] = {"did", "read", "wrote"};
    struct text out = {0};

    say_which(row, &out);
    text_printf(&out, " %s %s/s, or %s IOPS",
                verbs[1 + words_find("read write", row_text(row, "direction"))],
                format_bytes(row_number(row, "bytes_per_s")).text,
                format_count(row_number(row, "iops")).text);
    if (row_integer(row, "trials") > 1)
        text_printf(&out, " (the median of %lld trials)", (long long)row_integer(row, "trials"));
    if (!isnan(row_number(row, "lat_p99_ns")))
        text_printf(&out, ", with 99%% of operations done within %s",
                    format_duration(row_number(row, "lat_p99_ns")).text);
    text_printf(&out, ".");
    say(said, &out);
}

static const json_t *row_with_most(const json_t *rows, const char *key)
{
    size_t best = 0;

    for (size_t i = 1; i < json_array_size(rows); i++)
        if (row_number(json_array_get(rows, i), key) > row_number(json_array_get(rows, best), key))
            best = i;
    return json_array_get(rows, best);
}

static void say_highest(const json_t *row, const char *what, const char *figure, json_t *said)
{
    struct text out = {0};

    text_printf(&out, "The %s was %s, for the %ss of ", what, figure, row_text(row, "direction"));
    say_which(row, &out);
    text_printf(&out, ".");
    say(said, &out);
}

static void say_extremes(const json_t *rows, json_t *said)
{
    const json_t *fastest = row_with_most(rows, "bytes_per_s"),
                 *busiest = row_with_most(rows, "iops");
    const json_t *latest = row_with_most(rows, "lat_p99_ns");
    struct arena arena = {0};

    say_highest(fastest, "highest median throughput",
                cell_number(row_number(fastest, "bytes_per_s"), UNIT_BYTES_PER_S, &arena), said);
    if (busiest != fastest)
        say_highest(busiest, "highest median of IOPS",
                    format_count(row_number(busiest, "iops")).text, said);
    if (!isnan(row_number(latest, "lat_p99_ns")))
        say_highest(latest, "longest p99 latency",
                    format_duration(row_number(latest, "lat_p99_ns")).text, said);
    arena_free(&arena);
}

static void keep_transfer(void *rows, json_t *row)
{
    if (!isnan(row_number(row, "bytes_per_s")))
        json_array_append(rows, row);
}

static int say_results(struct store *store, const char *runs, json_t *said, struct error *err)
{
    json_t *rows = json_array();
    int status = store_query(store, "summarise_results", ARGS(SQL_TEXT(runs)),
                             &(struct row_visitor){NULL, keep_transfer, rows}, err);

    if (json_array_size(rows) > MOST_RESULTS_TOLD)
        say_extremes(rows, said);
    else
        for (size_t i = 0; i < json_array_size(rows); i++)
            say_result(json_array_get(rows, i), said);
    json_decref(rows);
    return status;
}

static int say_stalls(struct store *store, const char *runs, const char *trials, json_t *said,
                      struct error *err)
{
    json_t *rows = findings_stalls(store, runs, trials, err);
    const json_t *longest = row_with_most(rows, "duration_ns");
    size_t count = json_array_size(rows);
    struct text out = {0};

    if (count > 1)
        text_printf(&out, "%zu stalls took %s in all. The longest held up ", count,
                    format_duration(findings_time_stalled(rows)).text);
    else
        text_printf(&out, "One stall held up ");
    say_which(longest, &out);
    text_printf(&out, " for %s; its likely cause is %s",
                format_duration(row_number(longest, "duration_ns")).text,
                row_text(longest, "cause"));
    if (row_integer(longest, "period_ns"))
        text_printf(&out, ", and it recurs every %s",
                    format_duration(row_number(longest, "period_ns")).text);
    text_printf(&out, ".");
    if (count)
        say(said, &out);
    text_free(&out);
    json_decref(rows);
    return rows ? 0 : -1;
}

static int say_gaps(struct store *store, const char *runs, const char *trials, json_t *said,
                    struct error *err)
{
    json_t *rows = store_rows(store, "count_statuses", ARGS(SQL_TEXT(runs), SQL_TEXT(trials)), err);
    double all = rows_total(rows, "trials"), missing = 0;
    struct text kinds = {0};

    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);

        if (!strcmp(row_text(row, "status"), "ok"))
            continue;
        missing += row_number(row, "trials");
        text_printf(&kinds, "%s%.0f %s", kinds.length ? ", " : "", row_number(row, "trials"),
                    row_text(row, "status"));
    }
    if (missing > 0)
        json_array_append_new(said, json_sprintf("%.0f of %.0f trial%s gave no result: %s.",
                                                 missing, all, plural((uint64_t)all), kinds.data));
    text_free(&kinds);
    json_decref(rows);
    return rows ? 0 : -1;
}

/* Results are told of only if no difference is, and only those of one whole run. */
static bool results_are_news(const struct judgement *judgement, const char *runs)
{
    for (size_t i = 0; i < judgement->verdicts.count; i++)
        if (judgement->verdicts.list[i].verdict >= VERDICT_BETTER)
            return false;
    return !strchr(runs, ',') && !judgement->question.conditions.count;
}

json_t *headlines_make(const struct judgement *judgement, struct store *store, const char *runs,
                       size_t most, struct error *err)
{
    json_t *said = sentences_sum_up(judgement->rows, judgement->verdicts.margin, most);

    if ((!results_are_news(judgement, runs) || !say_results(store, runs, said, err)) &&
        !say_stalls(store, runs, judgement->question.trials, said, err) &&
        !say_gaps(store, runs, judgement->question.trials, said, err))
        return said;
    json_decref(said);
    return NULL;
}
