#include "controller/analysis/verdicts.h"

#include <string.h>

#define MOST_SAMPLES_ADVISED 100000
#define NORMAL_80 0.8416 /* advice is for a four in five chance of deciding */

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {"inconclusive", "same", "better", "worse"};

    return names[verdict];
}

static bool is_beyond(double ratio, double margin)
{
    return ratio < 1 - margin || ratio > 1 + margin;
}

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

/* All that tells a row from the others, but for its direction and where it ran. */
static const char *row_key(const struct contrast *contrast, struct arena *arena)
{
    const struct pair *pair = contrast->pair;
    const struct batch *other = pair->other.batches[0];

    return arena_printf(arena, "%s\n%s\n%s\n%s\n%s\n%s\n%s", pair->factor.name,
                        contrast->metric->name, pair->baseline.level, pair->other.level,
                        row_text(other->job, "job"), row_text(other->job, "variant"),
                        row_text(other->job, "case_key"));
}

/* What belongs to a whole job is compared once, under the first of its directions. */
static bool repeats_its_job(const struct contrast *contrast, json_t *seen, struct arena *arena)
{
    const struct batch *other = contrast->pair->other.batches[0];
    const char *key = arena_printf(arena, "%s\n%s\n%s", row_key(contrast, arena), other->machine,
                                   other->target ? other->target : "");
    bool repeats = json_object_get(seen, key) != NULL;

    json_object_set_new_nocheck(seen, key, json_true());
    return repeats;
}

static void add_contrast(struct verdicts *verdicts, const struct contrast *contrast, json_t *seen,
                         struct arena *arena)
{
    if (!contrast->baseline.samples || !contrast->other.samples)
        verdicts->one_sided += contrast->baseline.samples || contrast->other.samples;
    else if (!contrast->metric->of_job || !repeats_its_job(contrast, seen, arena))
        *ARENA_PUSH(arena, verdicts->list, verdicts->count) = *contrast;
}

static void judge_all(struct verdicts *verdicts, struct arena *arena)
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

struct verdicts verdicts_make(const struct dataset *dataset, size_t metric_count,
                              const struct pairs *pairs, double margin, struct drift drift,
                              struct arena *arena)
{
    struct verdicts verdicts = {.margin = margin};
    json_t *seen = json_object();

    for (size_t first = 0, end = 0; first < pairs->count; first = end) {
        while (end < pairs->count && pairs->list[end].factor.name == pairs->list[first].factor.name)
            end++;
        for (size_t column = 0; column < metric_count; column++) {
            for (size_t i = first; i < end; i++) {
                struct contrast contrast = contrast_make(dataset, &pairs->list[i], column, drift);

                add_contrast(&verdicts, &contrast, seen, arena);
            }
        }
    }
    json_decref(seen);
    judge_all(&verdicts, arena);
    return verdicts;
}

/* If the truth is as estimated, whether `times` as many samples would probably show it. */
static bool would_decide(const struct verdicts *verdicts, const struct contrast *contrast,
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

size_t verdict_samples_needed(const struct verdicts *verdicts, const struct contrast *contrast)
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

    return (struct interaction){first,
                                exp(gap.mean),
                                exp(gap.mean - reach),
                                exp(gap.mean + reach),
                                stats_p_value(gap),
                                EFFECT_UNDECIDED};
}

struct interaction *verdicts_interactions(const struct verdicts *verdicts, struct arena *arena)
{
    struct interaction *all = arena_calloc(arena, verdicts->count, sizeof *all);
    double **p_values = arena_calloc(arena, verdicts->count, sizeof *p_values);
    json_t *firsts = json_object();
    size_t tested = 0;

    for (size_t i = 0; i < verdicts->count; i++) {
        const struct contrast *own = &verdicts->list[i], *first;
        const struct batch *batch = own->pair->other.batches[0];
        const char *key = arena_printf(arena, "%s\n%s", row_key(own, arena), batch->direction);

        if (!own->pair->on_one_machine || isnan(own->p_value) || isnan(own->difference.variance))
            continue;
        if (!json_object_get(firsts, key))
            json_object_set_new_nocheck(firsts, key, json_integer((json_int_t)i));
        first = &verdicts->list[row_integer(firsts, key)];
        if (strcmp(first->pair->other.batches[0]->machine, batch->machine) != 0) {
            all[i] = interact(first, own);
            p_values[tested++] = &all[i].p_value;
        }
    }
    json_decref(firsts);
    stats_holm(p_values, tested);
    for (struct interaction *one = all; one < all + verdicts->count; one++) {
        if (one->first && one->p_value < ALPHA && is_beyond(one->ratio, verdicts->margin))
            one->verdict = EFFECT_DIFFERS;
        else if (one->first && lies_within(one->low, one->high, verdicts->margin))
            one->verdict = EFFECT_SAME;
    }
    return all;
}
