#include "controller/output/text/comparison.h"

#include <math.h>
#include <string.h>

#include "common/units.h"
#include "controller/output/text/console.h"

#define MOST_LEVELS_LISTED 12

static const struct batch *batch_of(const struct contrast *contrast)
{
    return contrast->pair->other.batches.list[0];
}

/* To a table, or else to an array. */
static void add_row(struct table *table, json_t *array, const struct contrast *one,
                    const char *finding, struct arena *arena)
{
    static const char *const bases[] = {
        [BASIS_SAMPLES] = "samples", [BASIS_BORROWED] = "borrowed", [BASIS_DRIFT] = "drift",
        [BASIS_HISTORY] = "history", [BASIS_ALL_ZERO] = "all_zero", [BASIS_ONE_TRIAL] = "one_trial",
        [BASIS_ONE_RUN] = "one_run"};
    const struct batch *base = one->pair->baseline.batches.list[0], *other = batch_of(one);
    struct interaction effect = one->interaction.against
                                    ? one->interaction
                                    : (struct interaction){.ratio = NAN, .low = NAN, .high = NAN};
    struct cells row = CELLS(
        PAIR_CELLS(one->pair, other, arena), cell_text("metric", NULL, one->metric->name),
        cell_datum("n_baseline", NULL, INTEGER(one->baseline.samples)),
        cell_datum("n", NULL, INTEGER(one->other.samples)),
        cell_datum("ratio", NULL, REAL(one->ratio)), cell_datum("ci_low", NULL, REAL(one->low)),
        cell_datum("ci_high", NULL, REAL(one->high)),
        cell_text("verdict", NULL, verdict_name(one->verdict)),
        cell_datum("baseline_value", NULL, REAL(one->baseline.value)),
        cell_datum("value", NULL, REAL(one->other.value)),
        cell_datum("p_value", NULL, REAL(one->p_value)),
        cell_text("sample", NULL, sample_name(one->sample)),
        cell_text("basis", NULL, bases[one->basis]),
        cell_datum("more_needed", NULL, one->more_needed ? INTEGER(one->more_needed) : NO_DATUM),
        cell_text("target", NULL, other->target), cell_text("case_key", NULL, other->run_case->key),
        cell_text("baseline_machine", NULL, spell_list(one->pair->baseline.machines, ",", arena)),
        cell_text("baseline_job", NULL, base->job->name),
        cell_text("baseline_direction", NULL, base->operation->name),
        cell_text("effect_against", NULL, effect.against),
        cell_datum("effect_ratio", NULL, REAL(effect.ratio)),
        cell_datum("effect_ci_low", NULL, REAL(effect.low)),
        cell_datum("effect_ci_high", NULL, REAL(effect.high)),
        cell_text("effect_verdict", NULL, effect.against ? verdict_name(effect.verdict) : NULL),
        cell_text(finding ? "finding" : NULL, NULL, finding));

    if (table)
        table_add(table, row);
    else
        json_array_append_new(array, cells_object(row));
}

json_t *comparison_rows(const struct comparison *comparison)
{
    json_t *rows = json_array();
    struct arena arena = {0};

    FOR_EACH (contrast, *comparison)
        add_row(NULL, rows, contrast, NULL, &arena);
    arena_free(&arena);
    return rows;
}

static const char *spell_bound(double bound, struct arena *arena)
{
    return !isfinite(bound) ? "∞"
                            : arena_printf(arena, "%.*f",
                                           bound < 0.1 && bound > 0 ? 3
                                           : bound < 100            ? 2
                                                                    : 0,
                                           bound);
}

/* Some contrasts of one factor and metric. Where all have the same level, that heads its column. */
struct section {
    const struct contrast *list;
    size_t count;
    bool one_baseline, one_level, one_target;
};

static const char *value_title(const struct pair *pair, const struct side *side,
                               struct arena *arena)
{
    return arena_printf(arena, "%s%s", pair->factor.kind == FACTOR_RUN ? "run " : "", side->level);
}

static void add_line(struct table *table, const struct section *section, const struct contrast *one,
                     struct arena *arena)
{
    const struct pair *pair = one->pair;
    const char *factor = pair->factor.name, *sample = sample_name(one->sample);
    const char *base = spell_list(pair->baseline.machines, ",", arena);
    const char *other = spell_list(pair->other.machines, ",", arena);
    bool names_targets = !section->one_target && strcmp(factor, factor_names[FACTOR_TARGET]) != 0;

    table_add(
        table,
        CELLS(
            cell_if_varied(cell_text(NULL, pair->factor.kind == FACTOR_JOB ? NULL : "job",
                                     batch_of(one)->job->name)),
            cell_levels(pair->held),
            cell_if_varied(
                cell_text(NULL, one->metric->of_job ? NULL : "op", batch_of(one)->operation->name)),
            cell_if_varied(cell_text(
                NULL, pair->factor.kind == FACTOR_MACHINE ? NULL : "machine",
                strcmp(base, other) ? arena_printf(arena, "%s → %s", base, other) : other)),
            cell_text(NULL, names_targets ? "target" : NULL, batch_of(one)->target),
            cell_text(NULL, section->one_baseline ? NULL : "baseline", pair->baseline.level),
            cell_text(NULL, section->one_level ? NULL : factor, pair->other.level),
            cell_number(NULL,
                        section->one_baseline ? value_title(pair, &pair->baseline, arena)
                                              : "its value",
                        one->baseline.value, unit_of(one->metric)),
            cell_number(NULL, section->one_level ? value_title(pair, &pair->other, arena) : "value",
                        one->other.value, unit_of(one->metric)),
            cell_number(NULL, "ratio", one->ratio, UNIT_RATIO),
            cell_in(UNIT_FIGURE,
                    cell_text(NULL, "95%",
                              !isfinite(one->low)
                                  ? NULL
                                  : arena_printf(arena, "%s-%s", spell_bound(one->low, arena),
                                                 spell_bound(one->high, arena)))),
            cell_in(UNIT_FIGURE,
                    cell_text(NULL, "n",
                              arena_printf(arena, "%zu+%zu%s", one->baseline.samples,
                                           one->other.samples,
                                           one->sample == SAMPLE_TRIAL
                                               ? ""
                                               : arena_printf(arena, " %ss", sample)))),
            cell_text(NULL, "verdict",
                      one->more_needed ? arena_printf(arena, "%s (+%zu)",
                                                      verdict_name(one->verdict), one->more_needed)
                                       : verdict_name(one->verdict))));
}

