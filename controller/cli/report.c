#include "controller/cli/command.h"

#include <math.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "common/files.h"
#include "common/units.h"
#include "controller/analysis/history.h"
#include "controller/analysis/signals.h"
#include "controller/analysis/summary.h"
#include "controller/analysis/timing.h"
#include "controller/analysis/typical.h"
#include "controller/cli/effects.h"
#include "controller/cli/explain.h"
#include "controller/output/html/page.h"
#include "controller/output/text/console.h"
#include "controller/output/text/mail.h"
#include "controller/store/details.h"
#include "controller/store/runs.h"

/* These bounds keep the file small. The page says where they have left something out. */
#define MOST_TRIALS 200000
#define MOST_RESULTS_WITH_ALL_METRICS 5000 /* past this, only those that are compared */
#define MOST_TIMELINES 400
#define MOST_POINTS_IN_TIME 60000
#define DETAILED_TIMELINES 8
#define MOST_POINTS_IN_HISTORY 40000
#define MOST_CAUSES 3
#define MOST_BYTES_OF_MAIL (1u << 20)
#define PAGE_MARK "<meta name=\"generator\" content=\"iolab\">"

/* A slip such as `-o results.db` must cost nothing. */
static int check_output(const char *path, struct error *err)
{
    struct text old = {0};
    struct stat about;
    bool is_report;

    if (stat(path, &about) || !S_ISREG(about.st_mode) || !about.st_size)
        return 0;
    (void)file_read(path, MOST_BYTES_OF_MAIL, &old); /* the start of a larger one will do */
    is_report =
        memmem(text_string(&old), MIN(old.length, 256), PAGE_MARK, strlen(PAGE_MARK)) ||
        (text_starts_with(text_string(&old), "Subject: ") && strstr(old.data, MAIL_SIGNATURE));
    text_free(&old);
    if (is_report)
        return 0;
    return fail(err, "%s exists, and is not an earlier report; name another file, or remove it",
                path);
}

static int check_size(const struct provenance *provenance, struct error *err)
{
    size_t trials = 0;

    FOR_EACH (one, provenance->runs)
        trials += one->trials;
    if (trials <= MOST_TRIALS)
        return 0;
    return fail(err,
                "those runs have %zu trials, and a report takes %d; name fewer, whose history "
                "it will still show",
                trials, MOST_TRIALS);
}

static int add_details(struct report *report, struct study *study, struct error *err)
{
    static const double percents[] = {REPORT_PERCENTILES};
    struct dataset *dataset = &study->question.dataset;
    struct figures_list results = report->summary->results;
    struct histogram *merged = ARENA_NEW(&dataset->arena, struct histogram);

    report->details = arena_calloc(&dataset->arena, results.count, sizeof *report->details);
    for (size_t i = 0; i < results.count; i++) {
        struct batches batches = results.list[i].batches;
        int64_t trials = details_latencies(study->store, batches, merged, err);

        if (trials < 0)
            return -1;
        report->details[i].typical =
            typical_figures(dataset, batches, report->metric_count, &dataset->arena);
        for (size_t p = 0; p < COUNT_OF(percents); p++)
            report->details[i].latencies[p] =
                trials ? (double)histogram_percentile(merged, percents[p]) : (double)NAN;
    }
    report->arches = typical_of_arches(dataset, report->metric_count, &dataset->arena);
    return 0;
}

static int add_timelines(struct report *report, struct study *study, struct error *err)
{
    struct arena *arena = &study->question.dataset.arena;
    struct ids wanted = dataset_trial_ids(report->dataset, arena);
    struct timelines all, *kept = &report->timelines;
    size_t points = 0;

    if (details_timelines(study->store, study->runs, &all, arena, err))
        return -1;
    FOR_EACH (trial, all) {
        if ((study->question.conditions.count || study->question.pool) &&
            !ids_have(wanted, trial->trial_id))
            continue;
        report->sampled_trials++;
        if (kept->count == MOST_TIMELINES || points >= MOST_POINTS_IN_TIME)
            continue;
        if (details_series(study->store, trial, arena, err))
            return -1;
        FOR_EACH (series, trial->series) {
            timing_thin(series, kept->count < DETAILED_TIMELINES ? 1200 : 200, trial->stalls);
            points += series->count;
        }
        points += 2 * trial->stalls.count;
        *ARENA_PUSH(arena, kept->list, kept->count) = *trial;
    }
    return 0;
}

