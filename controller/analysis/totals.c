#include "controller/analysis/totals.h"

#include <math.h>
#include <string.h>
#include <xxhash.h>

#include "common/map.h"
#include "common/units.h"

#define MOST_SPELT 3 /* of a fleet's machines, or of the values that they have of a fact */

enum rule {
    RULE_MEAN, /* counters are divided by one another, so their means serve as their sums would */
    RULE_SUM,
    RULE_MOST,
    RULE_RATE,   /* over the time until the last machine finished */
    RULE_PER_OP, /* a mean in which each operation counts once */
    RULE_PERCENTILE,
};

static const struct rule_of_metric {
    enum metric_id metric;
    enum rule rule;
    struct percentile percentile;
} recipes[] = {
    {METRIC_BYTES_PER_S, .rule = RULE_RATE},
    {METRIC_IOPS, .rule = RULE_RATE},
    {METRIC_OPS, .rule = RULE_SUM},
    {METRIC_BYTES, .rule = RULE_SUM},
    {METRIC_LAT_MEAN, .rule = RULE_PER_OP},
    {METRIC_LAT_P50, RULE_PERCENTILE, {50, false}},
    {METRIC_LAT_P99, RULE_PERCENTILE, {99, false}},
    {METRIC_LAT_P999, RULE_PERCENTILE, {99.9, false}},
    {METRIC_LAT_MAX, .rule = RULE_MOST},
    {METRIC_SERVICE_P50, RULE_PERCENTILE, {50, true}},
    {METRIC_SERVICE_P99, RULE_PERCENTILE, {99, true}},
    {METRIC_DURATION, .rule = RULE_MOST},
    {METRIC_CPU_PER_OP, .rule = RULE_PER_OP},
    {METRIC_STALL_COUNT, .rule = RULE_SUM},
    {METRIC_STALL_TIME, .rule = RULE_SUM},
};

/* One machine's part in a round. */
struct member {
    const struct batch *batch;
    size_t trial;
};

/* The machines that ran one trial together, by name. A resume's trials are of another attempt. */
struct round {
    struct member *list;
    size_t count;
    struct trial trial;
};

struct adder {
    struct dataset *parts, totals;
    struct arena *arena, scratch;
    size_t ops, duration; /* columns */
    struct map facts_by_members, facts_by_text;
};

static struct rule_of_metric recipe_of(const struct metric *metric)
{
    for (size_t i = 0; i < COUNT_OF(recipes); i++)
        if (text_equal(metric->name, metrics[recipes[i].metric].name))
            return recipes[i];
    return (struct rule_of_metric){.rule = metric->source == SOURCE_PHASE ? RULE_MOST : RULE_MEAN};
}

struct percentile totals_percentile(const struct metric *metric)
{
    return recipe_of(metric).percentile;
}

void totals_request(struct dataset *dataset)
{
    dataset_column(dataset, metrics[METRIC_OPS]);
    dataset_column(dataset, metrics[METRIC_DURATION]);
}

static double value_of(const struct adder *adder, const struct member *member, size_t column)
{
    return batch_value(adder->parts, member->batch, member->trial, column);
}

/* Of all the job's operations that move data, whose batches are neighbours. */
static double ops_of_job(const struct adder *adder, const struct member *member)
{
    const struct batch *batch = member->batch, *end = adder->parts->list + adder->parts->count;
    double ops = 0;

    while (batch > adder->parts->list && batches_share_trials(batch - 1, batch))
        batch--;
    for (; batch < end && batches_share_trials(batch, member->batch); batch++)
        if (batch->operation->is_main && member->trial < batch->count)
            ops += batch_value(adder->parts, batch, member->trial, adder->ops);
    return ops > 0 ? ops : value_of(adder, member, adder->ops);
}

/* NAN if any machine lacks it. */
static double add_up(const struct adder *adder, const struct round *round, size_t column)
{
    const struct metric *metric = &adder->parts->metrics[column];
    enum rule rule = recipe_of(metric).rule;
    double sum = 0, most = 0, weights = 0, longest = 0;

    FOR_EACH (member, *round) {
        double value = value_of(adder, member, column), weight = 1;

        if (rule == RULE_RATE)
            weight = value_of(adder, member, adder->duration);
        else if (rule == RULE_PER_OP)
            weight =
                metric->of_job ? ops_of_job(adder, member) : value_of(adder, member, adder->ops);
        sum += value * weight;
        weights += weight;
        most = fmax(most, value);
        longest = fmax(longest, weight);
    }
    if (isnan(sum) || rule == RULE_PERCENTILE)
        return NAN;
    return rule == RULE_MOST  ? most
           : rule == RULE_SUM ? sum
                              : sum / (rule == RULE_RATE ? longest : weights);
}

