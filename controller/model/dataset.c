#include "controller/model/dataset.h"

const struct batch blank_batch = {&(struct run){0}, &(struct run_case){0}, &(struct job){0},
                                  .operation = operations};

size_t dataset_column(struct dataset *dataset, struct metric metric)
{
    for (size_t i = 0; i < dataset->metric_count; i++) {
        const struct metric *known = &dataset->metrics[i];

        if (known->source == metric.source && text_equal(known->name, metric.name) &&
            text_equal(known->item, metric.item) && known->needs_no_data == metric.needs_no_data &&
            known->needs_program == metric.needs_program)
            return i;
    }
    *ARENA_PUSH(&dataset->arena, dataset->metrics, dataset->metric_count) = metric;
    return dataset->metric_count - 1;
}

void dataset_request_programs(struct dataset *dataset)
{
    if (dataset->kinds.has_programs) {
        dataset_column(dataset, metrics[METRIC_DURATION]);
        dataset_column(dataset, metrics[METRIC_CPU_PER_OP]);
    }
    FOR_EACH (capture, dataset->kinds.captures)
        dataset_column(dataset, metric_of_capture(*capture));
}

/* A program's one operation is to run. It has no rate, no latency and no stalls. */
bool batch_has_metric(const struct batch *batch, const struct metric *metric)
{
    static const enum metric_id of_programs[] = {METRIC_DURATION, METRIC_CPU_PER_OP, METRIC_OPS};

    if (metric->needs_no_data && metric->needs_main != batch->operation->is_main)
        return false;
    if (!batch_is_program(batch))
        return !metric->needs_program &&
               !(batch->operation->moves_data ? metric->needs_no_data : metric->needs_data);
    if (metric->needs_program)
        return !properties_get(batch->job->options, "time_based");
    for (size_t i = 0; i < COUNT_OF(of_programs); i++)
        if (text_equal(metric->name, metrics[of_programs[i]].name))
            return true;
    return metric->source != SOURCE_RESULT;
}

struct dataset dataset_next_run(const struct dataset *whole, const struct dataset *before)
{
    struct dataset part = *whole;

    part.arena = (struct arena){0};
    part.runs.count = 1;
    part.count = part.gaps.count = 0;
    if (before) {
        part.runs.list = before->runs.list + 1;
        part.list = before->count ? before->list + before->count : before->list;
        part.gaps.list =
            before->gaps.count ? before->gaps.list + before->gaps.count : before->gaps.list;
    }
    while ((size_t)(part.list - whole->list) + part.count < whole->count &&
           part.list[part.count].run == part.runs.list)
        part.count++;
    while ((size_t)(part.gaps.list - whole->gaps.list) + part.gaps.count < whole->gaps.count &&
           part.gaps.list[part.gaps.count].batch.run == part.runs.list)
        part.gaps.count++;
    return part;
}

bool batches_share_trials(const struct batch *a, const struct batch *b)
{
    return a->case_id == b->case_id && a->job_position == b->job_position &&
           a->period.id == b->period.id;
}

const char *facts_get(const struct facts *facts, const char *name)
{
    const char *value = properties_get(facts->of_target, name);

    return value ? value : properties_get(facts->of_machine, name);
}

struct ids dataset_trial_ids(const struct dataset *dataset, struct arena *arena)
{
    struct ids ids = {0};

    dataset = dataset->parts ? dataset->parts : dataset;
    FOR_EACH (batch, *dataset)
        for (size_t t = 0; t < batch->count; t++)
            *ARENA_PUSH(arena, ids.list, ids.count) = batch->trials[t].id;
    FOR_EACH (gap, dataset->gaps)
        if (gap->ending.status == TRIAL_FAILED)
            *ARENA_PUSH(arena, ids.list, ids.count) = gap->first_trial;
    return ids_sort(ids);
}
