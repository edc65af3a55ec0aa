#include "controller/output/text/causes.h"

#include <math.h>
#include <string.h>

#include "common/units.h"
#include "controller/output/text/effects.h"
#include "controller/output/text/sentences.h"

#define MOSTLY 0.8 /* of a function's time, for one state to speak for it */
#define MOST_CALLERS 4

const char *const part_words[PARTS] = {"in user code", "in the kernel", "waiting for a CPU",
                                       "blocked", "in the pauses that the job asks for"};
const char *const state_words[THREAD_STATES] = {"on the CPU", "waiting for a CPU", "blocked"};

static const char *spell_ns(double ns, struct arena *arena)
{
    return arena_strdup(arena, format_duration(fabs(ns)).text);
}

static const char *spell_signed(double ns, struct arena *arena)
{
    return arena_printf(arena, "%c%s", ns < 0 ? '-' : '+', spell_ns(ns, arena));
}

static const char *spell_interval(struct time_change change, struct arena *arena)
{
    return isnan(change.limits.low)
               ? ""
               : arena_printf(arena, " (%s to %s)", spell_signed(change.limits.low, arena),
                              spell_signed(change.limits.high, arena));
}

static const char *spell_amount(const struct clue *clue, double amount, struct arena *arena)
{
    if (clue->signal->quantity == QUANTITY_COUNT && amount < 1e6 &&
        (amount >= 1e3 || fabs(amount - round(amount)) < 1e-6))
        return arena_printf(arena, "%.0f", amount);
    return spell_figure(amount, unit_of(clue->signal), arena);
}

const char *clue_sentence(const struct pair *pair, const struct clue *clue, struct arena *arena)
{
    const char *base = spell_side(pair, &pair->baseline, arena),
               *other = spell_side(pair, &pair->other, arena);
    struct text out = {0};

    text_printf(&out, "%s%s: %s %s, against %s %s%s.", clue->signal->words,
                clue->is_of_some ? ", in some of the cases" : "",
                spell_amount(clue, clue->after, arena), other,
                spell_amount(clue, clue->before, arena), base,
                clue->tested ? "" : " (one trial, so it may be noise)");
    if (clue->is_zero_page)
        text_printf(&out,
                    " The buffers are all one physical page %s: the kernel's zero page, which "
                    "stands in for memory that was never written.",
                    clue->before < clue->after ? base : other);
    return text_finish(&out, arena);
}

const char *difference_kind(const struct difference *difference)
{
    return difference->kind == FACTOR_FACT    ? "fact"
           : difference->kind == FACTOR_LABEL ? "label"
                                              : "option";
}

const char *difference_sentence(const struct pair *pair, const struct difference *difference,
                                struct arena *arena)
{
    return arena_printf(arena, "the %s %s: %s %s, against %s %s.", difference_kind(difference),
                        difference->name, spell_values(difference, difference->after, arena),
                        spell_side(pair, &pair->other, arena),
                        spell_values(difference, difference->before, arena),
                        spell_side(pair, &pair->baseline, arena));
}

static const char *noun_of(const struct cause *cause)
{
    const struct batch *batch = cause->effect->pair->other.batches.list[0];

    return cause->is_mixed ? "operation" : batch_is_program(batch) ? "run" : batch->operation->name;
}

const char *cause_spell_unit(const struct cause *cause, struct arena *arena)
{
    const char *noun = cause->is_per_mib ? "MiB" : noun_of(cause);

    return arena_printf(arena, "%s %s%s", strchr("aeiou", *noun) ? "an" : "a", noun,
                        text_equal(noun, operations[DIR_SYNC].name) ? " with the I/O before it"
                                                                    : "");
}

const char *cause_spell_part(const struct cause *cause, enum part part, struct arena *arena)
{
    return arena_printf(arena, "%s %s%s", spell_signed(change_size(cause->parts[part]), arena),
                        part_words[part], spell_interval(cause->parts[part], arena));
}

/* THREAD_STATES if no one state speaks for it. */
static enum thread_state usual_state(const struct culprit *culprit)
{
    enum thread_state state = 0;

    while (state < THREAD_STATES &&
           culprit->by_state[state] / states_sum(culprit->by_state) < MOSTLY)
        state++;
    return state;
}

/* The change of time in the place that the next function names. */
static double culprit_size(const struct culprit *culprit)
{
    return usual_state(culprit) < THREAD_STATES ? culprit->by_state[usual_state(culprit)]
                                                : change_size(culprit->change);
}

/* "blocked under ext4_sync_file, syncing to the device" */
static const char *culprit_spell_place(const struct culprit *culprit, struct arena *arena)
{
    unsigned state = usual_state(culprit);
    struct text out = {0};

    if (state < THREAD_STATES)
        text_printf(&out, "%s ", state_words[state]);
    text_printf(&out, "under %s", culprit->name);
    if (culprit->marker && !text_equal(culprit->marker, culprit->name))
        FOR_EACH (caller, culprit->callers)
            if (*caller == culprit->marker)
                text_printf(&out, " in %s", culprit->marker);
    if (culprit->activity)
        text_printf(&out, ", %s", culprit->activity->words);
    return text_finish(&out, arena);
}

