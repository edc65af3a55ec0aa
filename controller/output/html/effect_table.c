#include "controller/output/html/effect_table.h"

#include <math.h>

#include "controller/output/html/markup.h"
#include "controller/output/text/answer.h"
#include "controller/output/text/effects.h"
#include "controller/output/text/sentences.h"

#define MOST_FOLDED 200

static bool has_several_jobs(const struct dataset *dataset)
{
    FOR_EACH (batch, *dataset)
        if (!text_equal(batch->job->name, dataset->list->job->name))
            return true;
    return false;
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
           arena_printf(arena, "%g %g %g", isnan(answer.ratio) ? 1 : answer.ratio,
                        answer.limits.low, answer.limits.high));
}

static void put_effects(const struct report *report, struct ranking ranking, struct text *out,
                        struct arena *arena)
{
    struct effect_lines lines = effects_spell_lines(report->effects, ranking, arena);
    bool names_jobs = has_several_jobs(report->dataset);

    markup(out, "<table class=\"effects\">\n");
    if (lines.heading)
        markup(out, "<caption>%s</caption>\n", lines.heading);
    FOR_EACH (line, lines) {
        const struct pair *pair = line->effect->pair;

        if (names_jobs && pair->factor.kind != FACTOR_JOB)
            line->job = pair->other.batches.list[0]->job->name;
        put_effect(line, out, arena);
    }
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
    put_effects(report, rest, out, arena);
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

void effect_table_put(const struct report *report, struct ranking told, struct text *out,
                      struct arena *arena)
{
    put_effects(report, told, out, arena);
    if (told.count < report->effects->count)
        put_other_effects(report, told, out, arena);
    put_intervals_note(report, out, arena);
}
