#include "controller/output/text/comparison.h"

#include <math.h>
#include <string.h>

#include "controller/output/text/console.h"
#include "controller/output/text/gate.h"

#define MOST_LEVELS_LISTED 12

static const struct batch *batch_of(const struct contrast *contrast)
{
    return contrast->pair->other.batches.list[0];
}

static void add_row(struct table *table, const struct contrast *one, const char *verdict,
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
        cell_datum("ci_high", NULL, REAL(one->high)), cell_text("verdict", NULL, verdict),
        cell_datum("baseline_value", NULL, REAL(one->baseline.value)),
        cell_datum("value", NULL, REAL(one->other.value)),
        cell_datum("p_value", NULL, REAL(one->p_value)),
        cell_text("sample", NULL, sample_name(one)), cell_text("basis", NULL, bases[one->basis]),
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
        cell_text("finding", NULL, finding));

    table_add(table, row);
}

/* It has the keys of a comparison's row, with the bound in the place of the baseline. */
static void add_check(struct table *table, const struct check *one, struct arena *arena)
{
    const struct batch *batch = one->side.batches.list[0];
    const char *relation = one->requirement->relation, *outcome = outcome_name(one->outcome);
    double bound = one->requirement->bound;
    struct pair pair = {{.name = "require"}, one->side, one->side, .held = batch->job->levels};
    struct contrast row = {&pair,
                           one->metric,
                           {0, bound},
                           one->reading,
                           one->sample,
                           one->reading.samples > 1 ? BASIS_SAMPLES : BASIS_ONE_TRIAL,
                           .ratio = one->reading.value / bound,
                           .low = one->limits.low / bound,
                           .high = one->limits.high / bound,
                           .p_value = NAN};

    pair.baseline.level = arena_printf(arena, "%s%.15g", relation, bound);
    add_row(
        table, &row, outcome,
        arena_printf(arena, "%s%s %s %s is %s%s.",
                     spell_place(batch->job->name, one->metric->of_job ? NULL : batch->operation,
                                 batch->job->variant, batch->machine, arena),
                     one->metric->name, relation, spell_figure(bound, unit_of(one->metric), arena),
                     outcome, one->reading.samples == 1 ? ", by the figure of a single trial" : ""),
        arena);
}

void comparison_print_rows(const struct format *format, const struct comparison *comparison,
                           const struct checks *checks)
{
    bool with_job = sentences_need_jobs(comparison);
    struct table table = {.format = format};
    struct arena arena = {0};

    FOR_EACH (contrast, *comparison) {
        add_row(&table, contrast, verdict_name(contrast->verdict),
                sentences_finding(contrast, with_job, comparison->margin, &arena), &arena);
        arena_free(&arena);
    }
    FOR_EACH (check, *checks) {
        add_check(&table, check, &arena);
        arena_free(&arena);
    }
    table_end(&table);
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
    double margin;
};

static const char *value_title(const struct pair *pair, const struct side *side,
                               struct arena *arena)
{
    return pair->factor.kind == FACTOR_RUN ? spell_runs(side, arena) : side->level;
}

static const char *spell_interval(const struct contrast *one, struct arena *arena)
{
    return isfinite(one->shown.low)
               ? arena_printf(arena, "%s-%s%s", spell_bound(one->shown.low, arena),
                              spell_bound(one->shown.high, arena),
                              one->is_widened ? " (widened)" : "")
               : NULL;
}

/* An interval that leaves out 1 may still reach into the margin. */
static const char *spell_verdict(const struct contrast *one, double margin, struct arena *arena)
{
    if (one->verdict == VERDICT_INCONCLUSIVE && (one->shown.low > 1 || one->shown.high < 1))
        return arena_printf(arena, "%s (may be within %g%%)", verdict_name(one->verdict),
                            margin * 100);
    return verdict_name(one->verdict);
}

