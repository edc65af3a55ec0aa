#include "controller/output/html/opening.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#include "common/units.h"
#include "controller/model/bisection.h"
#include "controller/output/html/markup.h"
#include "controller/output/text/answer.h"
#include "controller/output/text/effects.h"
#include "controller/output/text/sentences.h"
#include "controller/output/text/setup.h"
#include "controller/output/text/warnings.h"

#define ITEMS_SHOWN 3   /* of each part, before the rest are folded */
#define MOST_FOLDED 200 /* jobs, or effects */
#define LEVELS_NAMED 16
#define LABELS_SHOWN 12

static bool has_one_plan(const struct report *report)
{
    FOR_EACH (one, report->provenance.runs)
        if (strcmp(one->run.plan, report_latest_run(report)->plan) != 0)
            return false;
    return true;
}

/* "Run 3 of locked-buffers", or "12 runs of disk-survey and others". */
static const char *spell_source(const struct report *report, struct arena *arena)
{
    const struct run *latest = report_latest_run(report);

    if (report->provenance.runs.count == 1)
        return arena_printf(arena, "Run %s of %s", latest->number, latest->plan);
    return arena_printf(arena, "%zu runs of %s%s", report->provenance.runs.count, latest->plan,
                        has_one_plan(report) ? "" : " and others");
}

const char *opening_title(const struct report *report, struct arena *arena)
{
    return has_one_plan(report) && report->dataset->runs.count
               ? answer_spell_question(report->dataset, report->effects, arena)
               : spell_source(report, arena);
}

static void put_chip(struct map *seen, const char *words, struct text *out, struct arena *arena)
{
    if (map_add(seen, TUPLE(words), arena))
        markup(out, "<span>%s</span>\n", words);
}

static void put_chips(const struct report *report, struct text *out, struct arena *arena)
{
    const char *first = report_latest_run(report)->started_at, *last = first;
    const struct summary *summary = report->summary;
    struct map seen = {0}, labels = {0};

    FOR_EACH (one, report->provenance.runs) {
        first = strcmp(one->run.started_at, first) < 0 ? one->run.started_at : first;
        last = strcmp(one->run.started_at, last) > 0 ? one->run.started_at : last;
    }
    if (has_one_plan(report))
        put_chip(&seen, spell_source(report, arena), out, arena);
    put_chip(&seen,
             strncmp(first, last, 10) ? arena_printf(arena, "%.10s to %.10s", first, last)
                                      : arena_printf(arena, "%.10s", last),
             out, arena);
    put_chip(&seen,
             arena_printf(arena, "%zu of %zu trial%s ok", summary->tally[TRIAL_OK], summary->trials,
                          plural(summary->trials)),
             out, arena);
    FOR_EACH (one, report->provenance.runs) {
        if (one->run.status != RUN_COMPLETE)
            put_chip(&seen, run_status_names[one->run.status], out, arena);
        FOR_EACH (label, one->run.labels)
            if (labels.count < LABELS_SHOWN && strcmp(label->name, LABEL_OF_COMMAND) != 0 &&
                strcmp(label->name, LABEL_OF_CULPRIT) != 0)
                put_chip(&labels, arena_printf(arena, "%s=%s", label->name, label->value), out,
                         arena);
    }
}

void opening_put_header(const struct report *report, struct text *out)
{
    struct arena arena = {0};
    const char *scope = account_spell_scope(report, &arena);

    markup(out, "<h1>%s</h1>\n<div class=\"chips\">\n", opening_title(report, &arena));
    put_chips(report, out, &arena);
    markup(out, "</div>\n");
    if (scope)
        markup(out, "<p id=\"scope\">%s</p>\n", scope);
    arena_free(&arena);
}

static void begin_part(const char *id, const char *title, struct text *out)
{
    markup(out, "<div class=\"part\" id=\"%s\">\n<h2>%s</h2>\n<div>\n", id, title);
}

static void end_part(struct text *out)
{
    markup(out, "</div>\n</div>\n");
}

static void put_part(const char *id, const char *title, struct words sentences, struct text *out)
{
    if (!sentences.count)
        return;
    begin_part(id, title, out);
    markup_some(out, sentences, ITEMS_SHOWN);
    end_part(out);
}

/* The answer names these options, which its reader may never have met. */
static struct words spell_varied(const struct report *report, struct arena *arena)
{
    struct words said = {0};

    FOR_EACH (option, report->option_help) {
        struct words levels =
            factor_levels(factor_of_option(report->dataset, option->name), report->dataset, arena);
        const char *second_sentence = strstr(option->value, ". ");

        if (levels.count > 1)
            *ARENA_PUSH(arena, said.list, said.count) = arena_printf(
                arena, "%s (%s): %.*s", option->name,
                levels.count > LEVELS_NAMED ? arena_printf(arena, "%zu levels", levels.count)
                                            : spell_list(levels, ", ", arena),
                second_sentence ? (int)(second_sentence + 1 - option->value) : INT_MAX,
                option->value);
    }
    return said;
}

