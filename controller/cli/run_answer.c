/* A run's answer: as it stands between rounds, and as the run ends with it. */
#include "controller/cli/run.h"

#include "controller/analysis/samples.h"
#include "controller/analysis/signals.h"
#include "controller/analysis/summary.h"
#include "controller/analysis/verdicts.h"
#include "controller/analysis/warnings.h"
#include "controller/cli/effects.h"
#include "controller/cli/explain.h"
#include "controller/cli/show.h"
#include "controller/output/text/answer.h"
#include "controller/output/text/warnings.h"
#include "controller/store/runs.h"

static int begin_look(struct running *own, struct error *err)
{
    study_end(&own->look);
    own->effects = (struct effects){0};
    return study_begin(&own->look, own->call, own->store, (struct ids){&own->run.id, 1}, err);
}

/* Where the level that was asked for has no result, there is nothing to wait for. */
const struct effects *run_look(void *context, struct error *err)
{
    struct running *own = context;
    struct study *study = &own->look;

    if (begin_look(own, err) || study_gather(study, false, err))
        return NULL;
    if (!question_pair(&study->question, &study->pairs, &(const char *){NULL}, err))
        own->effects = effects_of_study(study, own->run.inquiry.is_gate);
    return &own->effects;
}

static void add_reading(struct conclusion *conclusion, struct dataset *dataset, size_t column)
{
    struct reading *reading =
        ARENA_PUSH(&dataset->arena, conclusion->readings.list, conclusion->readings.count);

    *reading =
        (struct reading){&dataset->metrics[column],
                         arena_calloc(&dataset->arena, MOST_LINES_OF_ANSWER, sizeof(double))};
    for (size_t row = 0; row < MIN(conclusion->summary->results.count, MOST_LINES_OF_ANSWER); row++)
        reading->values[row] =
            samples_typical(dataset, conclusion->summary->results.list[row].batches, column);
}

/* Of the metrics that were asked for, or else the usual ones. */
static void add_readings(struct conclusion *conclusion, struct question *question, bool was_asked)
{
    static const enum metric_id usual[] = {METRIC_BYTES_PER_S, METRIC_IOPS, METRIC_LAT_P50,
                                           METRIC_LAT_P99};
    struct dataset *dataset = &question->dataset;

    for (size_t i = 0; i < (was_asked ? question->metric_count : COUNT_OF(usual)); i++)
        add_reading(conclusion, dataset,
                    was_asked ? i : dataset_column(dataset, metrics[usual[i]]));
    if (was_asked || !dataset->kinds.has_programs)
        return;
    add_reading(conclusion, dataset, dataset_column(dataset, metrics[METRIC_DURATION]));
    FOR_EACH (capture, dataset->kinds.captures)
        add_reading(conclusion, dataset, dataset_column(dataset, metric_of_capture(*capture)));
}

static struct gate judge_gate(const struct running *own)
{
    struct gate gate =
        verdicts_gate(&own->look.question.dataset, &own->look.pairs, &own->look.comparison);

    gate.worse = 0;
    gate.open = own->effects.open;
    FOR_EACH (row, own->effects)
        gate.worse += row->answer.verdict == VERDICT_WORSE;
    return gate;
}

static void say_next(const struct running *own)
{
    const size_t *tally = own->dispatch.scheduler.tally;
    bool is_cut_short =
        tally[TRIAL_LOST] || (own->dispatch.interrupted && own->run.status != RUN_COMPLETE);

    if (is_cut_short || tally[TRIAL_OK])
        notices_next(own->call->format, &own->run, is_cut_short ? NULL : &own->effects);
}

/* A new run has already given the warnings that are stored with it. */
static int print_answer(struct running *own, struct gate *gate, struct error *err)
{
    const struct format *format = own->call->format;
    struct study *study = &own->look;
    struct dataset *dataset = &study->question.dataset;
    struct summary summary;
    struct conclusion conclusion = {dataset, &own->effects, &summary,
                                    .gate = own->run.inquiry.is_gate ? gate : NULL};
    struct warnings warnings = {0};

    study->is_unasked = true;
    summary_request(dataset);
    if (format->for_people)
        signals_request(dataset);
    if (study_compare(study, err) ||
        (own->mode != RUN_NEW &&
         runs_warnings(study->store, study->runs, &warnings, &dataset->arena, err)))
        return -1;
    own->effects = effects_of_study(study, own->run.inquiry.is_gate);
    *gate = judge_gate(own);
    warnings_of_results(&warnings, dataset, &dataset->arena);
    if (format->for_people ? study_summarise(study, dataset, &summary, err)
                           : show_results(study, &summary, err))
        return -1;
    if (format->for_people && (explain_effects(study, &own->effects, 1, &conclusion.causes, err) ||
                               explain_stalls(study, summary.stalls, 1, &conclusion.stalls, err)))
        return -1;
    warnings_print(format, warnings);
    if (format->for_people)
        add_readings(&conclusion, &study->question, own->run.inquiry.metrics.count);
    answer_print_conclusion(format, &conclusion);
    return 0;
}

int run_conclude(struct running *own, struct error *err)
{
    struct gate gate = {0};

    if (!own->dispatch.scheduler.tally[TRIAL_OK] && own->call->format->for_people)
        console_say("No trial of run %lld gave a result.", (long long)own->run.id);
    else if (begin_look(own, err) || print_answer(own, &gate, err))
        return -1;
    say_next(own);
    if (own->run.inquiry.is_gate && gate.worse)
        return EXIT_REGRESSION;
    if (own->run.status != RUN_COMPLETE || (own->run.inquiry.is_gate && gate.missing))
        return EXIT_INCOMPLETE;
    return own->run.inquiry.is_gate && gate.open ? EXIT_UNDECIDED : EXIT_DONE;
}
