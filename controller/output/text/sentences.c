#include "controller/output/text/sentences.h"

#include <math.h>
#include <string.h>

#include "common/units.h"
#include "controller/output/text/advice.h"
#include "controller/output/text/cells.h"

#define MOST_VALUES_SPELT 3

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {[VERDICT_INCONCLUSIVE] = "inconclusive",
                                        [VERDICT_SAME] = "same",
                                        [VERDICT_BETTER] = "better",
                                        [VERDICT_WORSE] = "worse",
                                        [VERDICT_DIFFERS] = "differs"};

    return names[verdict];
}

const char *sample_name(const struct contrast *contrast)
{
    const struct run *run = contrast->pair->other.batches.list[0]->run;
    static const char *const names[] = {
        [SAMPLE_TRIAL] = "trial", [SAMPLE_RUN] = "run", [SAMPLE_MACHINE] = "machine"};

    return contrast->sample == SAMPLE_TRIAL && run->inquiry.blocking.count
               ? "block"
               : names[contrast->sample];
}

const char *spell_list(struct words words, const char *separator, struct arena *arena)
{
    struct text out = {0};

    FOR_EACH (word, words)
        text_join(&out, separator, *word);
    return text_finish(&out, arena);
}

const char *spell_mention(struct mention mention, struct arena *arena)
{
    if (mention.count > 2)
        return arena_printf(arena, "%s and %zu others", mention.first, mention.count - 1);
    return mention.count == 2 ? arena_printf(arena, "%s and %s", mention.first, mention.last)
                              : mention.first;
}

const char *spell_ratio(double ratio, struct arena *arena)
{
    double percent = fabs(ratio - 1) * 100;

    if (ratio >= 2 || ratio <= 0.1)
        return arena_printf(arena, "%.*f times %s", MAX(ratio, 1 / ratio) < 10,
                            MAX(ratio, 1 / ratio), ratio > 1 ? "higher" : "lower");
    return arena_printf(arena, "%.*f%% %s", percent < 9.95, percent,
                        ratio >= 1 ? "higher" : "lower");
}

const char *spell_values(const struct difference *difference, struct words values,
                         struct arena *arena)
{
    if (difference->separator)
        return values.count ? spell_list(values, difference->separator, arena) : "(none)";
    return arena_printf(
        arena, "%s%s",
        spell_list((struct words){values.list, MIN(values.count, MOST_VALUES_SPELT)}, " or ",
                   arena),
        values.count > MOST_VALUES_SPELT ? " or others" : "");
}

const char *spell_differences(struct differences differences, size_t most, struct arena *arena)
{
    struct text out = {0};

    for (size_t i = 0; i < MIN(differences.count, most); i++) {
        const struct difference *one = &differences.list[i];

        text_printf(&out, "%s%s%s%s %s → %s", i ? ", " : "", one->name, one->target ? " of " : "",
                    one->target ? one->target : "", spell_values(one, one->before, arena),
                    spell_values(one, one->after, arena));
    }
    if (differences.count > most)
        text_printf(&out, ", and %zu more", differences.count - most);
    return text_finish(&out, arena);
}

static bool has_same_machines(const struct pair *pair)
{
    struct words first = pair->baseline.machines, second = pair->other.machines;

    for (size_t i = 0; first.count == second.count && i < first.count; i++)
        if (strcmp(first.list[i], second.list[i]) != 0)
            return false;
    return first.count == second.count;
}

/* With one machine a side, nothing is learnt of what the machines stand for. */
static bool names_machines(const struct pair *pair)
{
    return pair->factor.kind != FACTOR_MACHINE && !has_same_machines(pair) &&
           MIN(pair->baseline.machines.count, pair->other.machines.count) == 1;
}

const char *spell_runs(const struct side *side, struct arena *arena)
{
    const struct run *first = side->batches.list[0]->run;

    if (first == side->batches.list[side->batches.count - 1]->run)
        return arena_printf(arena, "run %s", first->number);
    return strcmp(side->level, "all") ? arena_printf(arena, "runs %s", side->level)
                                      : "the other runs";
}

const char *spell_side(const struct pair *pair, const struct side *side, struct arena *arena)
{
    enum factor_kind kind = pair->factor.kind;

    if (names_machines(pair))
        return arena_printf(arena, "on %s (%s=%s)", spell_list(side->machines, ",", arena),
                            pair->factor.name, side->level);
    if (kind == FACTOR_MACHINE || !strcmp(pair->factor.name, factor_names[FACTOR_TARGET]))
        return arena_printf(arena, "on %s", side->level);
    if (kind == FACTOR_RUN)
        return arena_printf(arena, "in %s", spell_runs(side, arena));
    if (kind == FACTOR_JOB || kind == FACTOR_PLAN)
        return arena_printf(arena, "in %s %s", pair->factor.name, side->level);
    return arena_printf(arena, "with %s=%s", pair->factor.name, side->level);
}