const char *culprit_spell_details(const struct cause *cause, struct arena *arena)
{
    const struct culprit *culprit = &cause->culprit;
    const struct pair *pair = cause->effect->pair;
    struct words callers = culprit->callers;
    struct text out = {0};

    text_printf(&out, "%s, with its callees: %s%s, from %s to %s.", culprit->name,
                spell_signed(change_size(culprit->change), arena),
                spell_interval(culprit->change, arena), spell_ns(culprit->change.before, arena),
                spell_ns(culprit->change.after, arena));
    for (size_t i = 0; i < MIN(callers.count, MOST_CALLERS); i++)
        text_printf(&out, "%s %s%s", i ? " <" : " It is called from",
                    callers.list[callers.count - 1 - i],
                    i + 1 == MIN(callers.count, MOST_CALLERS) ? "." : "");
    if (culprit->newcomer)
        text_printf(&out,
                    " Most of that is under %s, which was seen only %s, and may be an old "
                    "function's new name.",
                    culprit->newcomer,
                    spell_side(pair,
                               change_size(culprit->change) > 0 ? &pair->other : &pair->baseline,
                               arena));
    return text_finish(&out, arena);
}

/* Where the time does not account for an effect, a counter is as likely to follow from it. */
bool cause_is_known(const struct cause *cause)
{
    return cause->reason || cause->time_differs ||
           (verdict_is_difference(cause->effect->answer.verdict) && cause->telling &&
            (!cause->has_budget || cause->clues.list->is_zero_page));
}

static bool has_several_jobs(const struct effects *all)
{
    FOR_EACH (effect, *all)
        if (effect->pair->factor.kind != FACTOR_JOB &&
            !text_equal(effect->pair->other.batches.list[0]->job->name,
                        all->list->pair->other.batches.list[0]->job->name))
            return true;
    return false;
}

static void put_reason(struct text *out, const struct cause *cause, struct arena *arena)
{
    double before = cause->amounts[0], after = cause->amounts[1];
    bool is_more = after > before;

    if (cause->reason == REASON_SYNC_SIZE)
        text_printf(out, " has %s to write in each sync, against %s", format_bytes(after).text,
                    spell_figure(before, UNIT_BYTES, arena));
    else if (cause->reason == REASON_AMOUNT)
        text_printf(out, " does %.0f %ss, against %.0f", after, noun_of(cause), before);
    else if (cause->reason == REASON_THREADS)
        text_printf(out, " has %.0f thread%s at work, against %.0f, and each is about as quick",
                    after, plural((size_t)after), before);
    else
        text_printf(out, " keeps up to %.0f request%s in flight, against %.0f, so %s", after,
                    plural((size_t)after), before,
                    cause->reason == REASON_OVERLAP
                        ? (is_more ? "their waits overlap" : "fewer waits overlap")
                        : (is_more ? "each waits behind others" : "each waits behind fewer"));
}

static void put_change(struct text *out, const struct cause *cause, struct arena *arena)
{
    double total = change_size(cause->total);
    const char *size =
        arena_printf(arena, "%s%s", spell_ns(total, arena), cause->is_of_cpu ? " of CPU" : "");

    if (cause->is_per_mib)
        text_printf(out, " moves %s in each %s, against %s, and so",
                    format_bytes(cause->op_bytes[1]).text, noun_of(cause),
                    spell_figure(cause->op_bytes[0], UNIT_BYTES, arena));
    if (cause->is_per_mib || cause->threads[0] == cause->threads[1]) {
        text_printf(out, total > 0 ? " adds %s to %s" : " saves %s on %s", size,
                    cause_spell_unit(cause, arena));
        return;
    }
    text_printf(out, " has %u thread%s at work, against %u, and each takes %s %s for %s",
                cause->threads[1], plural(cause->threads[1]), cause->threads[0], size,
                total > 0 ? "more" : "less", cause_spell_unit(cause, arena));
}

static void put_share(struct text *out, const struct cause *cause, struct arena *arena)
{
    const struct culprit *culprit = &cause->culprit;
    double total = change_size(cause->total),
           size = culprit->name ? culprit_size(culprit) : change_size(cause->parts[cause->lead]);
    const char *place =
        culprit->name ? culprit_spell_place(culprit, arena) : part_words[cause->lead];

    if (cause->is_even)
        text_printf(out, ", spread evenly over all that it does");
    else if (culprit->is_helpers)
        text_printf(out, ", as the engine's helpers spend %s %s %s", spell_ns(size, arena),
                    size > 0 ? "more" : "less", place);
    else if (size / total > 1.1)
        text_printf(out, ", as it spends %s %s %s", spell_ns(size, arena),
                    size > 0 ? "more" : "less", place);
    else if (size / total > 0.995)
        text_printf(out, ", all of it %s", place);
    else
        text_printf(out, ", %s of it %s", spell_ns(size, arena), place);
}

