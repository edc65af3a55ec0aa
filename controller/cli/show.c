#include "controller/cli/show.h"

#include "common/units.h"
#include "controller/analysis/summary.h"
#include "controller/analysis/warnings.h"
#include "controller/cli/command.h"
#include "controller/output/text/summary.h"
#include "controller/output/text/warnings.h"
#include "controller/store/query.h"
#include "controller/store/runs.h"

/* Passes on the rows of the view `results` that a dataset has. */
struct sieve {
    struct table table;
    bool is_open; /* to every row */
    struct map wanted;
    struct arena arena;
};

static struct datum column_of(struct query_row row, const char *name)
{
    return row.values[names_find(row.names, row.count, name)];
}

static void sift(void *context, struct query_row row)
{
    struct sieve *sieve = context;

    if (sieve->is_open || !row.values ||
        map_find(&sieve->wanted, TUPLE(decimal(column_of(row, "trial_id").integer).text,
                                       decimal(column_of(row, "job_number").integer).text,
                                       column_of(row, "direction").text)))
        table_add_query_row(&sieve->table, row);
}

static int print_rows(struct study *study, struct error *err)
{
    const struct question *question = &study->question;
    struct sieve sieve = {{.format = question->call->format},
                          .is_open = !question->conditions.count};
    struct ids runs = sieve.is_open
                          ? study->runs
                          : conditions_runs(question->conditions, &question->dataset, &sieve.arena);
    int status;

    FOR_EACH (batch, question->dataset)
        for (size_t t = 0; !sieve.is_open && t < batch->count; t++)
            map_add(&sieve.wanted,
                    TUPLE(decimal(batch->trials[t].id).text, decimal(batch->job_position + 1).text,
                          batch->operation->name),
                    &sieve.arena);
    status = query_results(study->store, runs, (struct row_visitor){sift, &sieve}, err);
    (status ? table_abandon : table_end)(&sieve.table);
    arena_free(&sieve.arena);
    return status;
}

int show_results(struct study *study, struct summary *summary, struct error *err)
{
    struct invocation *call = study->question.call;
    struct dataset *whole = &study->question.dataset, part;
    struct showing showing = {.where = invocation_values(call, "where"),
                              .with_phases = invocation_value(call, "phases")};

    if (!call->format->for_people)
        return print_rows(study, err);
    for (size_t i = 0; i < whole->runs.count; i++) {
        part = dataset_next_run(whole, i ? &part : NULL);
        if (showing.where.count && !part.count && !part.gaps.count)
            continue;
        if (study_summarise(study, &part, summary, err) ||
            study_merge_latencies(study, summary, err))
            return -1;
        summary_print(call->format, part.runs.list, summary, showing);
        showing.spaced = true;
    }
    return 0;
}

static int show_runs(struct study *study, struct error *err)
{
    const struct format *format = study->question.call->format;
    struct dataset *dataset = &study->question.dataset;

    if (!format->for_people && invocation_value(study->question.call, "phases"))
        return fail(err, "--phases is for tables; for %s, use `iolab sql 'select * from phases'`",
                    format->name);
    warnings_request(dataset);
    if (format->for_people)
        summary_request(dataset);
    if (study_gather(study, format->for_people, err) ||
        show_results(study, &(struct summary){0}, err) ||
        runs_warnings(study->store,
                      study->question.conditions.count
                          ? conditions_runs(study->question.conditions, dataset, &dataset->arena)
                          : study->runs,
                      &study->warnings, &dataset->arena, err))
        return -1;
    warnings_of_results(&study->warnings, dataset, &dataset->arena);
    warnings_print(format, study->warnings);
    return EXIT_DONE;
}

const struct command show_command = {
    .name = "show",
    .switches = "phases",
    .settings = "format db",
    .lists = "where",
    .most_operands = SIZE_MAX,
    .with_study = show_runs,
};