const char *spell_place(const char *job, const struct operation *operation, const char *variant,
                        const char *machine, struct arena *arena)
{
    struct text out = {0};

    if (job)
        text_printf(&out, operation ? "%s (%s)" : "%s%s", job, operation ? operation->name : "");
    if (*variant)
        text_join(&out, ", ", variant);
    if (machine)
        text_join(&out, ", on ", machine);
    text_printf(&out, "%s", out.length ? ": " : "");
    return text_finish(&out, arena);
}

static const char *place_of(const struct contrast *contrast, bool with_job, bool with_machine,
                            struct arena *arena)
{
    const struct pair *pair = contrast->pair;
    const struct batch *batch = pair->other.batches.list[0];

    return spell_place(with_job && pair->factor.kind != FACTOR_JOB ? batch->job->name : NULL,
                       contrast->metric->of_job ? NULL : batch->operation,
                       properties_spell(pair->held, arena),
                       with_machine ? spell_list(pair->other.machines, ",", arena) : NULL, arena);
}

const char *sentences_finding(const struct contrast *contrast, bool with_job, double margin,
                              struct arena *arena)
{
    const struct pair *pair = contrast->pair;
    const char *base = spell_side(pair, &pair->baseline, arena),
               *other = spell_side(pair, &pair->other, arena);
    enum unit unit = unit_of(contrast->metric);
    struct text out = {0};

    text_printf(&out, "%s%s is ", place_of(contrast, with_job, has_same_machines(pair), arena),
                contrast->metric->words);
    if (contrast->verdict == VERDICT_SAME)
        text_printf(&out, "the same %s as %s, ", other, base);
    else if (contrast->ratio > 0 && isfinite(contrast->ratio))
        text_printf(&out, "%s %s than %s, ", spell_ratio(contrast->ratio, arena), other, base);
    else
        text_printf(&out, "%s %s, against %s %s, ",
                    spell_figure(contrast->other.value, unit, arena), other,
                    spell_figure(contrast->baseline.value, unit, arena), base);
    if (contrast->verdict == VERDICT_SAME)
        text_printf(&out, contrast->basis == BASIS_ALL_ZERO ? "at %g." : "within %g%%.",
                    contrast->basis == BASIS_ALL_ZERO ? 0 : margin * 100);
    else if (contrast->verdict == VERDICT_INCONCLUSIVE)
        text_printf(&out, "but that is inconclusive: %s.", advice_for_contrast(contrast, arena));
    else
        text_printf(&out, "which is %s.", verdict_name(contrast->verdict));
    if (names_machines(pair) && pair->factor.kind == FACTOR_RUN)
        text_printf(&out, " The runs were on different machines.");
    else if (names_machines(pair) && contrast->verdict != VERDICT_INCONCLUSIVE)
        text_printf(&out, " That is of these machines, and says nothing of %s in general.",
                    pair->factor.name);
    return text_finish(&out, arena);
}

bool sentences_need_jobs(const struct comparison *comparison)
{
    FOR_EACH (contrast, *comparison) {
        const struct batch *own = contrast->pair->other.batches.list[0];
        const struct batch *first = comparison->list->pair->other.batches.list[0];

        if (own->operation != first->operation || strcmp(own->job->name, first->job->name) != 0)
            return true;
    }
    return false;
}

struct speech {
    const struct comparison *comparison;
    bool with_job;
    struct words said;
    struct arena *arena;
};

static void say(struct speech *speech, const char *sentence)
{
    *ARENA_PUSH(speech->arena, speech->said.list, speech->said.count) = sentence;
}

static void say_interaction(struct speech *speech, const struct contrast *contrast)
{
    const struct interaction *effect = &contrast->interaction;
    const struct pair *pair = contrast->pair;
    struct arena *arena = speech->arena;

    say(speech,
        arena_printf(arena,
                     "%sthe effect differs between machines: %s, %s is %s on %s and %s on %s "
                     "(ratio of ratios %.2f, %.2f to %.2f).",
                     place_of(contrast, speech->with_job, false, arena),
                     spell_side(pair, &pair->other, arena), contrast->metric->words,
                     spell_ratio(contrast->ratio / effect->ratio, arena), effect->against,
                     spell_ratio(contrast->ratio, arena), pair->other.machines.list[0],
                     effect->ratio, effect->low, effect->high));
}

