#include "controller/analysis/effects.h"

#include <string.h>

#include "common/numbers.h"
#include "controller/analysis/dependences.h"
#include "controller/analysis/samples.h"
#include "controller/analysis/stats.h"
#include "controller/model/looks.h"

#define ALPHA_OF_ROWS 0.01 /* the rest of the 5% is shared by effects and dependences */
#define FEW_MACHINES 3     /* of so many, each has a row of its own if any differs */

struct model {
    struct effects effects;
    struct standard standard;
    double share;
    bool has_machines; /* more than one */
    struct arena *arena, scratch;
};

/* Options whose effect on these metrics is no news, if it has the sign that is given. */
static bool is_obvious(const struct effect *effect)
{
    static const struct {
        const char *options, *rising, *falling;
    } known[] = {
        {"bs", "bytes_per_s bytes lat_mean_ns lat_p50_ns lat_p99_ns cpu_ns_per_op", "iops ops"},
        {"rate rate_iops", "bytes_per_s iops", ""},
        {"size io_size number_ios loops runtime", "ops bytes duration_ns", ""},
    };
    const struct pair *pair = effect->pair;
    const char *dot = strrchr(pair->factor.name, '.');
    struct number_reader reader = {0};
    uint64_t from, to;
    struct error err;

    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (words_contain(known[i].options, dot ? dot + 1 : pair->factor.name) &&
            verdict_is_difference(effect->answer.verdict) &&
            !read_size(&reader, pair->baseline.level, &from, &err) &&
            !read_size(&reader, pair->other.level, &to, &err))
            return words_contain((to > from) == (effect->answer.ratio > 1) ? known[i].rising
                                                                           : known[i].falling,
                                 effect->metric->name);
    return false;
}

static struct effect *add_effect(struct model *model, const struct family *family,
                                 struct terms terms, struct effect effect)
{
    const struct dataset *dataset = family->dataset;

    effect.pair = terms.list->kin->pair;
    effect.metric = &dataset->metrics[family->column];
    effect.is_obvious = is_obvious(&effect);
    FOR_EACH (term, terms) {
        const struct pair *pair = term->kin->pair;
        double typical = samples_typical(dataset, pair->baseline.batches, family->column);

        *ARENA_PUSH(model->arena, effect.pairs.list, effect.pairs.count) = pair;
        effect.baseline_value += term->weight * (family->has_zeros ? typical : log(typical));
        if (family->has_zeros)
            effect.value +=
                term->weight * samples_typical(dataset, pair->other.batches, family->column);
        effect.machines += term == terms.list || term[-1].kin->machine != term->kin->machine;
        effect.trials += family_count_trials(family, pair->baseline.batches) +
                         family_count_trials(family, pair->other.batches);
    }
    if (!family->has_zeros) {
        effect.baseline_value = exp(effect.baseline_value);
        effect.value = effect.baseline_value * effect.answer.ratio;
    }
    *ARENA_PUSH(model->arena, model->effects.list, model->effects.count) = effect;
    return &model->effects.list[model->effects.count - 1];
}

/* An effect of one pair alone. */
static struct effect about(const struct model *model, const struct kin *kin, struct answer answer)
{
    return (struct effect){.given = kin->pair->held,
                           .answer = answer,
                           .machine = model->has_machines && kin->pair->on_one_machine
                                          ? kin->pair->other.machines.list[0]
                                          : NULL};
}

static void add_odd_cases(struct model *model, const struct family *family, struct terms terms,
                          enum verdict verdict)
{
    for (const struct term *term = terms.list; terms.count > 1 && term < terms.list + terms.count;
         term++) {
        const struct contrast *row = term->kin->row;
        struct answer answer = row && row->p_value < ALPHA_OF_ROWS && row->verdict != verdict
                                   ? row_answer(row, ALPHA_OF_ROWS, model->standard)
                                   : (struct answer){0};

        if (verdict_is_difference(answer.verdict))
            add_effect(model, family, (struct terms){&(struct term){term->kin, 1}, 1},
                       about(model, term->kin, answer))
                ->is_odd_case = true;
    }
}