/* Returns the contrast after it. */
static const struct contrast *print_section(const struct format *format,
                                            const struct comparison *all,
                                            const struct contrast *first, struct arena *arena)
{
    struct table table = {format, .spaced = true, .expendable = "n 95%"};
    struct section section = {first, 0, true, true, true};
    const struct contrast *one = first;

    for (; one < all->list + all->count && one->metric == first->metric &&
           !strcmp(one->pair->factor.name, first->pair->factor.name);
         one++, section.count++) {
        section.one_baseline &= text_equal(one->pair->baseline.level, first->pair->baseline.level);
        section.one_level &= text_equal(one->pair->other.level, first->pair->other.level);
        section.one_target &= text_equal(batch_of(one)->target, batch_of(first)->target);
    }
    prose_line(format, "%s%s by %s:", first == all->list ? "" : "\n", first->metric->name,
               first->pair->factor.name);
    FOR_EACH (contrast, section)
        add_line(&table, &section, contrast, arena);
    table_end(&table);
    return one;
}

void comparison_print(const struct format *format, const struct comparison *comparison,
                      bool has_pairs)
{
    bool with_job = sentences_need_jobs(comparison);
    struct table table = {.format = format};
    struct arena arena = {0};
    struct words said = {0};

    if (format->for_people) {
        for (const struct contrast *next = comparison->list;
             next && next < comparison->list + comparison->count;)
            next = print_section(format, comparison, next, &arena);
        said = sentences_sum_up(comparison, SIZE_MAX, &arena);
    } else {
        FOR_EACH (contrast, *comparison) {
            add_row(&table, NULL, contrast,
                    sentences_finding(contrast, with_job, comparison->margin, &arena), &arena);
            arena_free(&arena);
        }
        table_end(&table);
    }
    if (said.count)
        prose_line(format, "%s", "");
    FOR_EACH (sentence, said)
        prose_item(format, *sentence);
    if (has_pairs && !comparison->count)
        console_say("Nothing to compare: %s.", comparison->one_sided
                                                   ? "only one side has that metric"
                                                   : "these trials do not have that metric");
    arena_free(&arena);
}

static const char *spell_missing(struct gate gate, struct arena *arena)
{
    const struct batch *batch = gate.batch;

    if (gate.missing == MISSING_TRIALS)
        return arena_printf(arena, "run %s has %zu %s trial%s of %s on %s", batch->run->number,
                            gate.missing_trials, trial_status_names[gate.status],
                            plural(gate.missing_trials), batch->job->name, batch->machine);
    if (gate.missing == MISSING_COUNTERPART)
        return arena_printf(arena, "%s on %s in run %s has no counterpart at some level",
                            batch->job->name, batch->machine, batch->run->number);
    return gate.missing == MISSING_METRIC ? "some results have the metric on one side only"
                                          : "there is nothing to compare";
}

void comparison_say_gate(const struct comparison *comparison, struct gate gate, bool is_gating)
{
    struct arena arena = {0};
    const char *missing = spell_missing(gate, &arena);

    if (!is_gating) {
        if (gate.missing && comparison->count)
            console_say("note: data is missing: %s; `iolab show` has more", missing);
    } else if (gate.worse) {
        console_say("Gate failed: worse in %zu of %zu comparisons.", gate.worse, comparison->count);
    } else if (gate.missing) {
        console_say("Gate incomplete: data is missing: %s.", missing);
    } else if (gate.open) {
        console_say(
            "Gate undecided: a regression past %g%% is not ruled out in %zu of %zu comparisons.",
            comparison->margin * 100, gate.open, comparison->count);
    } else {
        console_say("Gate passed: no regression past %g%%.", comparison->margin * 100);
    }
    arena_free(&arena);
}

void comparison_spell_levels(struct factor factor, struct words levels, struct text *out)
{
    text_printf(out, "%s%s has %s", out->length ? "; " : "", factor.name,
                levels.count > 1 ? ""
                : levels.count   ? "only "
                                 : "no level");
    for (size_t i = 0; i < MIN(levels.count, MOST_LEVELS_LISTED + 1); i++)
        text_printf(out, "%s%s", i ? ", " : "", i < MOST_LEVELS_LISTED ? levels.list[i] : "...");
}

void comparison_say_no_pairs(const char *levels)
{
    if (levels)
        console_say("Nothing to compare, with all else held fixed: %s. Name several runs, or "
                    "another factor with --by.",
                    levels);
    else
        console_say("Nothing to compare: no trial gave a result; `iolab show` says why.");
}