static void sum_up_interactions(struct speech *speech)
{
    size_t counts[VERDICT_DIFFERS + 1] = {0};

    FOR_EACH (contrast, *speech->comparison) {
        enum verdict verdict = contrast->interaction.verdict;

        if (contrast->interaction.against && !counts[verdict]++ && verdict == VERDICT_DIFFERS)
            say_interaction(speech, contrast);
    }
    if (!counts[VERDICT_DIFFERS] && counts[VERDICT_INCONCLUSIVE])
        say(speech, "No effect is shown to differ between machines.");
    else if (!counts[VERDICT_DIFFERS] && counts[VERDICT_SAME])
        say(speech,
            arena_printf(speech->arena, "The effects are the same on every machine, within %g%%.",
                         speech->comparison->margin * 100));
}

/* "3 are worse, 1 is the same (within 5%) and 1 is inconclusive" */
static void spell_tally(const struct comparison *comparison, struct text *out)
{
    static const enum verdict order[] = {VERDICT_WORSE, VERDICT_BETTER, VERDICT_SAME,
                                         VERDICT_INCONCLUSIVE};
    size_t counts[VERDICT_DIFFERS] = {0}, told = 0;

    FOR_EACH (contrast, *comparison)
        counts[contrast->verdict]++;
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        size_t count = counts[order[i]];

        if (!count)
            continue;
        text_printf(out, "%s%s %s %s%s",
                    !told                               ? ""
                    : told + count == comparison->count ? " and "
                                                        : ", ",
                    count < comparison->count ? decimal((int64_t)count).text
                    : count == 2              ? "both"
                                              : "all",
                    count == 1 ? "is" : "are", order[i] == VERDICT_SAME ? "the " : "",
                    verdict_name(order[i]));
        if (order[i] == VERDICT_SAME)
            text_printf(out, " (within %g%%)", comparison->margin * 100);
        told += count;
    }
}

/* A regression outranks any gain. A ratio to or from nothing is as large as can be. */
static const struct contrast *find_gravest(const struct comparison *comparison)
{
    const struct contrast *gravest = NULL;

    FOR_EACH (one, *comparison)
        if (verdict_is_difference(one->verdict) &&
            (!gravest || one->verdict > gravest->verdict ||
             (one->verdict == gravest->verdict &&
              fabs(log(one->ratio)) > fabs(log(gravest->ratio)))))
            gravest = one;
    return gravest;
}

/* "throughput is 27% lower with bs=8k than with bs=4k, for nrfiles=2, on arm." */
static const char *spell_change(const struct contrast *one, bool with_job, struct arena *arena)
{
    const struct pair *pair = one->pair;
    const char *place = place_of(one, with_job, false, arena);
    const char *change = one->ratio > 1 ? "higher" : "lower";
    struct text out = {0};

    if (one->ratio > 0 && isfinite(one->ratio))
        change = spell_ratio(one->ratio, arena);
    text_printf(&out, "%s is %s %s than %s", one->metric->words, change,
                spell_side(pair, &pair->other, arena), spell_side(pair, &pair->baseline, arena));
    if (*place)
        text_printf(&out, ", for %.*s", (int)(strlen(place) - strlen(": ")), place);
    if (has_same_machines(pair))
        text_printf(&out, ", on %s", spell_list(pair->other.machines, ",", arena));
    text_printf(&out, ".");
    return text_finish(&out, arena);
}

const char *sentences_answer(const struct comparison *comparison, struct arena *arena)
{
    const struct contrast *gravest = find_gravest(comparison);
    struct text out = {0};

    if (comparison->count == 1)
        return sentences_finding(comparison->list, false, comparison->margin, arena);
    text_printf(&out, "Of %zu comparisons, ", comparison->count);
    spell_tally(comparison, &out);
    text_printf(&out, ".");
    if (gravest)
        text_printf(&out, " The largest %s: %s",
                    gravest->verdict == VERDICT_WORSE ? "loss" : "gain",
                    spell_change(gravest, sentences_need_jobs(comparison), arena));
    return text_finish(&out, arena);
}

struct words sentences_afterword(const struct comparison *comparison, struct arena *arena)
{
    struct speech speech = {comparison, sentences_need_jobs(comparison), .arena = arena};
    const struct contrast *nearest = advice_nearest(comparison);
    const char *effects = advice_for_sweep(comparison, arena);
    bool any_widened = false;

    FOR_EACH (contrast, *comparison)
        any_widened |= contrast->is_widened;
    if (any_widened)
        say(&speech, arena_printf(arena,
                                  "A widened interval is of %.4g%%, which is what a verdict needs "
                                  "among this many comparisons.",
                                  100 * (1 - comparison->strict_alpha)));
    sum_up_interactions(&speech);
    if (effects)
        say(&speech, effects);
    else if (nearest && comparison->count > 1)
        say(&speech, arena_printf(arena, "%s: %s.",
                                  nearest->more_needed
                                      ? "For the inconclusive row that is nearest to a verdict"
                                      : "For what is inconclusive",
                                  advice_for_contrast(nearest, arena)));
    return speech.said;
}
