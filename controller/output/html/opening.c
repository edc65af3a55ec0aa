#include "controller/output/html/opening.h"

#include <limits.h>
#include <string.h>

#include "common/units.h"
#include "controller/model/bisection.h"
#include "controller/output/html/effect_table.h"
#include "controller/output/html/markup.h"
#include "controller/output/text/answer.h"
#include "controller/output/text/sentences.h"
#include "controller/output/text/setup.h"
#include "controller/output/text/warnings.h"

#define ITEMS_SHOWN 3 /* of each part, before the rest are folded */
#define MOST_JOBS 200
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

static struct words swept_levels(const struct dataset *dataset, const char *axis,
                                 struct arena *arena)
{
    struct factor factor = factor_of_option(dataset, axis);
    struct words levels = {0};
    struct map seen = {0};

    FOR_EACH (batch, *dataset) {
        const char *level = factor_axis_name(factor, batch) ? factor_level(factor, batch) : NULL;

        if (level && map_add(&seen, TUPLE(level), arena))
            *ARENA_PUSH(arena, levels.list, levels.count) = level;
    }
    return levels;
}

/* The answer names these options, which its reader may never have met. */
static struct words spell_varied(const struct report *report, struct arena *arena)
{
    struct words said = {0};

    FOR_EACH (option, report->option_help) {
        struct words levels = swept_levels(report->dataset, option->name, arena);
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

static void put_answer(const struct report *report, const struct account *account, struct text *out,
                       struct arena *arena)
{
    const char *culprit = properties_get(report_latest_run(report)->labels, LABEL_OF_CULPRIT);

    begin_part("answer", "Answer", out);
    if (culprit)
        markup(out, "<p>Bisected to this commit, and confirmed against its parent: %s</p>\n",
               culprit);
    markup_paragraphs(out, account->before);
    if (account->effects.count)
        effect_table_put(report, account->effects, out, arena);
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

    put_part("workload", "Workload", setup_spell_jobs(report->dataset, MOST_JOBS, &arena), out);
    put_part("varied", "Varied", spell_varied(report, &arena), out);
    put_answer(report, account, out, &arena);
    put_part("why", "Cause", account_spell_causes(report, &arena), out);
    put_warnings(report, out, &arena);
    put_part("machines", report->conditions.count ? "Whole run on" : "Ran on",
             setup_spell_machines(&report->provenance, &arena), out);
    arena_free(&arena);
}
