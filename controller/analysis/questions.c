#include "controller/analysis/questions.h"

#include "common/units.h"
#include "controller/analysis/stats.h"
#include "controller/model/looks.h"

#define ALPHA_OF_SAME (2 * ALPHA) /* each end of that interval is a test of its own at 5% */

struct terms terms_weigh(struct terms terms, double total)
{
    double machines = 0;

    for (size_t first = 0, end = 0; first < terms.count; first = end, machines++) {
        while (end < terms.count && terms.list[end].kin->machine == terms.list[first].kin->machine)
            end++;
        for (size_t i = first; i < end; i++)
            terms.list[i].weight = total / (double)(end - first);
    }
    FOR_EACH (term, terms)
        term->weight /= machines;
    return terms;
}

static struct contrast *recall(struct query *query, size_t blocks)
{
    return MAP_ITEM(&query->memory, struct contrast, TUPLE(decimal((int64_t)blocks).text),
                    query->arena);
}

/* From the first so many blocks, leaving `less` aside. */
static const struct contrast *own_contrast(struct query *query, size_t blocks,
                                           struct standard standard)
{
    const struct family *family = query->family;
    struct contrast *contrast = recall(query, blocks);

    if (!contrast->metric && !blocks) {
        *contrast = pooled_contrast(family, query->terms, standard.drift);
    } else if (!contrast->metric) {
        contrast->metric = &family->dataset->metrics[family->column];
        contrast->difference = blocks_estimate(family, query->terms, blocks);
        contrast->ratio = exp(contrast->difference.mean);
        contrast->p_value = stats_p_value(contrast->difference);
    }
    return contrast;
}

static struct contrast contrast_at(struct query *query, size_t blocks, struct standard standard)
{
    struct contrast contrast = *own_contrast(query, blocks, standard);

    if (query->less && !isnan(contrast.p_value)) {
        contrast.difference = stats_difference(
            own_contrast(query->less, blocks, standard)->difference, contrast.difference);
        contrast.ratio = exp(contrast.difference.mean);
        contrast.p_value = stats_p_value(contrast.difference);
    }
    return contrast;
}

static bool is_same(const struct query *query, const struct contrast *contrast, double alpha,
                    double margin)
{
    double reach = query->kind == QUERY_DEPENDENCE ? 2 : 1;
    bool needs_low = query->kind != QUERY_GATE || contrast->metric->more_is_better;
    bool needs_high = query->kind != QUERY_GATE || !contrast->metric->more_is_better;
    double least = needs_low ? pow(1 - margin, reach) : 0,
           most = needs_high ? pow(1 + margin, reach) : (double)INFINITY;
    struct limits limits;

    if (!(contrast->ratio >= least && contrast->ratio <= most))
        return contrast->basis == BASIS_ALL_ZERO;
    limits = contrast_limits(contrast, alpha);
    return limits.low >= least && limits.high <= most;
}

static enum verdict judge(const struct query *query, const struct contrast *contrast, double alpha,
                          double alpha_of_same, double margin)
{
    if (!(contrast->p_value < alpha && is_beyond(contrast->ratio, margin)))
        return is_same(query, contrast, alpha_of_same, margin) ? VERDICT_SAME
                                                               : VERDICT_INCONCLUSIVE;
    if (query->kind == QUERY_DEPENDENCE)
        return VERDICT_DIFFERS;
    return (contrast->ratio > 1) == contrast->metric->more_is_better ? VERDICT_BETTER
                                                                     : VERDICT_WORSE;
}

static double level(double alpha, size_t rounds, struct standard standard)
{
    return standard.has_looked && rounds ? looks_level(alpha, rounds) : alpha;
}

static enum verdict judge_at(const struct query *query, const struct contrast *contrast,
                             size_t rounds, struct standard standard)
{
    return judge(query, contrast, level(query->share, rounds, standard),
                 level(ALPHA_OF_SAME, rounds, standard), standard.margin);
}

/* A verdict that an earlier look gave stays, for as long as the plain interval agrees with it. */
static enum verdict earlier_verdict(struct query *query, const struct contrast *now,
                                    struct standard standard)
{
    enum verdict plain = judge(query, now, ALPHA, ALPHA_OF_SAME, standard.margin);

    for (size_t look = FIRST_LOOK;
         plain != VERDICT_INCONCLUSIVE && look < query->family->block_count;
         look = looks_next(look)) {
        struct contrast then = contrast_at(query, look, standard);

        if (judge_at(query, &then, look, standard) == plain)
            return plain;
    }
    return VERDICT_INCONCLUSIVE;
}

/* The interval is at 95%, unless that would seem to contradict the verdict. */
static struct answer answer_with(const struct query *query, const struct contrast *contrast,
                                 enum verdict verdict, size_t rounds, struct standard standard)
{
    double nominal = ALPHA, alpha = level(nominal, rounds, standard);
    bool agrees = judge(query, contrast, alpha, alpha, standard.margin) == verdict;

    if (!agrees && verdict != VERDICT_INCONCLUSIVE) {
        nominal = verdict == VERDICT_SAME ? ALPHA_OF_SAME : ALPHA;
        alpha = level(nominal, rounds, standard);
        alpha = judge(query, contrast, alpha, alpha, standard.margin) == verdict ? alpha : nominal;
    } else if (!agrees) {
        alpha = level(nominal = query->share, rounds, standard);
    }
    return (struct answer){contrast->ratio, contrast_limits(contrast, alpha), 1 - nominal,
                           contrast->basis, verdict};
}

/* Between runs, the length of each has no bearing on the test. */
static size_t rounds_of(const struct query *query, const struct contrast *contrast)
{
    return query->family->block_count ? query->family->block_count
           : contrast->sample == SAMPLE_TRIAL
               ? MIN(contrast->baseline.samples, contrast->other.samples)
               : 0;
}

struct answer query_answer(struct query *query, struct standard standard)
{
    struct contrast contrast = contrast_at(query, query->family->block_count, standard);
    size_t rounds = rounds_of(query, &contrast);
    enum verdict verdict = judge_at(query, &contrast, rounds, standard);

    if (verdict == VERDICT_INCONCLUSIVE && standard.has_looked)
        verdict = earlier_verdict(query, &contrast, standard);
    return answer_with(query, &contrast, verdict, rounds, standard);
}

struct answer row_answer(const struct contrast *row, double share, struct standard standard)
{
    size_t rounds =
        row->sample == SAMPLE_TRIAL ? MIN(row->baseline.samples, row->other.samples) : 0;
    struct query query = {.share = share};
    enum verdict verdict = judge_at(&query, row, rounds, standard);

    return answer_with(&query, row, verdict, rounds, standard);
}