static void add_line(struct table *table, const struct section *section, const struct contrast *one,
                     struct arena *arena)
{
    const struct pair *pair = one->pair;
    const char *factor = pair->factor.name, *sample = sample_name(one);
    const char *base = spell_list(pair->baseline.machines, ",", arena);
    const char *other = spell_list(pair->other.machines, ",", arena);
    bool names_targets = !section->one_target && strcmp(factor, factor_names[FACTOR_TARGET]) != 0;

    table_add(
        table,
        CELLS(cell_if_varied(cell_text(NULL, pair->factor.kind == FACTOR_JOB ? NULL : "job",
                                       batch_of(one)->job->name)),
              cell_levels(pair->held),
              cell_if_varied(cell_text(NULL, one->metric->of_job ? NULL : "op",
                                       batch_of(one)->operation->name)),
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
              cell_number(NULL,
                          section->one_level ? value_title(pair, &pair->other, arena) : "value",
                          one->other.value, unit_of(one->metric)),
              cell_number(NULL, "ratio", one->ratio, UNIT_RATIO),
              cell_in(UNIT_FIGURE, cell_text(NULL, "95%", spell_interval(one, arena))),
              cell_in(UNIT_FIGURE,
                      cell_text(NULL, "n",
                                arena_printf(arena, "%zu+%zu%s", one->baseline.samples,
                                             one->other.samples,
                                             text_equal(sample, "trial")
                                                 ? ""
                                                 : arena_printf(arena, " %ss", sample)))),
              cell_text(NULL, "verdict", spell_verdict(one, section->margin, arena))));
}

/* Returns the contrast after it. */
static const struct contrast *print_section(const struct format *format,
                                            const struct comparison *all,
                                            const struct contrast *first, struct arena *arena)
{
    struct table table = {format, .spaced = true, .expendable = "n 95%"};
    struct section section = {first, 0, true, true, true, all->margin};
    const struct contrast *one = first;

    for (; one < all->list + all->count && one->metric == first->metric &&
           !strcmp(one->pair->factor.name, first->pair->factor.name);
         one++, section.count++) {
        section.one_baseline &= text_equal(one->pair->baseline.level, first->pair->baseline.level);
        section.one_level &= text_equal(one->pair->other.level, first->pair->other.level);
        section.one_target &= text_equal(batch_of(one)->target, batch_of(first)->target);
    }
    prose_line(format, "\n%s by %s:", first->metric->name, first->pair->factor.name);
    FOR_EACH (contrast, section)
        add_line(&table, &section, contrast, arena);
    table_end(&table);
    return one;
}

void comparison_print(const struct format *format, const struct comparison *comparison, bool spaced)
{
    struct arena arena = {0};
    struct words notes = sentences_afterword(comparison, &arena);

    if (comparison->count)
        prose_paragraph(format, spaced, sentences_answer(comparison, &arena));
    for (const struct contrast *next = comparison->list;
         next && next < comparison->list + comparison->count;)
        next = print_section(format, comparison, next, &arena);
    if (notes.count)
        prose_line(format, "%s", "");
    FOR_EACH (note, notes)
        prose_item(format, *note);
    arena_free(&arena);
}

void comparison_say_no_metric(const struct comparison *comparison)
{
    console_say("Nothing to compare: %s.", comparison->one_sided
                                               ? "only one side has that metric"
                                               : "these trials do not have that metric");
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

void comparison_say_no_pairs(const struct dataset *dataset, const char *pool, const char *levels)
{
    if (!dataset->count)
        console_say("Nothing to compare: %s; `iolab show` says why.",
                    dataset->parts && dataset->parts->count
                        ? "no round gave results on several machines together"
                        : "no trial gave a result");
    else if (pool)
        console_say("Nothing to compare: the run shares no job%s with --against %s.",
                    dataset->parts ? " and fleet" : "", pool);
    else
        console_say("Nothing to compare, with all else held fixed: %s. Name several runs, or "
                    "another factor with --by.",
                    levels);
}
