#include "controller/analysis/work.h"

#include <math.h>

#include "common/units.h"
#include "controller/analysis/stats.h"

static void add_trials(struct work_side *side, const struct batch *batch,
                       const struct profile *profile, struct arena *arena)
{
    for (size_t i = 0; i < batch_trial_count(batch); i++) {
        int64_t id = batch_trial_id(batch, i);
        const struct budget *budget = profile_budget(profile, id, batch->job_position);
        double ops = !budget ? 0 : batch->operation->is_main ? budget->data_ops : budget->other_ops;

        if (ops > 0)
            *ARENA_PUSH(arena, side->list, side->count) = (struct work_trial){
                budget, profile_times(profile, id, batch->job_position), .units = ops};
    }
}

static void keep_running(struct work_side side, struct arena *arena)
{
    FOR_EACH (trial, side) {
        struct stack_times running = {0};

        FOR_EACH (time, trial->times)
            if (time->state == THREAD_RUNNING)
                *ARENA_PUSH(arena, running.list, running.count) = *time;
        trial->times = running;
    }
}

static void keep_profiled(struct work_side *side)
{
    size_t kept = 0;

    FOR_EACH (trial, *side)
        if (trial->times.count)
            side->list[kept++] = *trial;
    side->count = kept;
}

static bool is_profiled(struct work_side side)
{
    FOR_EACH (trial, side)
        if (trial->times.count)
            return true;
    return false;
}

/* If most pairs have stacks on both sides, those speak for the effect. */
static void choose_trials(struct work *work)
{
    size_t profiled = 0, kept = 0;

    FOR_EACH (pair, *work)
        profiled += is_profiled(pair->sides[0]) && is_profiled(pair->sides[1]);
    work->has_stacks = profiled && 2 * profiled >= work->count;
    FOR_EACH (pair, *work) {
        for (size_t s = 0; work->has_stacks && s < 2; s++)
            keep_profiled(&pair->sides[s]);
        if (pair->sides[0].count && pair->sides[1].count)
            work->list[kept++] = *pair;
    }
    work->count = kept;
}

static void size_up(struct work *work, size_t side)
{
    double sizes = 0, counts = 0;

    FOR_EACH (pair, *work) {
        double bytes = 0, ops = 0;

        FOR_EACH (trial, pair->sides[side]) {
            bytes += trial->budget->bytes;
            ops += trial->units;
        }
        sizes += log(bytes / ops);
        counts += log(ops / (double)pair->sides[side].count);
    }
    work->op_bytes[side] = exp(sizes / (double)work->count);
    work->ops[side] = exp(counts / (double)work->count);
}

static int quickest_first(const void *a, const void *b)
{
    return COMPARE(((const struct work_trial *)a)->total, ((const struct work_trial *)b)->total);
}

/* Returns the median total. */
static double order_side(const struct work *work, struct work_side side)
{
    FOR_EACH (trial, side) {
        if (work->is_per_mib)
            trial->units = trial->budget->bytes / (double)MIB;
        for (enum part part = 0; part < work->parts; part++)
            trial->total += trial->budget->parts_ns[part] / trial->units;
    }
    SORT(side, quickest_first);
    return fmax(side.list[side.count / 2].total, 1e-3);
}

static void weigh_pairs(struct work *work)
{
    double logs = 0;

    FOR_EACH (pair, *work) {
        pair->weight =
            1 / sqrt(order_side(work, pair->sides[0]) * order_side(work, pair->sides[1]));
        logs -= log(pair->weight);
    }
    FOR_EACH (pair, *work)
        pair->weight *= exp(logs / (double)work->count) / (double)work->count;
}

static enum part parts_for(const struct metric *metric)
{
    if (metric_is(metric, METRIC_CPU_PER_OP))
        return PART_RUNNABLE;
    return metric->more_is_better || metric_is(metric, METRIC_DURATION) ? PARTS : PART_PAUSED;
}

struct work work_gather(const struct effect *effect, const struct profile *profile,
                        struct arena *arena)
{
    const struct metric *metric = effect->metric;
    const struct batch *first = effect->pair->other.batches.list[0];
    struct work work = {profile, .parts = parts_for(metric)};

