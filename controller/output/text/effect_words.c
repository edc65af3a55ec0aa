/* One effect, in words. */
#include "controller/output/text/effects.h"

#include <math.h>

#include "common/units.h"
#include "controller/output/text/sentences.h"

const char *effect_factor_name(const struct effect *effect)
{
    const struct pair *pair = effect->pair;
    const char *axis = pair->factor.kind == FACTOR_OPTION
                           ? factor_axis_name(pair->factor, pair->other.batches.list[0])
                           : NULL;

    return axis ? axis : pair->factor.name;
}

const struct operation *effect_operation(const struct effect *effect)
{
    const struct operation *operation = effect->pair->other.batches.list[0]->operation;

    return effect->metric->of_job || operation != effect->pair->baseline.batches.list[0]->operation
               ? NULL
               : operation;
}

const char *effect_spell_level(const struct effect *effect, struct arena *arena)
{
    return arena_printf(arena, effect->pair->factor.kind == FACTOR_RUN ? "%s %s" : "%s=%s",
                        effect_factor_name(effect), effect->pair->other.level);
}

/* Rounded away from 1, so that an interval that holds 1, or passes a margin, still seems to. */
static const char *spell_limit(double limit, bool is_high, struct arena *arena)
{
    int places = limit >= 10 ? 0 : limit > 0 && limit < 0.1 ? 3 : 2;
    double scale = pow(10, places);

    if (isinf(limit) || limit >= 1e4)
        return isinf(limit) ? "∞" : arena_printf(arena, "%.0e", limit);
    return arena_printf(arena, "%.*f", places,
                        (is_high ? ceil(limit * scale - 1e-6) : floor(limit * scale + 1e-6)) /
                            scale);
}

const char *effect_spell_limits(struct limits limits, struct arena *arena)
{
    return arena_printf(arena, "%s-%sx", spell_limit(limits.low, false, arena),
                        spell_limit(limits.high, true, arena));
}

static bool is_speed_of_program(const struct effect *effect)
{
    return batch_is_program(effect->pair->other.batches.list[0]) &&
           text_equal(effect->metric->name, program_duration.name);
}

static const char *comparative(const struct metric *metric, bool is_more)
{
    if (metric->quantity == QUANTITY_FIGURE)
        return is_more ? "higher" : "lower";
    if (metric->quantity == QUANTITY_TIME)
        return is_more ? "longer" : "shorter";
    if (metric->quantity == QUANTITY_BYTES_PER_S || metric_is(metric, METRIC_IOPS))
        return is_more ? "faster" : "slower";
    return is_more ? "more" : metric->quantity == QUANTITY_COUNT ? "fewer" : "less";
}

/* With a decimal only where the interval would otherwise seem to hold 0, or to have no width. */
static const char *spell_percent(double ratio, struct limits limits, struct arena *arena)
{
    bool is_fine = limits.high - limits.low < 0.02 || (fabs(ratio - 1) < 0.0095 && ratio != 1);

    return arena_printf(arena, "%.*f", is_fine, 100 * fabs(ratio - 1));
}

static const char *spell_times(double times, struct limits limits, struct arena *arena)
{
    int places =
        (times < 9.95) + (times < 1.05 || (times < 99.5 && limits.high / limits.low < 1.1));

    return isinf(times) ? "∞" : arena_printf(arena, "%.*f", places, times);
}

/* A program that takes half as long is said to be twice as fast. */
static struct answer as_spoken(const struct effect *effect)
{
    struct answer answer = effect->answer;

    if (is_speed_of_program(effect) && answer.ratio > 0 && answer.ratio < 1) {
        answer.ratio = 1 / answer.ratio;
        answer.limits = (struct limits){1 / answer.limits.high, 1 / answer.limits.low};
    }
    return answer;
}

