#include "controller/analysis/samples.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool samples_are_positive(const struct dataset *dataset, struct batches batches, size_t column)
{
    FOR_EACH (batch, batches)
        for (size_t t = 0; t < (*batch)->count; t++)
            if (batch_value(dataset, *batch, t, column) <= 0)
                return false;
    return true;
}

static int by_machine_and_period(const void *a, const void *b)
{
    const struct batch *first = *(const struct batch *const *)a;
    const struct batch *second = *(const struct batch *const *)b;
    int order = strcmp(first->machine, second->machine);

    order = order ? order : COMPARE(first->run->id, second->run->id);
    return order ? order : COMPARE(first->period.id, second->period.id);
}

static struct estimate sum_up(const struct samples *samples, enum sample_kind kind, size_t first)
{
    double *values = samples->values[kind] + first;
    size_t count = samples->counts[kind] - first;

    return samples->logs ? stats_trimmed_mean(values, count)
                         : (struct estimate){stats_mean(values, count), NAN, 0};
}

static void add(struct samples *samples, enum sample_kind kind, double value)
{
    samples->values[kind][samples->counts[kind]++] = value;
}

/* The trials of one block share its boot or its filesystem, so together they are one sample. */
static void add_trials(struct samples *samples, const struct dataset *dataset,
                       const struct batch *batch, size_t column)
{
    const struct blocking *blocking = &batch->run->inquiry.blocking;
    double sum = 0, count = 0;

    for (size_t t = 0; t < batch->count; t++) {
        double value = batch_value(dataset, batch, t, column);

        sum += isnan(value) ? 0 : samples->logs ? log(value) : value;
        count += !isnan(value);
        if (blocking->count && t + 1 < batch->count &&
            blocking_cycle(blocking, batch->trials[t].round) ==
                blocking_cycle(blocking, batch->trials[t + 1].round))
            continue;
        if (count > 0)
            add(samples, SAMPLE_TRIAL, sum / count);
        sum = count = 0;
    }
}

struct samples samples_take(const struct dataset *dataset, struct batches side, size_t column,
                            bool logs, struct arena *arena)
{
    const struct batch **batches = arena_copy(arena, side.list, side.count * sizeof *batches);
    struct samples samples = {logs, .runs = arena_calloc(arena, side.count, sizeof *samples.runs)};
    size_t trials = 0, first_trial = 0, first_run = 0;

    for (size_t b = 0; b < side.count; b++)
        trials += batches[b]->count;
    for (enum sample_kind kind = 0; kind < SAMPLE_KINDS; kind++)
        samples.values[kind] = arena_calloc(arena, kind ? side.count : trials, sizeof(double));
    qsort(batches, side.count, sizeof *batches, by_machine_and_period);
    for (size_t b = 0; b < side.count; b++) {
        bool ends_machine =
            b + 1 == side.count || strcmp(batches[b]->machine, batches[b + 1]->machine) != 0;

        add_trials(&samples, dataset, batches[b], column);
        if ((ends_machine || by_machine_and_period(&batches[b], &batches[b + 1])) &&
            samples.counts[SAMPLE_TRIAL] > first_trial) {
            struct run_sample *run = &samples.runs[samples.counts[SAMPLE_RUN]];

            *run = (struct run_sample){batches[b]->run, batches[b]->period.id,
                                       samples.counts[SAMPLE_TRIAL] - first_trial,
                                       sum_up(&samples, SAMPLE_TRIAL, first_trial)};
            add(&samples, SAMPLE_RUN, run->estimate.mean);
            first_trial = samples.counts[SAMPLE_TRIAL];
        }
        if (ends_machine && samples.counts[SAMPLE_RUN] > first_run) {
            add(&samples, SAMPLE_MACHINE, sum_up(&samples, SAMPLE_RUN, first_run).mean);
            first_run = samples.counts[SAMPLE_RUN];
        }
    }
    return samples;
}

struct estimate samples_estimate(const struct samples *samples, enum sample_kind kind)
{
    return sum_up(samples, kind, 0);
}

double samples_typical(const struct dataset *dataset, struct batches side, size_t column)
{
    struct arena arena = {0};
    struct samples samples =
        samples_take(dataset, side, column, samples_are_positive(dataset, side, column), &arena);
    double mean = samples_estimate(&samples, SAMPLE_MACHINE).mean;

    arena_free(&arena);
    return samples.logs ? exp(mean) : mean;
}
