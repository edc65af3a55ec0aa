#include "controller/analysis/summary.h"

#include <math.h>

#include "common/units.h"
#include "controller/analysis/differences.h"
#include "controller/analysis/mentions.h"
#include "controller/analysis/stats.h"

struct values {
    double *list;
    size_t count;
};

void summary_request(struct dataset *dataset)
{
    static const enum metric_id wanted[] = {METRIC_BYTES_PER_S, METRIC_IOPS,     METRIC_OPS,
                                            METRIC_BYTES,       METRIC_LAT_P50,  METRIC_LAT_P99,
                                            METRIC_LAT_MAX,     METRIC_DURATION, METRIC_CPU_PER_OP};

    for (size_t i = 0; i < COUNT_OF(wanted); i++)
        dataset_column(dataset, metrics[wanted[i]]);
    for (size_t phase = 0; phase < PHASES; phase++)
        dataset_column(dataset, metrics[METRIC_PHASE + phase]);
}

static struct values values_of(struct dataset *dataset, struct batches batches, size_t metric,
                               struct arena *arena)
{
    size_t column = dataset_column(dataset, metrics[metric]);
    struct values values = {0};

    FOR_EACH (batch, batches)
        for (size_t t = 0; t < (*batch)->count; t++)
            if (!isnan(batch_value(dataset, *batch, t, column)))
                *ARENA_PUSH(arena, values.list, values.count) =
                    batch_value(dataset, *batch, t, column);
    return values;
}

static double percentile(struct values values, double percent)
{
    return stats_percentile(values.list, values.count, percent);
}

struct figures summary_figures(struct dataset *dataset, struct batches batches)
{
    struct arena arena = {0};
    struct values iops = values_of(dataset, batches, METRIC_IOPS, &arena);
    struct values p50 = values_of(dataset, batches, METRIC_LAT_P50, &arena);
    struct values cpu = values_of(dataset, batches, METRIC_CPU_PER_OP, &arena);
    struct figures figures = {
        batches,
        .bytes_per_s = percentile(values_of(dataset, batches, METRIC_BYTES_PER_S, &arena), 50),
        .iops = percentile(iops, 50),
        .cpu_ns_per_op = batches.list[0]->operation->moves_data ? percentile(cpu, 50) : (double)NAN,
        .spread = stats_deviation(iops.list, iops.count) / stats_mean(iops.list, iops.count),
        .lat_p50_ns = percentile(p50, 50),
        .lat_p99_ns = percentile(values_of(dataset, batches, METRIC_LAT_P99, &arena), 50),
        .lat_max_ns = percentile(values_of(dataset, batches, METRIC_LAT_MAX, &arena), 100),
        .trials_with_percentiles = p50.count,
    };

    FOR_EACH (batch, batches)
        figures.trials += (*batch)->count;
    for (size_t phase = 0; phase < PHASES; phase++)
        figures.phases[phase] =
            percentile(values_of(dataset, batches, METRIC_PHASE + phase, &arena), 50);
    arena_free(&arena);
    return figures;
}

void summary_use_histogram(struct figures *figures, const struct histogram *merged, size_t trials)
{
    if (!trials || trials < figures->trials_with_percentiles)
        return;
    figures->lat_p50_ns = (double)histogram_percentile(merged, 50);
    figures->lat_p99_ns = (double)histogram_percentile(merged, 99);
}

/* Those that move data first, and otherwise by name, as the store has them. */
static int by_operation_and_machine(const void *a, const void *b)
{
    const struct batch *first = *(const struct batch *const *)a;
    const struct batch *second = *(const struct batch *const *)b;
    int order = COMPARE(second->operation->moves_data, first->operation->moves_data);

    order = order ? order : strcmp(first->operation->name, second->operation->name);
    order = order ? order : strcmp(first->machine, second->machine);
    return order ? order : COMPARE(first->period.id, second->period.id);
}

/* A struct batches for each job, by its label: one that no level reached is in several cases. */
static struct map group_jobs(const struct dataset *dataset, struct arena *arena)
{
    struct map jobs = {0};

    FOR_EACH (batch, *dataset) {
        struct batches *job = MAP_ITEM(
            &jobs, struct batches,
            TUPLE(batch->run->number, batch->job->name, batch->job->variant, batch->run_case->key),
            arena);

        *ARENA_PUSH(arena, job->list, job->count) = batch;
    }
    for (size_t i = 0; i < jobs.count; i++)
        SORT(*(struct batches *)jobs.items[i], by_operation_and_machine);
    return jobs;
}

static bool is_same_series(const struct batch *a, const struct batch *b)
{
    return a->operation == b->operation && !strcmp(a->machine, b->machine);
}

/* Trials under different facts are never pooled. Each row is told from the one before, or after. */
static void add_results(struct summary *summary, struct dataset *dataset, struct batches job,
                        struct arena *arena)
{
    for (size_t first = 0, end = 0; first < job.count; first = end) {
        const struct batch *own = job.list[first];
        struct figures *figures = ARENA_PUSH(arena, summary->results.list, summary->results.count);

        while (end < job.count && is_same_series(job.list[end], own) &&
               job.list[end]->facts == own->facts)
            end++;
        *figures = summary_figures(dataset, (struct batches){job.list + first, end - first});
        if (first && is_same_series(job.list[first - 1], own))
            figures->under = differences_of_facts(job.list[first - 1], own, arena);
        else if (end < job.count && is_same_series(job.list[end], own))
            figures->under = differences_of_facts(job.list[end], own, arena);
    }
}

/* The machines that ran one trial together. A resume's trials are of another attempt. */
struct total {
    size_t machines;
    double ops, bytes, duration, lat_max;
};

