#include "controller/commands/command.h"

#include <stdlib.h>
#include <string.h>

#include "controller/analysis/differences.h"
#include "controller/analysis/signals.h"
#include "controller/answers/judgement.h"
#include "controller/answers/warnings.h"
#include "controller/output/cells.h"
#include "controller/output/sentences.h"
#include "proto/units.h"

#define MOST_CLUES_TOLD 6 /* of counters, and again of facts, for one comparison */

struct explainer {
    struct arena *arena;
    enum format format;
    const struct dataset *signals;
    const struct pair *pair;
    const json_t *verdict; /* the pair's row of the comparison */
    json_t *rows;          /* the pair's clues */
};

static void add_row(const struct explainer *explainer, json_t *clue)
{
    json_t *row = judgement_describe_pair(explainer->pair, explainer->arena);

    json_object_update_new(row, clue);
    json_array_append_new(explainer->rows, row);
}

static const char *spell_amount(const struct clue *clue, double amount, struct arena *arena)
{
    if (clue->signal->quantity == QUANTITY_COUNT && amount >= 1e3 && amount < 1e6)
        return arena_printf(arena, "%.0f", amount);
    return cell_number(amount, cell_unit_of(clue->signal->quantity), arena);
}

/* Only the zero page can stand behind several pages of buffers at once. */
static bool is_zero_page(const struct explainer *explainer, struct side side)
{
    const char *page_size = factor_level((struct factor){KEY_FACT, "page_size"}, side.batches[0]);

    return page_size && signals_typical(explainer->signals, side, "buffer_distinct_pages") < 1.01 &&
           signals_typical(explainer->signals, side, "buffer_bytes") >
               1.5 * strtod(page_size, NULL);
}

static const char *spell_clue(const struct explainer *explainer, const struct clue *clue)
{
    struct arena *arena = explainer->arena;
    const char *base = sentences_level(explainer->verdict, true, arena);
    const char *other = sentences_level(explainer->verdict, false, arena);
    char *text = arena_printf(arena, "%s: %s %s, against %s %s%s.", clue->signal->words,
                              spell_amount(clue, clue->after, arena), other,
                              spell_amount(clue, clue->before, arena), base,
                              clue->tested ? "" : " (one trial, so it may be noise)");

    if (!strcmp(clue->signal->name, "buffer_distinct_pages") &&
        is_zero_page(explainer, clue->before < clue->after ? explainer->pair->baseline
                                                           : explainer->pair->other))
        return arena_printf(arena,
                            "%s The buffers are all one physical page %s: the kernel's zero page, "
                            "which stands in for memory that was never written.",
                            text, clue->before < clue->after ? base : other);
    return text;
}

static void add_counters(const struct explainer *explainer, struct clues clues)
{
    for (const struct clue *clue = clues.list; clue < clues.list + clues.count; clue++)
        add_row(explainer,
                json_pack("{ss ss so so so ss}", "kind", "counter", "name", clue->signal->name,
                          "baseline_value", number_or_null(clue->before), "value",
                          number_or_null(clue->after), "ratio",
                          number_or_null(clue->after / clue->before), "finding",
                          spell_clue(explainer, clue)));
}

static void add_differences(const struct explainer *explainer, struct differences differences)
{
    struct arena *arena = explainer->arena;

    for (size_t i = 0; i < differences.count; i++) {
        const struct difference *one = &differences.list[i];
        const char *kind = one->kind == KEY_FACT    ? "fact"
                           : one->kind == KEY_LABEL ? "label"
                                                    : "option";

        add_row(
            explainer,
            json_pack("{ss ss ss ss sn ss}", "kind", kind, "name", one->name, "baseline_value",
                      one->before, "value", one->after, "ratio", "finding",
                      arena_printf(arena, "the %s %s: %s %s, against %s %s.", kind, one->name,
                                   one->after, sentences_level(explainer->verdict, false, arena),
                                   one->before, sentences_level(explainer->verdict, true, arena))));
    }
}

