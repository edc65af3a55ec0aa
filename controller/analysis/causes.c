#include "controller/analysis/causes.h"

#include <math.h>
#include <string.h>

#include "common/map.h"
#include "controller/analysis/culprit.h"
#include "controller/analysis/reasons.h"
#include "controller/analysis/work.h"

#define ALIKE 0.6        /* the rest changed alike if its ratio is this much of the culprit's */
#define SHARES_ALIKE 0.1 /* of the time, that one part has on each side */
#define SMALL_REST 0.08  /* of the time; any less is too little to say that it did */

static bool is_shown(const struct effect *effect, double margin)
{
    struct answer answer = effect->answer;

    return verdict_is_difference(answer.verdict) ||
           (isnan(answer.limits.low) && fabs(answer.ratio - 1) > margin);
}

static bool is_new(struct map *seen, const struct effect *effect, const char *kind,
                   struct arena *arena)
{
    const struct pair *pair = effect->pair;

    return map_add(seen,
                   TUPLE(kind, pair->other.batches.list[0]->job->name, pair->factor.name,
                         pair->baseline.level, pair->other.level,
                         properties_spell(effect->given, arena), effect->machine),
                   arena);
}

struct causes causes_choose(struct ranking ranking, double margin, size_t most, struct arena *arena)
{
    struct causes causes = {0};
    struct map seen = {0};

    FOR_EACH (effect, ranking) {
        bool is_main = (*effect)->pair->other.batches.list[0]->operation->is_main;

        if (is_shown(*effect, margin) && causes.count < most &&
            is_new(&seen, *effect, is_main ? "data" : "other", arena)) {
            *ARENA_PUSH(arena, causes.list, causes.count) =
                (struct cause){*effect, .is_shown = true};
            is_new(&seen, *effect, "any", arena);
        }
    }
    FOR_EACH (effect, ranking)
        if (!is_shown(*effect, margin) && causes.count < most &&
            is_new(&seen, *effect, "any", arena))
            *ARENA_PUSH(arena, causes.list, causes.count) = (struct cause){.effect = *effect};
    return causes;
}

static void add_trials(struct ids *ids, struct batches side, struct arena *arena)
{
    FOR_EACH (batch, side)
        for (size_t i = 0; i < batch_trial_count(*batch); i++)
            *ARENA_PUSH(arena, ids->list, ids->count) = batch_trial_id(*batch, i);
}

struct ids causes_trials(const struct causes *causes, struct arena *arena)
{
    struct ids ids = {0};

    for (size_t i = 0; i < causes->count && causes->list[i].is_shown; i++) {
        FOR_EACH (pair, causes->list[i].effect->pairs) {
            add_trials(&ids, (*pair)->baseline.batches, arena);
            add_trials(&ids, (*pair)->other.batches, arena);
        }
    }
    return ids_sort(ids);
}

static double amount_under(const struct work_trial *trial, const void *flags)
{
    double sum = 0;

    FOR_EACH (time, trial->times)
        sum += ((const bool *)flags)[time->stack] ? time->duration_ns : 0;
    return sum;
}

static struct time_change judge(const bool *flags, const void *work)
{
    return work_change(work, amount_under, flags);
}

static bool has_two_kernels(const struct pair *pair)
{
    static const char *const names[] = {"kernel", "kernel_build", "kernel_config", "arch"};

    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!text_equal(facts_get(pair->baseline.batches.list[0]->facts, names[i]),
                        facts_get(pair->other.batches.list[0]->facts, names[i])))
            return true;
    return false;
}

/* A slower CPU slows everything, and the largest function is then no more to blame than any. */
static bool is_even(struct time_change total, struct time_change part)
{
    double before = total.before - part.before, after = total.after - part.after;

    return before > SMALL_REST * total.before && after > SMALL_REST * total.after &&
           log(after / before) / log(part.after / part.before) > ALIKE;
}

static bool parts_are_even(const struct cause *cause)
{
    struct time_change total = cause->total;

    for (enum part part = 0; part < PARTS; part++)
        if (fabs(cause->parts[part].after / total.after -
                 cause->parts[part].before / total.before) > SHARES_ALIKE)
            return false;
    return true;
}

static void divide_time(struct cause *cause, const struct work *work)
{
    double sign;

    cause->is_per_mib = work->is_per_mib;
    cause->is_mixed = work->is_mixed;
    memcpy(cause->op_bytes, work->op_bytes, sizeof cause->op_bytes);
    cause->is_of_cpu = work->parts == PART_RUNNABLE;
    cause->total = work_part(work, PARTS);
    sign = copysign(1, change_size(cause->total));
    for (enum part part = 0; part < work->parts; part++) {
        cause->parts[part] = work_part(work, part);
        if (sign * change_size(cause->parts[part]) > sign * change_size(cause->parts[cause->lead]))
            cause->lead = part;
    }
    reasons_judge(cause, work);
}