/* "a+b", or "a+b+c+97#5e1f03aa", where a digest stands for those that are left out. */
static const char *join(struct words words, struct arena *arena)
{
    struct text out = {0};
    uint32_t digest = 0;

    for (size_t i = 0; i < words.count; i++) {
        if (i < MOST_SPELT)
            text_join(&out, "+", words.list[i]);
        digest = XXH32(words.list[i], strlen(words.list[i]), digest);
    }
    if (words.count > MOST_SPELT)
        text_printf(&out, "+%zu#%08x", words.count - MOST_SPELT, digest);
    return text_finish(&out, arena);
}

/* The distinct values that something has among a fleet's machines. */
struct variety {
    const char *name;
    struct words values;
    struct map seen;
};

static void note(struct variety *variety, const char *value, struct arena *arena)
{
    if (value && map_add(&variety->seen, TUPLE(value), arena))
        *ARENA_PUSH(arena, variety->values.list, variety->values.count) = value;
}

static struct properties join_facts(struct adder *adder, const struct round *round, bool of_target)
{
    struct properties joined = {0};
    struct map varieties = {0};

    FOR_EACH (member, *round) {
        struct properties own =
            of_target ? member->batch->facts->of_target : member->batch->facts->of_machine;

        FOR_EACH (fact, own) {
            struct variety *variety =
                MAP_ITEM(&varieties, struct variety, TUPLE(fact->name), &adder->scratch);

            variety->name = fact->name;
            note(variety, fact->value, &adder->scratch);
        }
    }
    for (size_t i = 0; i < varieties.count; i++) {
        const struct variety *variety = varieties.items[i];

        properties_set(&joined, variety->name, join(variety->values, adder->arena), adder->arena);
    }
    return joined;
}

/* Facts that are the same must be one object. */
static const struct facts *facts_of(struct adder *adder, const struct round *round)
{
    const struct facts **known;
    struct text members = {0};

    FOR_EACH (member, *round)
        text_printf(&members, "%p", (const void *)member->batch->facts);
    known =
        MAP_ITEM(&adder->facts_by_members, const struct facts *, TUPLE(members.data), adder->arena);
    text_free(&members);
    if (!*known) {
        struct facts joined = {join_facts(adder, round, false), join_facts(adder, round, true)};
        struct facts *kept = MAP_ITEM(&adder->facts_by_text, struct facts,
                                      TUPLE(properties_spell(joined.of_machine, &adder->scratch),
                                            properties_spell(joined.of_target, &adder->scratch)),
                                      adder->arena);

        *kept = joined;
        *known = kept;
    }
    return *known;
}

/* When any machine begins a new period, so does its fleet. */
static int64_t period_of(const struct round *round)
{
    int64_t latest = 0;

    FOR_EACH (member, *round)
        latest = MAX(latest, member->batch->period.id);
    return latest;
}

static struct batch begin_batch(struct adder *adder, const struct round *round)
{
    const struct batch *like = round->list->batch;
    struct variety machines = {0}, targets = {0};

    FOR_EACH (member, *round) {
        note(&machines, member->batch->machine, &adder->scratch);
        note(&targets, member->batch->target, &adder->scratch);
    }
    return (struct batch){like->run,
                          like->run_case,
                          like->job,
                          .case_id = like->case_id,
                          .case_position = like->case_position,
                          .job_position = like->job_position,
                          .machine = join(machines.values, adder->arena),
                          .target =
                              targets.values.count ? join(targets.values, adder->arena) : NULL,
                          .period = {period_of(round), NULL},
                          .facts = facts_of(adder, round),
                          .operation = like->operation,
                          .machines = round->count};
}

static void add_round(struct adder *adder, struct batch *total, const struct round *round)
{
    size_t columns = adder->parts->metric_count;

    total->values = arena_grow(adder->arena, total->values, total->count, columns * sizeof(double));
    total->members =
        arena_grow(adder->arena, total->members, total->count, round->count * sizeof(int64_t));
    for (size_t column = 0; column < columns; column++)
        total->values[total->count * columns + column] = add_up(adder, round, column);
    for (size_t i = 0; i < round->count; i++)
        total->members[total->count * round->count + i] =
            round->list[i].batch->trials[round->list[i].trial].id;
    *ARENA_PUSH(adder->arena, total->trials, total->count) = round->trial;
}

static int by_machine(const void *a, const void *b)
{
    return strcmp(((const struct member *)a)->batch->machine,
                  ((const struct member *)b)->batch->machine);
}

static int by_period_and_number(const void *a, const void *b)
{
    const struct round *first = *(void *const *)a, *second = *(void *const *)b;
    int order = COMPARE(period_of(first), period_of(second));

    return order ? order : COMPARE(first->trial.round, second->trial.round);
}