/* page/ratios.js draws the interval from the figures in its cell. */
static void put_effect(const struct effect_line *line, struct text *out, struct arena *arena)
{
    const char *parts[] = {line->job, line->operation, line->metric, line->level};
    struct answer answer = line->effect->answer;
    struct text subject = {0};

    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i])
            text_join(&subject, " · ", parts[i]);
    markup(out,
           "<tr class=\"%s\"><th>%s <small>%s</small></th><td><b>%s</b> <small>%s</small></td>"
           "<td data-interval=\"%s\"></td></tr>\n",
           verdict_name(answer.verdict), text_finish(&subject, arena), line->scope, line->answer,
           line->figures,
           arena_printf(arena, "%g %g %g", answer.basis == BASIS_ALL_ZERO ? 1 : answer.ratio,
                        answer.limits.low, answer.limits.high));
}

static void put_effects(const struct effects *effects, struct ranking ranking, struct text *out,
                        struct arena *arena)
{
    struct effect_lines lines = effects_spell_lines(effects, ranking, arena);

    markup(out, "<table class=\"effects\">\n");
    if (lines.heading)
        markup(out, "<caption>%s</caption>\n", lines.heading);
    FOR_EACH (line, lines)
        put_effect(line, out, arena);
    markup(out, "</table>\n");
}

static bool is_among(const struct effect *effect, struct ranking ranking)
{
    FOR_EACH (one, ranking)
        if (*one == effect)
            return true;
    return false;
}

static void put_other_effects(const struct report *report, struct ranking told, struct text *out,
                              struct arena *arena)
{
    const struct effects *effects = report->effects;
    struct ranking all = effects_rank(effects, report_latest_run(report)->inquiry.question,
                                      told.count + MOST_FOLDED, arena),
                   rest = {0};

    FOR_EACH (effect, all)
        if (!is_among(*effect, told))
            *ARENA_PUSH(arena, rest.list, rest.count) = *effect;
    markup(out, "<details><summary>%s</summary>\n", effects_spell_the_rest(effects, told, arena));
    put_effects(effects, rest, out, arena);
    if (all.count < effects->count)
        markup(out, "<p>%s Ratios, below, has every comparison.</p>\n",
               effects_spell_the_rest(effects, all, arena));
    markup(out, "</details>\n");
}

static void put_intervals_note(const struct report *report, struct text *out, struct arena *arena)
{
    const char *open = answer_spell_open(report->dataset, report->effects, arena);
    double least = NAN;

    FOR_EACH (effect, *report->effects)
        if (!isnan(effect->answer.limits.low))
            least = fmin(least, effect->answer.confidence);
    markup(out, "<p class=\"note\">%s%s</p>\n",
           isnan(least)
               ? ""
               : arena_printf(arena, "In brackets are confidence intervals, of at least %.0f%%. ",
                              floor(100 * least + 1e-6)),
           open ? open : "");
}

static void put_answer(const struct report *report, const struct account *account, struct text *out,
                       struct arena *arena)
{
    const char *culprit = properties_get(report_latest_run(report)->labels, LABEL_OF_CULPRIT);

    begin_part("answer", "Answer", out);
    if (culprit)
        markup(out, "<p>Bisected to this commit, and confirmed against its parent: %s</p>\n",
               culprit);
    markup_paragraphs(out, account->before);
    if (account->effects.count) {
        put_effects(report->effects, account->effects, out, arena);
        if (account->effects.count < report->effects->count)
            put_other_effects(report, account->effects, out, arena);
        put_intervals_note(report, out, arena);
    }
    markup_paragraphs(out, account->after);
    if (!account->before.count && !account->effects.count && !account->after.count)
        markup(out, "<p>%s</p>\n",
               report->summary->results.count
                   ? "There is nothing to compare. The figures are below."
                   : "Nothing was measured.");
    end_part(out);
}

static void put_warnings(const struct report *report, struct text *out, struct arena *arena)
{
    struct words brief = warnings_spell(report->warnings, arena),
                 full = warnings_spell_in_full(report->warnings, arena);

    if (!brief.count)
        return;
    begin_part("warnings", "Bear in mind", out);
    markup_paragraphs(out, brief);
    if (strcmp(spell_list(brief, "", arena), spell_list(full, "", arena)) != 0) {
        markup(out, "<details><summary>The warnings in full</summary>\n");
        markup_paragraphs(out, full);
        markup(out, "</details>\n");
    }
    end_part(out);
}

void opening_put(const struct report *report, const struct account *account, struct text *out)
{
    struct arena arena = {0};

    put_part("workload", "Workload", setup_spell_jobs(report->dataset, MOST_FOLDED, &arena), out);
    put_part("varied", "Varied", spell_varied(report, &arena), out);
    put_answer(report, account, out, &arena);
    put_part("why", "Cause", account_spell_causes(report, &arena), out);
    put_warnings(report, out, &arena);
    put_part("machines", report->conditions.count ? "Whole run on" : "Ran on",
             setup_spell_machines(&report->provenance, &arena), out);
    arena_free(&arena);
}