static struct map add_up(struct dataset *dataset, struct batches batches, struct arena *arena)
{
    size_t ops = dataset_column(dataset, metrics[METRIC_OPS]);
    size_t bytes = dataset_column(dataset, metrics[METRIC_BYTES]);
    size_t duration = dataset_column(dataset, metrics[METRIC_DURATION]);
    size_t lat_max = dataset_column(dataset, metrics[METRIC_LAT_MAX]);
    struct map totals = {0};

    FOR_EACH (batch, batches) {
        for (size_t t = 0; t < (*batch)->count; t++) {
            const struct trial *trial = &(*batch)->trials[t];
            struct total *total =
                MAP_ITEM(&totals, struct total,
                         TUPLE(decimal((*batch)->case_id).text, decimal(trial->round).text,
                               decimal(trial->attempt).text),
                         arena);

            total->machines++;
            total->ops += batch_value(dataset, *batch, t, ops);
            total->bytes += batch_value(dataset, *batch, t, bytes);
            total->duration = fmax(total->duration, batch_value(dataset, *batch, t, duration));
            total->lat_max = fmax(total->lat_max, batch_value(dataset, *batch, t, lat_max));
        }
    }
    return totals;
}

/* A rate is over the time until the last machine finished. Only the fullest rounds count. */
static struct figures total_figures(struct dataset *dataset, struct batches batches)
{
    struct figures figures = {batches, .lat_p50_ns = NAN, .lat_p99_ns = NAN, .cpu_ns_per_op = NAN};
    struct values iops = {0}, rates = {0};
    struct arena arena = {0};
    struct map totals = add_up(dataset, batches, &arena);

    for (size_t i = 0; i < totals.count; i++)
        figures.machines = MAX(figures.machines, ((struct total *)totals.items[i])->machines);
    for (size_t i = 0; i < totals.count; i++) {
        const struct total *total = totals.items[i];

        if (total->machines < figures.machines)
            continue;
        *ARENA_PUSH(&arena, iops.list, iops.count) = total->ops * 1e9 / total->duration;
        *ARENA_PUSH(&arena, rates.list, rates.count) = total->bytes * 1e9 / total->duration;
        figures.lat_max_ns = fmax(figures.lat_max_ns, total->lat_max);
    }
    figures.trials = iops.count;
    figures.iops = percentile(iops, 50);
    figures.spread = stats_deviation(iops.list, iops.count) / stats_mean(iops.list, iops.count);
    figures.bytes_per_s =
        batches.list[0]->operation->moves_data ? percentile(rates, 50) : (double)NAN;
    arena_free(&arena);
    return figures;
}

static void add_totals(struct summary *summary, struct dataset *dataset, struct batches job,
                       struct arena *arena)
{
    for (size_t first = 0, end = 0; first < job.count; first = end) {
        struct figures figures = {0};

        while (end < job.count && job.list[end]->operation == job.list[first]->operation)
            end++;
        if (job.list[first]->run->schedule == SCHEDULE_TOGETHER && end - first > 1)
            figures = total_figures(dataset, (struct batches){job.list + first, end - first});
        if (figures.machines > 1)
            *ARENA_PUSH(arena, summary->totals.list, summary->totals.count) = figures;
    }
}

static int earliest_first(const void *a, const void *b)
{
    const struct trouble *first = a, *second = b;
    int order = COMPARE(first->run_id, second->run_id);

    return order ? order : COMPARE(first->first_trial, second->first_trial);
}

static void add_troubles(struct summary *summary, const struct dataset *dataset,
                         struct arena *arena)
{
    struct group {
        struct trouble trouble;
        struct mentions machines;
    } * group;
    struct map groups = {0};

    FOR_EACH (gap, dataset->gaps) {
        const char *variant = gap->batch.run_case->variant;

        if (gap->is_repeat)
            continue;
        group = MAP_ITEM(&groups, struct group,
                         TUPLE(gap->batch.run->number, trial_status_names[gap->ending.status],
                               gap->ending.error),
                         arena);
        if (!group->trouble.trials)
            group->trouble = (struct trouble){gap->batch.run->id, gap->first_trial, gap->ending,
                                              .variant = variant};
        group->trouble.trials += gap->batch.count;
        group->trouble.first_trial = MIN(group->trouble.first_trial, gap->first_trial);
        group->trouble.variant = text_equal(group->trouble.variant, variant) ? variant : NULL;
        mentions_add(&group->machines, gap->batch.machine, arena);
        summary->tally[gap->ending.status] += gap->batch.count;
    }
    for (size_t i = 0; i < groups.count; i++) {
        group = groups.items[i];
        group->trouble.machines = group->machines.so_far;
        *ARENA_PUSH(arena, summary->troubles.list, summary->troubles.count) = group->trouble;
    }
    SORT(summary->troubles, earliest_first);
}

struct summary summary_make(struct dataset *dataset, struct arena *arena)
{
    struct map jobs = group_jobs(dataset, arena);
    struct summary summary = {0};

    for (size_t i = 0; i < jobs.count; i++) {
        add_results(&summary, dataset, *(struct batches *)jobs.items[i], arena);
        add_totals(&summary, dataset, *(struct batches *)jobs.items[i], arena);
    }
    add_troubles(&summary, dataset, arena);
    summary.tally[TRIAL_OK] = dataset_trial_ids(dataset, arena).count - summary.tally[TRIAL_FAILED];
    for (enum trial_status status = 0; status < TRIAL_STATUSES; status++)
        summary.trials += summary.tally[status];
    return summary;
}
