#include "controller/commands/question.h"

#include <string.h>

#include "controller/analysis/contrast.h"
#include "controller/output/comparison.h"
#include "controller/output/console.h"

static enum unit unit_of(const char *name)
{
    static const enum unit units[] = {UNIT_BYTES_PER_S, UNIT_BYTES, UNIT_COUNT, UNIT_NS};
    struct error unused;

    return units[metric_find(name, &unused)->quantity];
}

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

static json_t *describe(const struct contrast *contrast, struct arena *arena)
{
    const struct pair *pair = contrast->pair;
    const struct batch *base = pair->baseline.batches[0], *other = pair->other.batches[0];

    return json_pack(
        "{ss ss ss ss ss ss ss ss sI sI so so so ss? ss ss ss so}", "machine",
        machines_of(pair->other, arena), "job", row_text(other->job, "job"), "direction",
        other->direction, "variant", pairs_held_variant(other, pair->factor, arena), "factor",
        pair->factor.name, "baseline", pair->baseline.level, "level", pair->other.level, "metric",
        contrast->metric->name, "n_baseline", (json_int_t)contrast->baseline.trials, "n",
        (json_int_t)contrast->other.trials, "ratio", number_or_null(contrast->ratio),
        "baseline_value", number_or_null(contrast->baseline.value), "value",
        number_or_null(contrast->other.value), "target", other->target, "baseline_machine",
        machines_of(pair->baseline, arena), "baseline_job", row_text(base->job, "job"),
        "baseline_direction", base->direction, "levels", pairs_held_levels(other, pair->factor));
}

static void print_contrasts(struct invocation *call, const struct question *question)
{
    struct contrasts contrasts = contrasts_make(&question->dataset, &question->pairs, &call->arena);
    json_t *rows = json_array();

    for (size_t i = 0; i < contrasts.count; i++)
        json_array_append_new(rows, describe(&contrasts.list[i], &call->arena));
    comparison_print(call->format, rows, unit_of);
    if (question->pairs.count && !contrasts.count)
        console_say("Nothing to compare: these trials do not have that metric.");
    json_decref(rows);
}

static int compare_runs(struct invocation *call, struct store *store, const struct selection *runs,
                        struct error *err)
{
    struct question question;
    int status = question_gather(&question, call, store, runs, err) ||
                 question_pair(&question, call, runs, err);

    if (!status)
        print_contrasts(call, &question);
    question_free(&question);
    return status ? -1 : EXIT_DONE;
}

static int compare(struct invocation *call, struct error *err)
{
    return invocation_with_runs(call, compare_runs, err);
}

const struct command compare_command = {
    .name = "compare",
    .settings = "format db by baseline",
    .lists = "where metric",
    .most_operands = SIZE_MAX,
    .run = compare,
};