static void count_question(struct model *model, bool is_open)
{
    model->effects.questions++;
    model->effects.open += is_open;
}

/* One odd machine moves the others' mean, which makes them all seem odd. The median stays. */
static void spare_the_usual(const struct split *split, double margin)
{
    double *ratios = xcalloc(split->count, sizeof *ratios), usual;

    for (size_t i = 0; i < split->count; i++)
        ratios[i] = split->list[i]->dependence.answer.ratio;
    usual = stats_percentile(ratios, split->count, 50);
    FOR_EACH (probe, *split) {
        struct answer *answer = &(*probe)->dependence.answer;

        if (answer->verdict == VERDICT_DIFFERS && fabs(answer->ratio / usual - 1) <= margin)
            answer->verdict = VERDICT_SAME;
    }
    free(ratios);
}

/* Returns whether any of its levels differs. Once one does, the others need no answer. */
static bool answer_split(struct model *model, const struct split *split)
{
    struct effects *effects = &model->effects;
    bool differs = false, is_open = false, is_new = false;

    FOR_EACH (probe, *split) {
        (*probe)->query.share = model->share * (*probe)->part;
        if (!(*probe)->is_answered)
            (*probe)->dependence.answer = query_answer(&(*probe)->query, model->standard);
    }
    if (split->kind == SPLIT_BY_MACHINE && split->count > FEW_MACHINES)
        spare_the_usual(split, model->standard.margin);
    FOR_EACH (probe, *split) {
        differs |= (*probe)->dependence.answer.verdict == VERDICT_DIFFERS;
        is_open |= (*probe)->dependence.answer.verdict == VERDICT_INCONCLUSIVE;
    }
    FOR_EACH (probe, *split) {
        const struct dependence *one = &(*probe)->dependence;

        if ((*probe)->is_answered)
            continue;
        (*probe)->is_answered = is_new = true;
        if (one->answer.verdict == VERDICT_DIFFERS)
            *ARENA_PUSH(model->arena, effects->dependences.list, effects->dependences.count) = *one;
        if (!differs && !isnan(one->answer.limits.low)) {
            effects->unproven++;
            effects->unproven_limits.low =
                MIN(effects->unproven_limits.low, one->answer.limits.low);
            effects->unproven_limits.high =
                MAX(effects->unproven_limits.high, one->answer.limits.high);
        }
    }
    if (is_new)
        count_question(model, is_open && !differs);
    return differs;
}

/* The pairs that have the same level of all that the effect depends on. */
struct part {
    struct terms terms;
    struct effect effect;
};

/* Among many machines, those that do not differ are taken together. */
static const char *machine_apart(const struct split *split, const struct map *differing,
                                 const struct pair *pair)
{
    const char *machine = split_level(split, pair);

    return split->levels <= FEW_MACHINES || 2 * differing->count >= split->levels ||
                   map_find(differing, TUPLE(machine))
               ? machine
               : NULL;
}

static struct map divide(struct model *model, const struct family *family, struct splits real)
{
    struct map parts = {0}, differing = {0};

    FOR_EACH (split, real)
        FOR_EACH (probe, *split) {
            const struct dependence *one = &(*probe)->dependence;

            if (split->kind != SPLIT_BY_MACHINE || one->answer.verdict != VERDICT_DIFFERS)
                continue;
            map_add(&differing, TUPLE(one->on.value), &model->scratch);
            if (one->against)
                map_add(&differing, TUPLE(one->against), &model->scratch);
        }
    FOR_EACH (kin, *family) {
        struct effect effect = {0};
        struct part *part;

        FOR_EACH (split, real) {
            if (split->kind == SPLIT_BY_MACHINE)
                effect.is_of_the_rest =
                    !(effect.machine = machine_apart(split, &differing, kin->pair));
            else if (split_level(split, kin->pair))
                properties_set(&effect.given, split->name, split_level(split, kin->pair),
                               model->arena);
        }
        part = MAP_ITEM(&parts, struct part,
                        TUPLE(properties_spell(effect.given, &model->scratch), effect.machine),
                        &model->scratch);
        part->effect = effect;
        ARENA_PUSH(&model->scratch, part->terms.list, part->terms.count)->kin = kin;
    }
    return parts;
}