static void tell_clues(const struct explainer *explainer, size_t first, size_t end)
{
    for (size_t i = first; i < MIN(end, first + MOST_CLUES_TOLD); i++)
        table_say_item(explainer->format, row_text(json_array_get(explainer->rows, i), "finding"));
    if (end > first + MOST_CLUES_TOLD)
        table_say_item(explainer->format,
                       arena_printf(explainer->arena, "and %zu more, which --format json lists.",
                                    end - first - MOST_CLUES_TOLD));
}

static bool has_counters(struct side side)
{
    for (size_t i = 0; i < side.count; i++)
        if (run_is_ours(side.batches[i]->run))
            return true;
    return false;
}

/* Returns whether it had anything to say. */
static bool explain_pair(const struct explainer *explainer, struct table *table, bool is_first)
{
    struct clues clues = signals_compare(explainer->signals, explainer->pair, explainer->arena);
    bool counted = has_counters(explainer->pair->baseline) && has_counters(explainer->pair->other);
    bool decided = words_find("better worse", row_text(explainer->verdict, "verdict")) >= 0;
    size_t count;

    json_array_clear(explainer->rows);
    add_counters(explainer, clues);
    add_differences(explainer, differences_besides(explainer->pair, explainer->arena));
    count = json_array_size(explainer->rows);
    for (size_t i = 0; !format_is_for_people(explainer->format) && i < count; i++)
        table_add(table, json_array_get(explainer->rows, i));
    if (!count && !decided && counted)
        return false;
    table_say_wrapped(explainer->format, !is_first, row_text(explainer->verdict, "finding"));
    tell_clues(explainer, 0, clues.count);
    tell_clues(explainer, clues.count, count);
    if (!counted)
        table_say_item(explainer->format, "results from fio have no counters or facts to compare.");
    else if (!count)
        table_say_item(explainer->format, "no counter or fact differs beyond noise.");
    return true;
}

static void explain_all(struct invocation *call, const struct judgement *judgement)
{
    struct dataset signals = signals_derive(&judgement->question.dataset, &call->arena);
    struct explainer explainer = {&call->arena, call->format, &signals, .rows = json_array()};
    const struct verdicts *verdicts = &judgement->verdicts;
    struct table table = {.format = call->format};
    size_t told = 0;

    for (size_t i = 0; i < verdicts->count; i++) {
        struct pair pair = signals_pair(&signals, &judgement->question.dataset,
                                        verdicts->list[i].pair, &call->arena);

        explainer.pair = &pair;
        explainer.verdict = json_array_get(judgement->rows, i);
        told += explain_pair(&explainer, &table, !told);
    }
    if (!table.row_count)
        table_say_keys(call->format,
                       "machine,job,direction,variant,factor,baseline,level,kind,name,"
                       "baseline_value,value,ratio,finding");
    table_end(&table);
    if (told < verdicts->count)
        table_say(call->format, "%sNo counter or fact differs beyond noise in %zu %scomparison%s.",
                  told ? "\n" : "", verdicts->count - told, told ? "other " : "",
                  plural(verdicts->count - told));
    json_decref(explainer.rows);
}

static int explain_runs(struct invocation *call, struct store *store, const struct selection *runs,
                        struct error *err)
{
    struct judgement judgement = {0};
    struct question *question = &judgement.question;
    int status = question_read_metrics(question, call, err);

    if (!status && question->metric_count > 1)
        status = fail(err, "explain takes one --metric; run it again for another");
    if (!status) {
        signals_request(&question->dataset, question->dataset.metrics, &call->arena);
        status = judgement_make(&judgement, call, store, runs, err);
    }
    if (!status) {
        explain_all(call, &judgement);
        warnings_print(judgement.warnings, call->format);
    }
    judgement_free(&judgement);
    return status;
}

static int explain(struct invocation *call, struct error *err)
{
    return invocation_with_runs(call, explain_runs, err);
}

const struct command explain_command = {
    .name = "explain",
    .settings = "format db by baseline margin drift",
    .lists = "where metric",
    .most_operands = SIZE_MAX,
    .run = explain,
};
