#include "controller/analysis/verdicts.h"
#include "controller/analysis/stats.h"
#include "controller/analysis/totals.h"

#include <math.h>
#include <string.h>

#define MOST_SAMPLES_ADVISED 100000
#define NORMAL_80 0.8416 /* advice is for a four in five chance of deciding */

static bool lies_within(double low, double high, double margin)
{
    return low >= 1 - margin && high <= 1 + margin;
}

static enum verdict judge(const struct contrast *contrast, double margin)
{
    if (contrast->p_value < ALPHA && is_beyond(contrast->ratio, margin))
        return (contrast->ratio > 1) == contrast->metric->more_is_better ? VERDICT_BETTER
                                                                         : VERDICT_WORSE;
    if (contrast->basis == BASIS_ALL_ZERO || lies_within(contrast->low, contrast->high, margin))
        return VERDICT_SAME;
    return VERDICT_INCONCLUSIVE;
}

bool verdict_clears(const struct contrast *contrast, double margin)
{
    return contrast->verdict == VERDICT_SAME || contrast->verdict == VERDICT_BETTER ||
           (contrast->metric->more_is_better ? contrast->low >= 1 - margin
                                             : contrast->high <= 1 + margin);
}

/* All that tells a row from the others, but for its operation and where it ran; and two more. */
static struct tuple row_key(const struct contrast *contrast, const char *one, const char *another)
{
    const struct pair *pair = contrast->pair;
    const struct batch *other = pair->other.batches.list[0];

    return TUPLE(pair->factor.name, contrast->metric->name, pair->baseline.level, pair->other.level,
                 other->job->name, other->job->variant, other->run_case->key, one, another);
}

/* What belongs to a whole job is compared once, under the first of its operations. */
static void add_contrast(struct comparison *verdicts, const struct contrast *contrast,
                         struct map *seen, struct arena *arena)
{
    const struct batch *other = contrast->pair->other.batches.list[0];

    if (!contrast->baseline.samples || !contrast->other.samples)
        verdicts->one_sided += contrast->baseline.samples || contrast->other.samples;
    else if (!contrast->metric->of_job ||
             map_add(seen, row_key(contrast, other->machine, other->target), arena))
        *ARENA_PUSH(arena, verdicts->list, verdicts->count) = *contrast;
}

static void judge_all(struct comparison *verdicts, struct arena *arena)
{
    double **p_values = arena_calloc(arena, verdicts->count, sizeof *p_values);
    size_t tested = 0;

    for (size_t i = 0; i < verdicts->count; i++)
        if (!isnan(verdicts->list[i].p_value))
            p_values[tested++] = &verdicts->list[i].p_value;
    stats_holm(p_values, tested);
    for (size_t i = 0; i < verdicts->count; i++)
        verdicts->list[i].verdict = judge(&verdicts->list[i], verdicts->margin);
}

static struct comparison compare_columns(const struct dataset *dataset, size_t first_column,
                                         size_t end_column, const struct pairs *pairs,
                                         double margin, struct drift drift, struct arena *arena)
{
    struct comparison verdicts = {.margin = margin};
    struct map seen = {0};

    for (size_t first = 0, end = 0; first < pairs->count; first = end) {
        while (end < pairs->count && pairs->list[end].factor.name == pairs->list[first].factor.name)
            end++;
        for (size_t column = first_column; column < end_column; column++) {
            for (size_t i = first; i < end; i++) {
                struct contrast contrast = contrast_make(dataset, &pairs->list[i], column, drift);

                add_contrast(&verdicts, &contrast, &seen, arena);
            }
        }
    }

    judge_all(&verdicts, arena);
    return verdicts;
}

struct comparison verdicts_make(const struct dataset *dataset, size_t metric_count,
                                const struct pairs *pairs, double margin, struct drift drift,
                                struct arena *arena)
{
    return compare_columns(dataset, 0, metric_count, pairs, margin, drift, arena);
}

struct comparison verdicts_of_column(const struct dataset *dataset, size_t column,
                                     const struct pairs *pairs, double margin, struct drift drift,
                                     struct arena *arena)
{
    return compare_columns(dataset, column, column + 1, pairs, margin, drift, arena);
}

/* If the truth is as estimated, whether `times` as many samples would probably show it. */
static bool would_decide(const struct comparison *verdicts, const struct contrast *contrast,
                         double times)
{
    struct estimate then = contrast->difference;
    bool beyond = is_beyond(contrast->ratio, verdicts->margin);
    double room =
        beyond ? fabs(then.mean)
               : MIN(log1p(verdicts->margin) - then.mean, then.mean - log1p(-verdicts->margin));

    room = MAX(room, verdicts->margin / 2); /* the truth is unlikely to be right at the margin */
    then.variance = (then.variance - contrast->drift_variance) / times + contrast->drift_variance;
    then.freedom *= contrast->basis == BASIS_HISTORY ? 1 : times;
    return stats_half_width(then, ALPHA / (beyond ? (double)verdicts->count : 1)) +
               NORMAL_80 * sqrt(then.variance) <
           room;
}