/* Its main effect; or in its place, the effect at each level of what that depends on. */
static void answer_family(struct model *model, const struct family *family, struct splits splits)
{
    struct splits real = {0};
    struct map parts;

    FOR_EACH (split, splits)
        if (answer_split(model, split))
            *ARENA_PUSH(&model->scratch, real.list, real.count) = *split;
    parts = divide(model, family, real);
    for (size_t i = 0; i < parts.count; i++) {
        struct part *part = parts.items[i];
        struct query query = {family, terms_weigh(part->terms, 1), .share = model->share,
                              .arena = &model->scratch};

        part->effect.answer = query_answer(&query, model->standard);
        count_question(model, part->effect.answer.verdict == VERDICT_INCONCLUSIVE);
        add_effect(model, family, part->terms, part->effect);
        add_odd_cases(model, family, part->terms, part->effect.answer.verdict);
    }
}

static void answer_all(struct model *model, struct families families)
{
    struct splits *splits = arena_calloc(&model->scratch, families.count, sizeof *splits);
    double shares = (double)families.count;
    struct map probes = {0};

    for (size_t i = 0; i < families.count; i++)
        splits[i] = splits_make(&families.list[i], &probes, &model->scratch);
    for (size_t i = 0; i < probes.count; i++)
        shares += ((struct probe *)probes.items[i])->part;
    model->share = (ALPHA - ALPHA_OF_ROWS) / shares;
    for (size_t i = 0; i < families.count; i++)
        answer_family(model, &families.list[i], splits[i]);
}

/* Clearing needs no correction for the other rows, since all of them must clear. */
static void answer_gate(struct model *model, struct families families)
{
    FOR_EACH (family, families) {
        struct query query = {family, .kind = QUERY_GATE, .share = ALPHA / (double)families.count,
                              .arena = &model->scratch};
        struct effect effect;

        FOR_EACH (kin, *family)
            ARENA_PUSH(&model->scratch, query.terms.list, query.terms.count)->kin = kin;
        terms_weigh(query.terms, 1);
        effect = about(model, family->list, query_answer(&query, model->standard));
        effect.is_cleared =
            effect.answer.verdict == VERDICT_SAME || effect.answer.verdict == VERDICT_BETTER;
        count_question(model, effect.answer.verdict == VERDICT_INCONCLUSIVE);
        add_effect(model, family, query.terms, effect);
    }
}

struct effects effects_make(const struct dataset *dataset, const struct pairs *pairs,
                            struct effects_request request, struct arena *arena)
{
    struct model model = {
        {.unproven_limits = {1, 1}, .margin = request.margin, .is_gate = request.is_gate},
        {request.margin, request.drift, false},
        .arena = arena};
    struct families families = {0};

    FOR_EACH (batch, *dataset)
        model.has_machines |= !text_equal(batch->machine, dataset->list->machine);
    FOR_EACH (run, dataset->runs)
        model.standard.has_looked |= run->inquiry.has_looked;
    for (size_t column = 0; column < request.metric_count; column++)
        families_add(&families, dataset, column, pairs,
                     request.rows ? request.rows : &(struct comparison){0}, request.is_gate,
                     &model.scratch);
    (request.is_gate ? answer_gate : answer_all)(&model, families);
    arena_free(&model.scratch);
    return model.effects;
}

bool effects_know_figures(const struct dataset *dataset, struct effects_request request)
{
    struct arena arena = {0};
    bool known = true;

    FOR_EACH (batch, *dataset) {
        for (size_t column = 0; column < request.metric_count; column++) {
            struct batches own = {&(const struct batch *){batch}, 1};
            struct samples samples = samples_take(dataset, own, column, true, &arena);
            size_t count = samples.counts[SAMPLE_TRIAL];

            if (count && samples_are_positive(dataset, own, column))
                known &= stats_half_width(samples_estimate(&samples, SAMPLE_TRIAL),
                                          looks_level(2 * ALPHA, count)) <= log1p(request.margin);
        }
    }
    arena_free(&arena);
    return known;
}
