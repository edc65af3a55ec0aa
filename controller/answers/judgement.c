#include "controller/answers/judgement.h"

#include "controller/answers/warnings.h"
#include "controller/output/sentences.h"
#include "controller/store/gather.h"

#define RUNS_OF_HISTORY 30

/* "a", or "a,b" where a level has several. */
static const char *machines_of(struct side side, struct arena *arena)
{
    json_t *seen = json_object();
    struct text names = {0};

    for (size_t i = 0; i < side.count; i++) {
        if (!json_object_get(seen, side.batches[i]->machine))
            text_join(&names, ",", side.batches[i]->machine);
        json_object_set_new(seen, side.batches[i]->machine, json_true());
    }
    json_decref(seen);
    return text_finish(&names, arena);
}

json_t *judgement_describe_pair(const struct pair *pair, struct arena *arena)
{
    const struct batch *other = pair->other.batches[0];

    return json_pack("{ss ss ss ss ss ss ss}", "machine", machines_of(pair->other, arena), "job",
                     row_text(other->job, "job"), "direction", other->direction, "variant",
                     pairs_held_variant(pair, arena), "factor", pair->factor.name, "baseline",
                     pair->baseline.level, "level", pair->other.level);
}

static void add_verdict(json_t *row, const struct verdicts *verdicts, const struct contrast *one)
{
    static const char *const samples[] = {"trial", "run", "machine"};
    static const char *const bases[] = {"samples",  "borrowed",  "drift",  "history",
                                        "all_zero", "one_trial", "one_run"};
    size_t needed = verdict_samples_needed(verdicts, one);

    json_object_update_new(
        row, json_pack("{ss sI sI so so so ss so so so ss ss so?}", "metric", one->metric->name,
                       "n_baseline", (json_int_t)one->baseline.samples, "n",
                       (json_int_t)one->other.samples, "ratio", number_or_null(one->ratio),
                       "ci_low", number_or_null(one->low), "ci_high", number_or_null(one->high),
                       "verdict", verdict_name(one->verdict), "baseline_value",
                       number_or_null(one->baseline.value), "value",
                       number_or_null(one->other.value), "p_value", number_or_null(one->p_value),
                       "sample", samples[one->sample], "basis", bases[one->basis], "more_needed",
                       needed ? json_integer((json_int_t)needed) : NULL));
}

static void add_context(json_t *row, const struct pair *pair, struct arena *arena)
{
    const struct batch *base = pair->baseline.batches[0], *other = pair->other.batches[0];

    json_object_update_new(row,
                           json_pack("{ss? ss ss ss ss so}", "target", other->target, "case_key",
                                     row_text(other->job, "case_key"), "baseline_machine",
                                     machines_of(pair->baseline, arena), "baseline_job",
                                     row_text(base->job, "job"), "baseline_direction",
                                     base->direction, "levels", pairs_held_levels(pair)));
}

static void add_interaction(json_t *row, const struct interaction *effect)
{
    static const char *const verdicts[] = {"inconclusive", "same", "differs"};
    const struct contrast *first = effect->first;

    json_object_update_new(row,
                           json_pack("{ss? so? so? so? ss?}", "effect_against",
                                     first ? first->pair->other.batches[0]->machine : NULL,
                                     "effect_ratio", first ? number_or_null(effect->ratio) : NULL,
                                     "effect_ci_low", first ? number_or_null(effect->low) : NULL,
                                     "effect_ci_high", first ? number_or_null(effect->high) : NULL,
                                     "effect_verdict", first ? verdicts[effect->verdict] : NULL));
}

static json_t *describe_all(const struct verdicts *verdicts, struct arena *arena)
{
    const struct interaction *effects = verdicts_interactions(verdicts, arena);
    json_t *rows = json_array();

    for (size_t i = 0; i < verdicts->count; i++) {
        json_t *row = judgement_describe_pair(verdicts->list[i].pair, arena);

        add_verdict(row, verdicts, &verdicts->list[i]);
        add_context(row, verdicts->list[i].pair, arena);
        add_interaction(row, &effects[i]);
        json_array_append_new(rows, row);
    }
    sentences_add(rows, verdicts->margin);
    return rows;
}

static bool needs_drift(const struct pairs *pairs)
{
    for (size_t i = 0; i < pairs->count; i++)
        if (contrast_needs_drift(&pairs->list[i]))
            return true;
    return false;
}

static int judge(struct judgement *judgement, struct store *store, double deviation,
                 struct arena *arena, struct error *err)
{
    const struct question *question = &judgement->question;
    struct dataset asked = question->dataset, past = {0};
    struct histories histories;
    int status = 0;

    asked.metric_count = question->metric_count;
    if (isnan(deviation) && needs_drift(&question->pairs))
        status = gather_past(store, &asked, RUNS_OF_HISTORY, NULL, &past, err);
    histories = histories_make(&past, arena);
    judgement->verdicts =
        verdicts_make(&question->dataset, question->metric_count, &question->pairs,
                      question->margin, (struct drift){deviation, &histories}, arena);
    histories_free(&histories);
    dataset_free(&past);
    return status;
}

static void warn_of_idle_drift(const struct judgement *judgement)
{
    for (size_t i = 0; i < judgement->verdicts.count; i++)
        if (judgement->verdicts.list[i].basis == BASIS_DRIFT)
            return;
    json_array_append_new(judgement->warnings,
                          json_string("--drift has no effect here: it is for a level that is a "
                                      "single run, of several trials, set against other runs"));
}

int judgement_make(struct judgement *judgement, struct invocation *call, struct store *store,
                   const struct selection *runs, struct error *err)
{
    struct question *question = &judgement->question;
    double deviation = NAN;

    question->with_gaps = true;
    judgement->warnings = json_array();
    if (invocation_percent(call, "drift", &deviation, err) ||
        question_gather(question, call, store, runs, err) ||
        question_pair(question, call, runs, err) ||
        judge(judgement, store, deviation, &call->arena, err))
        return -1;
    judgement->rows = describe_all(&judgement->verdicts, &call->arena);
    warnings_of_pairs(judgement->warnings, question, &call->arena);
    if (!isnan(deviation) && judgement->verdicts.count)
        warn_of_idle_drift(judgement);
    if (warnings_of_runs(judgement->warnings, store, runs->ids, err))
        return -1;
    return warnings_of_results(judgement->warnings, store, runs->ids, question->trials, err);
}

void judgement_free(struct judgement *judgement)
{
    json_decref(judgement->rows);
    json_decref(judgement->warnings);
    question_free(&judgement->question);
}