static size_t samples_needed(const struct comparison *verdicts, const struct contrast *contrast)
{
    size_t have = MIN(contrast->baseline.samples, contrast->other.samples);
    struct contrast as_normal = *contrast;

    if (contrast->verdict != VERDICT_INCONCLUSIVE || isnan(contrast->p_value))
        return 0;
    if (isnan(contrast->difference.variance)) {
        /* Events: with none on one side, the chance of that falls as a power of the samples. */
        if (contrast->low == 0 || isinf(contrast->high))
            return have * (size_t)ceil(log(ALPHA) / log(MIN(contrast->p_value, 0.5)));
        as_normal.difference.variance = pow(log(contrast->high / contrast->low) / 4, 2);
        as_normal.difference.freedom = 1e3;
    }
    for (size_t more = 1; more <= MOST_SAMPLES_ADVISED; more += 1 + more / 5)
        if (would_decide(verdicts, &as_normal, (double)(have + more) / (double)have))
            return more;
    return 0;
}

static struct interaction interact(const struct contrast *first, const struct contrast *second)
{
    struct estimate gap = stats_difference(first->difference, second->difference);
    double reach = stats_half_width(gap, ALPHA);

    return (struct interaction){first->pair->other.machines.list[0],
                                exp(gap.mean),
                                exp(gap.mean - reach),
                                exp(gap.mean + reach),
                                stats_p_value(gap),
                                VERDICT_INCONCLUSIVE};
}

static void find_interactions(struct comparison *comparison, struct arena *arena)
{
    double **p_values = arena_calloc(arena, comparison->count, sizeof *p_values);
    struct map firsts = {0};
    size_t tested = 0;

    FOR_EACH (own, *comparison) {
        const struct batch *batch = own->pair->other.batches.list[0];
        const struct contrast **first;

        if (!own->pair->on_one_machine || isnan(own->p_value) || isnan(own->difference.variance))
            continue;
        first = MAP_ITEM(&firsts, const struct contrast *,
                         row_key(own, batch->operation->name, NULL), arena);
        *first = *first ? *first : own;
        if (strcmp((*first)->pair->other.machines.list[0], batch->machine) != 0) {
            own->interaction = interact(*first, own);
            p_values[tested++] = &own->interaction.p_value;
        }
    }
    stats_holm(p_values, tested);
    FOR_EACH (own, *comparison) {
        struct interaction *one = &own->interaction;

        if (one->against && one->p_value < ALPHA && is_beyond(one->ratio, comparison->margin))
            one->verdict = VERDICT_DIFFERS;
        else if (one->against && lies_within(one->low, one->high, comparison->margin))
            one->verdict = VERDICT_SAME;
    }
}

/* At the level where Holm's steps end, the interval of each row not found different holds 1. */
static void choose_intervals(struct comparison *comparison)
{
    size_t unproven = 0;

    FOR_EACH (own, *comparison)
        unproven += own->p_value >= ALPHA;
    comparison->strict_alpha = ALPHA / (double)MAX(unproven, 1);
    FOR_EACH (own, *comparison) {
        own->is_widened = own->verdict == VERDICT_INCONCLUSIVE && own->p_value >= ALPHA &&
                          (own->low > 1 || own->high < 1);
        own->shown = own->is_widened ? contrast_limits(own, comparison->strict_alpha)
                                     : (struct limits){own->low, own->high};
    }
}

void verdicts_complete(struct comparison *comparison, struct arena *arena)
{
    FOR_EACH (contrast, *comparison)
        contrast->more_needed = samples_needed(comparison, contrast);
    choose_intervals(comparison);
    find_interactions(comparison, arena);
}

/* A case that is unsupported at every level is not missing. A job's variants count together. */
static void find_missing_trials(const struct dataset *dataset, struct gate *gate)
{
    FOR_EACH (gap, dataset->gaps) {
        if (!gate->batch && gap->ending.status != TRIAL_UNSUPPORTED) {
            gate->batch = &gap->batch;
            gate->status = gap->ending.status;
        }
        if (gate->batch && gap->batch.run == gate->batch->run &&
            gap->ending.status == gate->status &&
            !strcmp(gap->batch.machine, gate->batch->machine) &&
            !strcmp(gap->batch.job->name, gate->batch->job->name))
            gate->missing_trials += gap->batch.count;
    }
    if (gate->batch)
        gate->missing = MISSING_TRIALS;
    else if ((gate->batch = totals_left_out(dataset, NULL)))
        gate->missing = MISSING_TOTALS;
}

struct gate verdicts_gate(const struct dataset *dataset, const struct pairs *pairs,
                          const struct comparison *comparison)
{
    struct gate gate = {.of_comparison = true};

    FOR_EACH (contrast, *comparison) {
        gate.worse += contrast->verdict == VERDICT_WORSE;
        gate.open += !verdict_clears(contrast, comparison->margin);
    }
    find_missing_trials(dataset, &gate);
    gate.missing = gate.missing            ? gate.missing
                   : pairs->unmatched      ? MISSING_COUNTERPART
                   : comparison->one_sided ? MISSING_METRIC
                   : comparison->count     ? MISSING_NOTHING
                                           : MISSING_EVERYTHING;
    gate.batch = gate.batch ? gate.batch : pairs->unmatched;
    return gate;
}

void verdicts_require(struct gate *gate, const struct dataset *dataset, const struct checks *checks)
{
    if (!gate->of_comparison)
        find_missing_trials(dataset, gate);
    gate->of_requirements = true;
    gate->violated = checks->tally[OUTCOME_VIOLATED];
    gate->undecided = checks->tally[OUTCOME_UNDECIDED];
    gate->metric = checks->unmeasured;
    if (!gate->missing && checks->unmeasured)
        gate->missing = MISSING_REQUIRED;
}