static void follow_time(struct cause *cause, const struct profile *profile, struct arena *arena)
{
    struct arena scratch = {0};
    struct work work = work_gather(cause->effect, profile, &scratch);

    cause->has_budget = work.count;
    cause->has_stacks = work.has_stacks;
    if (cause->has_budget)
        divide_time(cause, &work);
    if (cause->has_stacks)
        cause->stacks = work_stacks(&work, arena);
    if (cause->has_stacks && cause->time_differs &&
        (cause->lead == PART_KERNEL || cause->lead == PART_BLOCKED))
        cause->culprit = culprit_find(
            (struct search_for_culprit){cause->stacks, change_size(cause->total),
                                        has_two_kernels(cause->effect->pair), judge, &work},
            arena);
    cause->is_even = cause->culprit.name && !cause->culprit.is_helpers && !cause->is_per_mib &&
                     is_even(cause->total, cause->culprit.change) && parts_are_even(cause);
    if (cause->is_even)
        cause->culprit = (struct culprit){0};
    arena_free(&scratch);
}

/* A clue that pairs have in the same direction, with the means of its values in them. */
struct tally {
    struct clue clue;
    size_t pairs;
};

static void count_clues(struct map *tallies, struct clues clues, struct arena *arena)
{
    FOR_EACH (clue, clues) {
        struct tally *tally =
            MAP_ITEM(tallies, struct tally,
                     TUPLE(clue->signal->name, clue->after > clue->before ? "+" : "-"), arena);

        if (!tally->pairs++) {
            tally->clue = *clue;
            continue;
        }
        tally->clue.before += (clue->before - tally->clue.before) / (double)tally->pairs;
        tally->clue.after += (clue->after - tally->clue.after) / (double)tally->pairs;
        tally->clue.is_zero_page &= clue->is_zero_page;
    }
}

/* The parts of a budget that what a topic is about can add to. */
static bool can_add_to(enum topic topic, enum part part)
{
    static const unsigned parts[TOPIC_NONE + 1] = {
        [TOPIC_SYNCS] = 1 << PART_KERNEL | 1 << PART_BLOCKED,
        [TOPIC_RECLAIM] = 1 << PART_KERNEL | 1 << PART_BLOCKED,
        [TOPIC_FAULTS] = 1 << PART_KERNEL | 1 << PART_BLOCKED,
        [TOPIC_READS] = 1 << PART_KERNEL | 1 << PART_BLOCKED,
        [TOPIC_WRITES] = 1 << PART_KERNEL | 1 << PART_BLOCKED,
        [TOPIC_DEVICE] = 1 << PART_BLOCKED,
        [TOPIC_MAPPINGS] = 1 << PART_USER | 1 << PART_KERNEL,
        [TOPIC_BUFFERS] = 1 << PART_USER | 1 << PART_KERNEL | 1 << PART_BLOCKED,
        [TOPIC_CPUS] = 1 << PART_RUNNABLE,
    };

    return parts[topic] >> part & 1;
}

/* From 0, for one that the story has no use for, to 3. */
static int bearing(const struct cause *cause, const struct clue *clue)
{
    bool is_resized = fabs(log(cause->op_bytes[1] / cause->op_bytes[0])) > SIZES_ALIKE;

    if (clue->is_irrelevant || (is_resized && clue->follows_size))
        return 0;
    if (clue->is_zero_page)
        return 3;
    if (cause->reason)
        return 0;
    if (!cause->time_differs)
        return cause->has_budget && clue->topic == TOPIC_BUDGET ? 0 : 1;
    if (!can_add_to(clue->topic, cause->lead) ||
        (clue->is_cost && (clue->after > clue->before) != (change_size(cause->total) > 0)))
        return 0;
    return cause->culprit.activity && cause->culprit.activity->topic == clue->topic ? 2 : 1;
}

static int more_telling_first(const void *a, const void *b, void *context)
{
    const struct cause *cause = context;
    const struct clue *first = a, *second = b;
    int order = COMPARE(bearing(cause, second), bearing(cause, first));

    order = order || !cause->time_differs ? order : COMPARE(first->topic, second->topic);
    order = order ? order : COMPARE(second->strength, first->strength);
    return order ? order : strcmp(first->signal->name, second->signal->name);
}

static void weigh_clues(struct cause *cause, struct map tallies, struct arena *arena)
{
    for (size_t i = 0; i < tallies.count; i++) {
        const struct tally *tally = tallies.items[i];

        if (2 * tally->pairs < cause->effect->pairs.count)
            continue;
        *ARENA_PUSH(arena, cause->clues.list, cause->clues.count) = tally->clue;
        cause->clues.list[cause->clues.count - 1].is_of_some =
            tally->pairs < cause->effect->pairs.count;
        cause->telling += bearing(cause, &tally->clue) > 0;
    }
    if (cause->clues.count)
        qsort_r(cause->clues.list, cause->clues.count, sizeof(struct clue), more_telling_first,
                cause);
}

static void gather_evidence(struct cause *cause, struct signals *signals, struct arena *arena)
{
    struct arena scratch = {0};
    struct map tallies = {0};

    FOR_EACH (pair, cause->effect->pairs) {
        const struct evidence *evidence = signals_compare(signals, *pair, arena);

        count_clues(&tallies, evidence->clues, &scratch);
        cause->has_counters |= evidence->has_counters;
        if (pair == cause->effect->pairs.list)
            cause->differences = evidence->differences;
    }
    weigh_clues(cause, tallies, arena);
    arena_free(&scratch);
}

void causes_find(struct causes *causes, struct signals *signals, const struct profile *profile,
                 struct arena *arena)
{
    FOR_EACH (cause, *causes) {
        if (cause->is_shown)
            follow_time(cause, profile, arena);
        gather_evidence(cause, signals, arena);
    }
}
