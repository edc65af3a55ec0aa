#include "controller/commands/command.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "controller/answers/report.h"
#include "controller/output/console.h"
#include "controller/output/page.h"
#include "proto/files.h"
#include "proto/units.h"

#define MOST_TRIALS 200000

/* A slip such as `-o results.db` must cost nothing. */
static int check_output(const char *path, struct error *err)
{
    char head[256] = "";
    struct stat about;
    FILE *file;

    if (stat(path, &about) || !S_ISREG(about.st_mode) || !about.st_size)
        return 0;
    if ((file = fopen(path, "re"))) {
        head[fread(head, 1, sizeof head - 1, file)] = '\0';
        fclose(file);
    }
    if (strstr(head, "<meta name=\"generator\" content=\"iolab\">"))
        return 0;
    return fail(err, "%s exists, and is not an earlier report; name another file, or remove it",
                path);
}

static int write_page(const json_t *data, const char *path, struct error *err)
{
    struct text page = {0};
    int status;

    page_write(data, &page);
    status = file_write_output(path, page.data, page.length, err);
    if (!status)
        console_say("Wrote %s (%s).", path, format_bytes((double)page.length).text);
    text_free(&page);
    return status;
}

/* The page can show these besides the metrics that are compared. */
static void add_metrics(struct dataset *dataset, struct arena *arena)
{
    static const char *const names[] = {"bytes_per_s", "iops", "lat_p50_ns", "lat_p99_ns",
                                        "cpu_ns_per_op"};
    struct metric *metrics =
        arena_calloc(arena, dataset->metric_count + COUNT_OF(names), sizeof *metrics);
    struct error unused;

    dataset->metrics = memcpy(metrics, dataset->metrics, dataset->metric_count * sizeof *metrics);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        size_t at = 0;

        while (at < dataset->metric_count && strcmp(metrics[at].name, names[i]) != 0)
            at++;
        if (at == dataset->metric_count)
            metrics[dataset->metric_count++] = *metric_find(names[i], &unused);
    }
}

static int check_size(struct store *store, const char *runs, struct error *err)
{
    json_t *rows = store_rows(store, "count_statuses", ARGS(SQL_TEXT(runs)), err);
    double trials = rows_total(rows, "trials");

    json_decref(rows);
    if (trials > MOST_TRIALS)
        return fail(err,
                    "those runs have %.0f trials, and a report takes %d; name fewer, whose history "
                    "it will still show",
                    trials, MOST_TRIALS);
    return rows ? 0 : -1;
}

static int report_runs(struct invocation *call, struct store *store, const struct selection *runs,
                       struct error *err)
{
    const char *path = invocation_output(call, "report.html", err);
    struct judgement judgement = {0};
    json_t *data = NULL;
    int status = !path || check_output(path, err) || check_size(store, runs->ids, err) ||
                 question_read_metrics(&judgement.question, call, err);

    if (!status) {
        judgement.question.unasked = !invocation_value(call, "by");
        add_metrics(&judgement.question.dataset, &call->arena);
        status = judgement_make(&judgement, call, store, runs, err) ||
                 !(data = report_gather(&judgement, store, runs->ids, err)) ||
                 write_page(data, path, err);
    }
    json_decref(data);
    judgement_free(&judgement);
    return status ? -1 : EXIT_DONE;
}

static int report(struct invocation *call, struct error *err)
{
    return invocation_with_runs(call, report_runs, err);
}

const struct command report_command = {
    .name = "report",
    .settings = "db o output by baseline margin drift",
    .lists = "where metric",
    .most_operands = SIZE_MAX,
    .run = report,
};