static const char *spell_difference(const struct effect *effect, struct arena *arena)
{
    struct answer answer = as_spoken(effect);
    bool is_more = answer.ratio > 1, in_times = answer.ratio >= 1.995 || answer.ratio <= 0.1;
    double near = is_more ? answer.limits.low : answer.limits.high,
           far = is_more ? answer.limits.high : answer.limits.low;
    const char *word = comparative(effect->metric, is_more), *size, *limits;

    if (is_speed_of_program(effect))
        word = effect->answer.ratio > 1 ? "slower" : "faster";
    if (!(answer.ratio > 0) || isinf(answer.ratio))
        return arena_printf(arena, is_more ? "%s, up from none" : "%s, down to none", word);
    if (in_times || isinf(far)) {
        size = arena_printf(
            arena, "%sx",
            spell_times(is_more ? answer.ratio : 1 / answer.ratio, answer.limits, arena));
        limits = arena_printf(arena, "%s-%sx",
                              spell_times(is_more ? near : 1 / near, answer.limits, arena),
                              spell_times(is_more ? far : 1 / far, answer.limits, arena));
    } else {
        size = arena_printf(arena, "%s%%", spell_percent(answer.ratio, answer.limits, arena));
        limits = arena_printf(arena, "%s-%s%%", spell_percent(near, answer.limits, arena),
                              spell_percent(far, answer.limits, arena));
    }
    return arena_printf(arena, isnan(near) ? "%s %s, perhaps" : "%s %s (%s)", size, word, limits);
}

const char *effect_spell_answer(const struct effect *effect, const struct effects *all,
                                struct arena *arena)
{
    struct answer answer = effect->answer;
    double margin = 100 * all->margin;
    const char *limits = effect_spell_limits(answer.limits, arena);

    if (answer.basis == BASIS_ALL_ZERO || isnan(answer.ratio))
        return "none on either side";
    if (verdict_is_difference(answer.verdict) || isnan(answer.limits.low))
        return spell_difference(effect, arena);
    if (all->is_gate)
        return arena_printf(arena, effect->is_cleared ? "cleared (%s)" : "not cleared (%s)",
                            limits);
    if (answer.verdict == VERDICT_SAME)
        return arena_printf(arena, "same within %g%% (%s)", margin, limits);
    if (answer.limits.low > 1 || answer.limits.high < 1)
        return arena_printf(arena, "not shown to pass %g%% (%s)", margin, limits);
    return arena_printf(arena, "no effect shown (%s)", limits);
}

const char *effect_spell_scope(const struct effect *effect, struct arena *arena)
{
    const struct pair *pair = effect->pair;
    struct text out = {0};

    if (effect->given.count)
        text_printf(&out, "%swith %s", effect->is_odd_case ? "but " : "",
                    properties_spell(effect->given, arena));
    if (effect->machine)
        text_join(&out, " ",
                  arena_printf(arena, "%son %s", effect->is_odd_case && !out.length ? "but " : "",
                               effect->machine));
    else if (effect->is_of_the_rest)
        text_join(&out, " ",
                  arena_printf(arena, "on the %zu other machine%s", effect->machines,
                               plural(effect->machines)));
    /* With one machine a side, nothing is learnt of what the machines stand for. */
    if (!pair->on_one_machine && pair->factor.kind != FACTOR_MACHINE &&
        MIN(pair->baseline.machines.count, pair->other.machines.count) == 1 &&
        !text_equal(pair->baseline.machines.list[0], pair->other.machines.list[0]))
        text_join(&out, " ",
                  arena_printf(arena, "(%s against %s)",
                               spell_list(pair->other.machines, ",", arena),
                               spell_list(pair->baseline.machines, ",", arena)));
    return text_finish(&out, arena);
}

const char *effect_spell_subject(const struct effect *effect, const struct effects *all,
                                 struct arena *arena)
{
    const struct effect *first = all->list, *last = &all->list[all->count - 1];
    const struct batch *from = first->pair->other.batches.list[0],
                       *to = last->pair->other.batches.list[0];
    const struct batch *batch = effect->pair->other.batches.list[0];
    struct text out = {0};

    if (!text_equal(from->job->name, to->job->name))
        text_join(&out, " ", batch->job->name);
    if (from->operation != to->operation || batch->operation != from->operation)
        text_join(&out, " ", batch->operation->name);
    if (first->metric != last->metric)
        text_join(&out, " ", effect->metric->words);
    text_join(&out, " ", effect_spell_level(effect, arena));
    text_join(&out, " ", effect_spell_scope(effect, arena));
    return text_trim(text_finish(&out, arena));
}

const char *effect_sentence(const struct effect *effect, const struct effects *all,
                            struct arena *arena)
{
    const struct batch *batch = effect->pair->other.batches.list[0];
    struct effect plain = *effect;
    const char *scope;

    plain.is_odd_case = false;
    scope = effect_spell_scope(&plain, arena);
    return arena_printf(arena, "%s%s, %s against %s%s%s: %s.",
                        spell_place(batch->job->name, effect_operation(effect), "", NULL, arena),
                        effect->metric->words, effect_spell_level(effect, arena),
                        effect->pair->baseline.level, *scope ? ", " : "", scope,
                        effect_spell_answer(effect, all, arena));
}