/* A struct round for each that one operation of a job has. They are sorted, so use no map_find. */
static struct map find_rounds(const struct batch *first, const struct batch *end,
                              const struct operation *operation, struct arena *arena)
{
    struct map rounds = {0};

    for (const struct batch *batch = first; batch < end; batch++) {
        for (size_t t = 0; batch->operation == operation && t < batch->count; t++) {
            struct trial trial = batch->trials[t];
            struct round *round =
                MAP_ITEM(&rounds, struct round,
                         TUPLE(decimal(trial.round).text, decimal(trial.attempt).text), arena);

            round->trial = trial;
            *ARENA_PUSH(arena, round->list, round->count) = (struct member){batch, t};
        }
    }
    for (size_t i = 0; i < rounds.count; i++)
        SORT(*(struct round *)rounds.items[i], by_machine);
    if (rounds.count)
        qsort(rounds.items, rounds.count, sizeof *rounds.items, by_period_and_number);
    return rounds;
}

static bool have_same_machines(const struct round *a, const struct round *b)
{
    for (size_t i = 0; a->count == b->count && i < a->count; i++)
        if (by_machine(&a->list[i], &b->list[i]))
            return false;
    return a->count == b->count;
}

/* Returns how many of the rounds it left out. */
static size_t add_operation(struct adder *adder, struct map rounds)
{
    const struct round *fullest = NULL;
    struct batch *open = NULL;
    struct map left_out = {0};

    for (size_t i = 0; i < rounds.count; i++)
        if (((struct round *)rounds.items[i])->count > (fullest ? fullest->count : 1))
            fullest = rounds.items[i];
    for (size_t i = 0; fullest && i < rounds.count; i++) {
        const struct round *round = rounds.items[i];

        if (!have_same_machines(round, fullest)) {
            map_add(&left_out, TUPLE(decimal(round->trial.round).text), &adder->scratch);
            continue;
        }
        if (!open || open->period.id != period_of(round))
            *(open = ARENA_PUSH(adder->arena, adder->totals.list, adder->totals.count)) =
                begin_batch(adder, round);
        add_round(adder, open, round);
    }
    return left_out.count;
}

static int by_period_and_operation(const void *a, const void *b)
{
    const struct batch *first = a, *second = b;
    int order = COMPARE(first->period.id, second->period.id);

    order = order ? order : COMPARE(second->operation->is_main, first->operation->is_main);
    return order ? order : strcmp(first->operation->name, second->operation->name);
}

/* The batches from `first` to `end` are those of one job of one case. */
static void add_job(struct adder *adder, const struct batch *first, const struct batch *end)
{
    size_t before = adder->totals.count, left_out = 0;

    for (const struct operation *operation = operations; operation < operations + OPERATIONS;
         operation++) {
        size_t own = add_operation(adder, find_rounds(first, end, operation, &adder->scratch));

        left_out = MAX(left_out, own);
    }
    adder->totals.short_rounds += left_out;
    if (adder->totals.count > before)
        qsort(adder->totals.list + before, adder->totals.count - before, sizeof(struct batch),
              by_period_and_operation);
    arena_free(&adder->scratch);
}

struct dataset totals_make(struct dataset *parts, struct arena *arena)
{
    struct adder adder = {parts, *parts, arena, .ops = dataset_column(parts, metrics[METRIC_OPS]),
                          .duration = dataset_column(parts, metrics[METRIC_DURATION])};

    adder.totals.arena = (struct arena){0};
    adder.totals.list = NULL;
    adder.totals.count = 0;
    adder.totals.parts = parts;
    for (size_t first = 0, end = 0; first < parts->count; first = end) {
        const struct batch *own = &parts->list[first];

        while (end < parts->count && parts->list[end].case_id == own->case_id &&
               parts->list[end].job_position == own->job_position)
            end++;
        if (own->run->schedule == SCHEDULE_TOGETHER)
            add_job(&adder, own, parts->list + end);
    }
    return adder.totals;
}

const struct batch *totals_left_out(const struct dataset *totals, const struct run *run)
{
    const struct batch *found = NULL;
    struct arena arena = {0};
    struct map added = {0};

    if (!totals->parts)
        return NULL;
    FOR_EACH (batch, *totals)
        map_add(&added, TUPLE(decimal(batch->case_id).text, batch->job->name), &arena);
    FOR_EACH (batch, *totals->parts)
        if (!found && (run ? batch->run == run : !batch->run->pool) &&
            !map_find(&added, TUPLE(decimal(batch->case_id).text, batch->job->name)))
            found = batch;
    arena_free(&arena);
    return found;
}