    FOR_EACH (pair, effect->pairs) {
        struct work_pair *own = ARENA_PUSH(arena, work.list, work.count);

        FOR_EACH (batch, (*pair)->baseline.batches)
            add_trials(&own->sides[0], *batch, profile, arena);
        FOR_EACH (batch, (*pair)->other.batches)
            add_trials(&own->sides[1], *batch, profile, arena);
        for (size_t side = 0; side < 2 && work.parts == PART_RUNNABLE; side++)
            keep_running(own->sides[side], arena);
    }
    choose_trials(&work);
    if (!work.count)
        return work;
    work.is_mixed = first->operation != effect->pair->baseline.batches.list[0]->operation ||
                    (first->operation->is_main && work.list->sides[1].list->budget->is_mixed);
    for (size_t side = 0; side < 2; side++)
        size_up(&work, side);
    work.is_per_mib = metric->needs_data && work.op_bytes[0] > 0 && work.op_bytes[1] > 0 &&
                      fabs(log(work.op_bytes[1] / work.op_bytes[0])) > SIZES_ALIKE;
    weigh_pairs(&work);
    return work;
}

static struct work_side middle_of(struct work_side side)
{
    size_t cut = stats_trimmed_from_each_end(side.count);

    return (struct work_side){side.list + cut, side.count - 2 * cut};
}

/*
 * Trials are left out for their totals. Yuen's variance suits an amount that follows the total, and
 * the plain one suits an amount that does not, so it takes the larger.
 */
static struct estimate estimate_side(struct work_side side, double *values)
{
    size_t kept = middle_of(side).count;
    const double *middle = values + (middle_of(side).list - side.list);
    double mean = stats_mean(middle, kept), plain = pow(stats_deviation(middle, kept), 2);
    struct estimate trimmed = stats_trimmed_mean(values, side.count);

    return (struct estimate){mean,
                             kept > 1 ? fmax(trimmed.variance, plain / (double)kept) : (double)NAN,
                             trimmed.freedom};
}

struct time_change work_change(const struct work *work,
                               double (*amount)(const struct work_trial *trial,
                                                const void *context),
                               const void *context)
{
    double means[2] = {0}, variance = 0, doubt = 0, width;

    FOR_EACH (pair, *work) {
        for (size_t s = 0; s < 2; s++) {
            struct work_side side = pair->sides[s];
            double *values = xcalloc(side.count, sizeof *values);
            struct estimate estimate;

            for (size_t i = 0; i < side.count; i++)
                values[i] = pair->weight * amount(&side.list[i], context) / side.list[i].units;
            estimate = estimate_side(side, values);
            means[s] += estimate.mean;
            variance += estimate.variance;
            doubt += estimate.variance * estimate.variance / estimate.freedom;
            free(values);
        }
    }
    width = stats_half_width((struct estimate){0, variance, variance * variance / doubt}, ALPHA);
    return (struct time_change){
        means[0], means[1], {means[1] - means[0] - width, means[1] - means[0] + width}};
}

static double amount_of_part(const struct work_trial *trial, const void *part)
{
    return *(const enum part *)part == PARTS ? trial->total * trial->units
                                             : trial->budget->parts_ns[*(const enum part *)part];
}

struct time_change work_part(const struct work *work, enum part part)
{
    return work_change(work, amount_of_part, &part);
}

struct stack_changes work_stacks(const struct work *work, struct arena *arena)
{
    size_t count = work->profile->stacks.count;
    struct stack_changes all = {work->profile, arena_calloc(arena, count, sizeof *all.before),
                                arena_calloc(arena, count, sizeof *all.after)};

    FOR_EACH (pair, *work) {
        for (size_t s = 0; s < 2; s++) {
            struct work_side middle = middle_of(pair->sides[s]);

            FOR_EACH (trial, middle)
                FOR_EACH (time, trial->times)
                    (s ? all.after : all.before)[time->stack][time->state] +=
                        pair->weight * time->duration_ns / trial->units / (double)middle.count;
        }
    }
    return all;
}

bool change_is_real(struct time_change change)
{
    return change_size(change) != 0 && !(change.limits.low <= 0 && change.limits.high >= 0);
}