static void put_clue(struct text *out, const struct clue *clue, struct arena *arena)
{
    const char *pages = spell_amount(clue, fmax(clue->before, clue->after), arena);

    if (clue->is_zero_page && clue->after > clue->before)
        text_printf(out,
                    "its buffers are %s real pages, where untouched ones are all the kernel's one "
                    "zero page",
                    pages);
    else if (clue->is_zero_page)
        text_printf(out,
                    "its buffers are all the kernel's one zero page, in place of %s real pages",
                    pages);
    else
        text_printf(out, "%s went from %s to %s", clue->signal->words,
                    spell_amount(clue, clue->before, arena),
                    spell_amount(clue, clue->after, arena));
}

/*
 * Stacks say more than a counter does, and a smaller operation or a lack of CPUs needs no other.
 * But they cannot say why the page cache lacks something, and reclaim can.
 */
static const struct clue *clue_to_tell(const struct cause *cause)
{
    const struct activity *activity = cause->culprit.activity;

    if (!cause->telling || cause->reason)
        return NULL;
    if (!cause->time_differs || cause->clues.list->is_zero_page ||
        !(activity || cause->is_per_mib || cause->is_even || cause->lead == PART_RUNNABLE))
        return cause->clues.list;
    for (size_t i = 0; activity && activity->topic == TOPIC_READS && i < cause->telling; i++)
        if (cause->clues.list[i].topic == TOPIC_RECLAIM)
            return &cause->clues.list[i];
    return NULL;
}

const char *cause_sentence(const struct cause *cause, const struct effects *all,
                           struct arena *arena)
{
    struct effect effect = *cause->effect;
    const char *job = has_several_jobs(all) ? effect.pair->other.batches.list[0]->job->name : NULL;
    const struct clue *clue = clue_to_tell(cause);
    struct text out = {0};

    effect.is_odd_case = false;
    text_printf(&out, "%s%s", cause->time_differs || cause->reason ? "" : "with ",
                effect_spell_level(&effect, arena));
    if (*effect_spell_scope(&effect, arena))
        text_printf(&out, " (%s)", effect_spell_scope(&effect, arena));
    if (cause->reason)
        put_reason(&out, cause, arena);
    else if (cause->time_differs)
        put_change(&out, cause, arena);
    if (job)
        text_printf(&out, " in job %s", job);
    if (cause->time_differs)
        put_share(&out, cause, arena);
    if (clue) {
        text_printf(&out, cause->time_differs ? "; " : ", ");
        put_clue(&out, clue, arena);
    }
    text_printf(&out, "%s.", isnan(effect.answer.limits.low) ? " (too few trials to be sure)" : "");
    return text_finish(&out, arena);
}

/* Returns the share of the stalls that it speaks for. */
static double put_doing(struct text *out, const struct stall_cause *cause, struct arena *arena)
{
    enum thread_state usual = states_longest(cause->states);

    if (cause->culprit.name) {
        text_printf(out, "%s%s", cause->culprit.is_helpers ? "waiting for a helper that was " : "",
                    culprit_spell_place(&cause->culprit, arena));
        return cause->culprit.change.after;
    }
    if (cause->unseen >= 0.5) {
        text_printf(out, "neither running nor seen to wait (as when a hypervisor takes the CPU)");
        return cause->unseen;
    }
    text_printf(out, "%s", cause->user >= 0.5 ? part_words[PART_USER] : state_words[usual]);
    return cause->user >= 0.5 ? cause->user : cause->states[usual];
}

const char *stall_cause_sentence(const struct stall_cause *cause, struct arena *arena)
{
    struct text out = {0};
    double share;

    text_printf(&out, *cause->variant ? "%s (%s)" : "%s%s", cause->job, cause->variant);
    if (cause->count > 1)
        text_printf(&out, " spent %zu stalls (%s) ", cause->count,
                    spell_ns(cause->total_ns, arena));
    else
        text_printf(&out, " spent a stall of %s ", spell_ns(cause->total_ns, arena));
    share = put_doing(&out, cause, arena);
    if (cause->has_rest || share < 0.995)
        text_printf(&out, ": %.0f%% of that time", 100 * fmin(share, 1));
    if (cause->has_rest && cause->culprit.name)
        text_printf(&out, ", against %.0f%% of its other work",
                    100 * fmin(cause->culprit.change.before, 1));
    text_printf(&out, ".%s",
                cause->follows_writeback
                    ? " Writeback had cleaned those pages, and so made them read-only again."
                    : "");
    return text_finish(&out, arena);
}