static int add_histories(struct report *report, struct study *study, struct error *err)
{
    struct question *question = &study->question;
    struct dataset *dataset = &question->dataset,
                   *past = ARENA_NEW(&dataset->arena, struct dataset);
    size_t lines = histories_make(dataset, &dataset->arena).all.count * question->metric_count;
    int status;

    report->most_runs = MIN(MAX(MOST_POINTS_IN_HISTORY / MAX(lines, 1), 8), 1000);
    status = study_gather_past(
        study, report->most_runs,
        dataset->count ? dataset->list[dataset->count - 1].run->started_at : NULL, past, err);
    arena_move(&dataset->arena, &past->arena);
    if (!status)
        report->histories =
            history_follow(past, question->metric_count, question->margin, &dataset->arena);
    return status;
}

/* A column of a CSV file means nothing to iolab, even if an option has its name. */
static void add_option_help(struct report *report, struct question *question)
{
    struct words columns = question->names.columns;

    FOR_EACH (axis, question->names.axes) {
        const struct option *option = question_option_of_axis(*axis);

        if (option && names_find(columns.list, columns.count, *axis) < 0)
            properties_set(&report->option_help, *axis, option->help, &question->dataset.arena);
    }
}

static int add_page_parts(struct report *report, struct study *study, struct error *err)
{
    report->lacks_metrics = report->summary->results.count > MOST_RESULTS_WITH_ALL_METRICS;
    if (report->lacks_metrics)
        report->metric_count = study->question.metric_count;
    add_option_help(report, &study->question);
    if (study_compare_each(study, report->metric_count, &report->comparisons, err) ||
        add_details(report, study, err) || add_timelines(report, study, err))
        return -1;
    return add_histories(report, study, err);
}

static bool is_mail(const char *path)
{
    return strrchr(path, '.') && !strcasecmp(strrchr(path, '.'), ".txt");
}

static int write_page(const struct report *report, const char *path, struct error *err)
{
    struct text page = {0};
    int status;

    (is_mail(path) ? mail_write : page_write)(report, &page);
    status = file_write_output(path, page.data, page.length, err);
    if (!status)
        console_say("Wrote %s (%s%s).", path, format_bytes((double)page.length).text,
                    is_mail(path) || strcasestr(path, ".htm") ? "" : " of HTML");
    text_free(&page);
    return status;
}

static int report_study(struct study *study, struct error *err)
{
    static const enum metric_id also_shown[] = {METRIC_BYTES_PER_S, METRIC_IOPS, METRIC_LAT_P50,
                                                METRIC_LAT_P99, METRIC_CPU_PER_OP};
    struct invocation *call = study->question.call;
    struct dataset *dataset = &study->question.dataset;
    const char *path = invocation_output(call, "report.html", err);
    struct summary summary;
    struct effects effects;
    struct report report = {.dataset = dataset,
                            .conditions = invocation_values(call, "where"),
                            .effects = &effects,
                            .summary = &summary};

    for (size_t i = 0;
         (dataset->kinds.has_io || !dataset->kinds.has_programs) && i < COUNT_OF(also_shown); i++)
        dataset_column(dataset, metrics[also_shown[i]]);
    dataset_request_programs(dataset);
    report.metric_count = dataset->metric_count;
    summary_request(dataset);
    signals_request(dataset);
    study->is_unasked = !invocation_value(call, "by") && !study->question.pool;
    if (!path || check_output(path, err) ||
        runs_describe(study->store, study->runs, true, &report.provenance, &call->arena, err) ||
        check_size(&report.provenance, err) || study_compare(study, err) ||
        study_summarise(study, dataset, &summary, err) ||
        (!is_mail(path) && add_page_parts(&report, study, err)))
        return -1;
    report.warnings = study->warnings;
    effects = effects_of_study(study, false);
    if (explain_effects(study, &effects, MOST_CAUSES, &report.causes, err) ||
        explain_stalls(study, summary.stalls, MOST_CAUSES, &report.stall_causes, err))
        return -1;
    return write_page(&report, path, err);
}

/* One run is asked its own question, as at its end. Several are compared, as by compare. */
static int report_runs(struct invocation *call, struct store *store, struct ids runs,
                       struct error *err)
{
    struct study study;
    int code;

    call->asks_for_effects = runs.count == 1 && !invocation_value(call, "against");
    code = study_begin(&study, call, store, runs, err) ? -1 : report_study(&study, err);
    study_end(&study);
    return code;
}

static int make_report(struct invocation *call, struct error *err)
{
    return invocation_with_runs(call, report_runs, err);
}

const struct command report_command = {
    .name = "report",
    .switches = "totals",
    .settings = "db o output by baseline margin drift",
    .lists = "where metric against",
    .most_operands = SIZE_MAX,
    .run = make_report,
};
