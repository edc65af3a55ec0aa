#include "controller/analysis/checks.h"

#include <math.h>

#include "controller/analysis/samples.h"

static bool is_ceiling(const struct requirement *requirement)
{
    return requirement->relation[0] == '<';
}

/* A figure that has been through a logarithm may miss by a last digit the bound that it equals. */
static bool satisfies(const struct requirement *requirement, double value)
{
    if (fabs(value - requirement->bound) <= 1e-12 * requirement->bound)
        return requirement->relation[1] == '=';
    return is_ceiling(requirement) == (value < requirement->bound);
}

/* A struct side for each thing that is judged. */
static struct map group(const struct dataset *dataset, const struct metric *metric,
                        struct factor factor, struct arena *arena)
{
    struct map groups = {0};

    FOR_EACH (batch, *dataset) {
        const char *level = factor_level(factor, batch);
        struct side *side;

        if (batch->run->pool || !batch_has_metric(batch, metric) ||
            (metric->of_job && batch > dataset->list && batches_share_trials(batch - 1, batch)))
            continue;
        side = MAP_ITEM(&groups, struct side,
                        TUPLE(level, batch->machine, batch->target, batch->run_case->key,
                              batch->job->name, batch->job->variant, batch->operation->name),
                        arena);
        if (!side->batches.count)
            *ARENA_PUSH(arena, side->machines.list, side->machines.count) = batch->machine;
        side->level = level;
        *ARENA_PUSH(arena, side->batches.list, side->batches.count) = batch;
    }
    return groups;
}

static double worst_trial(const struct dataset *dataset, const struct check *check)
{
    double worst = NAN;

    FOR_EACH (batch, check->side.batches)
        for (size_t t = 0; t < (*batch)->count; t++)
            worst = (is_ceiling(check->requirement) ? fmax : fmin)(
                worst, batch_value(dataset, *batch, t, check->requirement->column));
    return worst;
}

/* Runs drift, so where there are several they are the samples. A reboot does not make another. */
static void measure(struct check *check, const struct dataset *dataset)
{
    struct batches batches = check->side.batches;
    size_t column = check->requirement->column, count;
    bool logs = samples_are_positive(dataset, batches, column);
    struct arena arena = {0};
    struct samples samples = samples_take(dataset, batches, column, logs, &arena);

    count = samples.counts[SAMPLE_RUN];
    check->sample = count > 1 && samples.runs[0].run->id != samples.runs[count - 1].run->id
                        ? SAMPLE_RUN
                        : SAMPLE_TRIAL;
    count = samples.counts[check->sample];
    check->has_zeros = !logs;
    check->estimate = samples_estimate(&samples, check->sample);
    if (!logs) {
        check->estimate.variance =
            pow(stats_deviation(samples.values[check->sample], count), 2) / (double)count;
        check->estimate.freedom = (double)count - 1;
    }
    check->reading =
        (struct level_reading){count, logs ? exp(check->estimate.mean) : check->estimate.mean};
    check->worst = worst_trial(dataset, check);
    arena_free(&arena);
}

/* What is never negative, and was once seen, has a mean above 0, by Markov's inequality. */
static struct limits limits_at(const struct check *check, double alpha)
{
    double value = check->reading.value, reach = stats_half_width(check->estimate, alpha);

    if (isnan(reach))
        return (struct limits){NAN, NAN};
    if (check->has_zeros)
        return (struct limits){MAX(value - reach, value * alpha / 2), value + reach};
    return (struct limits){value / exp(reach), value * exp(reach)};
}

static int ends_within(const struct check *check, struct limits limits)
{
    return satisfies(check->requirement, limits.low) + satisfies(check->requirement, limits.high);
}

/* All must be met, so meeting needs no correction. Any one fails the gate, so violating does. */
static void judge(struct check *check, double strict_alpha)
{
    struct limits strict = limits_at(check, strict_alpha);

    check->limits = limits_at(check, ALPHA);
    if (!check->reading.samples)
        check->outcome = OUTCOME_UNMEASURED;
    else if (check->reading.samples == 1)
        check->outcome =
            satisfies(check->requirement, check->reading.value) ? OUTCOME_MET : OUTCOME_VIOLATED;
    else if (ends_within(check, check->limits) == 2)
        check->outcome = OUTCOME_MET;
    else
        check->outcome = ends_within(check, strict) ? OUTCOME_UNDECIDED : OUTCOME_VIOLATED;
    check->is_widened = check->outcome == OUTCOME_UNDECIDED && !ends_within(check, check->limits);
    check->shown = check->is_widened ? strict : check->limits;
}

/* A job is let off a phase or a capture that it lacks, as one that maps nothing lacks unmap. */
static void add_checks(struct checks *checks, const struct dataset *dataset,
                       const struct requirement *requirement, struct factor factor,
                       struct arena *arena)
{
    const struct metric *metric = &dataset->metrics[requirement->column];
    struct map groups = group(dataset, metric, factor, arena);
    size_t before = checks->count;
    bool is_lacking = false;

    for (size_t i = 0; i < groups.count; i++) {
        struct check check = {requirement, metric, factor, .side = *(struct side *)groups.items[i]};

        measure(&check, dataset);
        if (!check.reading.samples &&
            (metric->source == SOURCE_PHASE || metric->source == SOURCE_CAPTURE))
            continue;
        is_lacking |= !check.reading.samples;
        *ARENA_PUSH(arena, checks->list, checks->count) = check;
    }
    if (!checks->unmeasured && (is_lacking || checks->count == before))
        checks->unmeasured = metric;
}

struct checks checks_make(const struct dataset *dataset, struct requirements requirements,
                          struct factor factor, struct arena *arena)
{
    struct checks checks = {0};

    FOR_EACH (requirement, requirements)
        add_checks(&checks, dataset, requirement, factor, arena);
    checks.strict_alpha = ALPHA / (double)MAX(checks.count, 1);
    FOR_EACH (check, checks) {
        judge(check, checks.strict_alpha);
        checks.tally[check->outcome]++;
    }
    return checks;
}
