#include "controller/analysis/summary.h"

#include <math.h>

#include "common/units.h"
#include "controller/analysis/differences.h"
#include "controller/analysis/knees.h"
#include "controller/analysis/mentions.h"
#include "controller/analysis/samples.h"
#include "controller/analysis/totals.h"

/* A phase matters if it takes this much of a trial, and so long that it is more than setting up. */
#define NOTABLE_SHARE 0.2
#define NOTABLE_TIME (10.0 * MILLISECOND)

struct values {
    double *list;
    size_t count;
};

static const enum metric_id tabulated[] = {METRIC_BYTES_PER_S, METRIC_IOPS,    METRIC_LAT_P50,
                                           METRIC_LAT_P99,     METRIC_LAT_MAX, METRIC_CPU_PER_OP};

void summary_request(struct dataset *dataset)
{
    totals_request(dataset);
    dataset_request_programs(dataset);
    for (size_t i = 0; i < COUNT_OF(tabulated); i++)
        dataset_column(dataset, metrics[tabulated[i]]);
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

static double typical(struct dataset *dataset, struct batches batches, size_t metric)
{
    return samples_typical(dataset, batches, dataset_column(dataset, metrics[metric]));
}

/* The dataset's first metric is the one asked about, and may be all that an import has. */
static const struct metric *extra_metric(const struct dataset *dataset)
{
    for (size_t i = 0; i < COUNT_OF(tabulated); i++)
        if (text_equal(dataset->metrics->name, metrics[tabulated[i]].name))
            return NULL;
    return dataset->metrics->needs_program || dataset->metrics->source == SOURCE_CAPTURE
               ? NULL
               : dataset->metrics;
}

/* It has columns of its own, so it needs no extra one. */
static void describe_program(struct figures *figures, struct dataset *dataset)
{
    struct arena scratch = {0};
    struct values times = values_of(dataset, figures->batches, METRIC_DURATION, &scratch);

    figures->duration_ns = typical(dataset, figures->batches, METRIC_DURATION);
    figures->cpu_ns_per_op = typical(dataset, figures->batches, METRIC_CPU_PER_OP);
    figures->spread =
        stats_deviation(times.list, times.count) / stats_mean(times.list, times.count);
    figures->extra = NULL;
    arena_free(&scratch);
}

static void add_captures(struct figures *figures, struct dataset *dataset, struct arena *arena)
{
    for (size_t column = 0; column < dataset->metric_count; column++)
        if (dataset->metrics[column].source == SOURCE_CAPTURE)
            *ARENA_PUSH(arena, figures->captures.list, figures->captures.count) = (struct captured){
                &dataset->metrics[column], samples_typical(dataset, figures->batches, column)};
}

/* Of any batches of one job and operation. */
static struct figures figures_of(struct dataset *dataset, struct batches batches)
{
    struct arena arena = {0};
    struct values iops = values_of(dataset, batches, METRIC_IOPS, &arena);
    struct values longest = values_of(dataset, batches, METRIC_LAT_MAX, &arena);
    struct figures figures = {
        batches,
        .machines = batches.list[0]->machines,
        .bytes_per_s = typical(dataset, batches, METRIC_BYTES_PER_S),
        .iops = typical(dataset, batches, METRIC_IOPS),
        .cpu_ns_per_op = batches.list[0]->operation->is_main
                             ? typical(dataset, batches, METRIC_CPU_PER_OP)
                             : (double)NAN,
        .spread = stats_deviation(iops.list, iops.count) / stats_mean(iops.list, iops.count),
        .lat_p50_ns = round(typical(dataset, batches, METRIC_LAT_P50)),
        .lat_p99_ns = round(typical(dataset, batches, METRIC_LAT_P99)),
        .lat_max_ns = stats_percentile(longest.list, longest.count, 100),
        .extra = extra_metric(dataset),
        .extra_value = extra_metric(dataset) ? samples_typical(dataset, batches, 0) : (double)NAN,
    };

    FOR_EACH (batch, batches)
        figures.trials += (*batch)->count;
    for (size_t phase = 0; phase < PHASES; phase++)
        figures.phases[phase] = typical(dataset, batches, METRIC_PHASE + phase);
    arena_free(&arena);
    return figures;
}

/* The longest phase but for creating, ramping and running, if it is a fair part; else PHASES. */
static enum phase notable_phase(const struct figures *figures)
{
    enum phase notable = PHASES;
    double whole = 0, longest = NOTABLE_TIME;

    for (enum phase phase = PHASE_CREATE + 1; phase < PHASES; phase++) {
        double time = figures->phases[phase];

        whole += isnan(time) ? 0 : time;
        if (phase != PHASE_RUN && phase != PHASE_RAMP && time >= longest) {
            notable = phase;
            longest = time;
        }
    }
    return longest >= NOTABLE_SHARE * whole ? notable : PHASES;
}

/* Whoever syncs is waiting for that, so it leads. Then come those that move data. */
static int rank_of(const struct operation *operation)
{
    return operation == &operations[DIR_SYNC] ? 0 : operation->is_main ? 1 : 2;
}

static int by_operation_and_machine(const void *a, const void *b)
{
    const struct batch *first = *(const struct batch *const *)a;
    const struct batch *second = *(const struct batch *const *)b;
    int order = COMPARE(rank_of(first->operation), rank_of(second->operation));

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
static void add_results(struct figures_list *results, struct dataset *dataset, struct batches job,
                        struct arena *arena)
{
    for (size_t first = 0, end = 0; first < job.count; first = end) {
        const struct batch *own = job.list[first];
        struct figures *figures = ARENA_PUSH(arena, results->list, results->count);

        while (end < job.count && is_same_series(job.list[end], own) &&
               job.list[end]->facts == own->facts)
            end++;
        *figures = figures_of(dataset, (struct batches){job.list + first, end - first});
        if (batch_is_program(own))
            describe_program(figures, dataset);
        add_captures(figures, dataset, arena);
        if (first && is_same_series(job.list[first - 1], own))
            figures->under = differences_of_facts(job.list[first - 1], own, arena);
        else if (end < job.count && is_same_series(job.list[end], own))
            figures->under = differences_of_facts(job.list[end], own, arena);
    }
}

struct figures_list summary_results(struct dataset *dataset, struct arena *arena)
{
    struct map jobs = group_jobs(dataset, arena);
    struct figures_list results = {0};

    for (size_t i = 0; i < jobs.count; i++)
        add_results(&results, dataset, *(struct batches *)jobs.items[i], arena);
    return results;
}

void summary_narrow_stalls(struct stalls *stalls, const struct dataset *dataset)
{
    struct arena arena = {0};
    struct map wanted = {0};
    size_t kept = 0;

    dataset = dataset->parts ? dataset->parts : dataset;
    FOR_EACH (batch, *dataset)
        for (size_t t = 0; t < batch->count; t++)
            map_add(&wanted, TUPLE(decimal(batch->trials[t].id).text, batch->job->name), &arena);
    FOR_EACH (gap, dataset->gaps)
        map_add(&wanted, TUPLE(decimal(gap->first_trial).text, gap->batch.job->name), &arena);
    FOR_EACH (stall, *stalls)
        if (map_find(&wanted, TUPLE(decimal(stall->trial_id).text, stall->job.name)))
            stalls->list[kept++] = *stall;
    stalls->count = kept;
    arena_free(&arena);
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
    struct summary summary = {summary_results(dataset, arena),
                              .fleet = ARENA_NEW(arena, struct dataset),
                              .could_stall = dataset->kinds.has_io};

    summary.knees = knees_find(summary.results, arena);
    *summary.fleet = totals_make(dataset, arena);
    summary.totals = summary_results(summary.fleet, arena);
    FOR_EACH (figures, summary.results)
        summary.phases_matter |= (figures->notable = notable_phase(figures)) != PHASES;
    add_troubles(&summary, dataset, arena);
    summary.tally[TRIAL_OK] = dataset_trial_ids(dataset, arena).count - summary.tally[TRIAL_FAILED];
    for (enum trial_status status = 0; status < TRIAL_STATUSES; status++)
        summary.trials += summary.tally[status];
    return summary;
}
