#include "controller/analysis/reasons.h"

#include <math.h>

#include "proto/engine.h"

#define AGREEMENT 2.5 /* a latency and the time that would explain it are within this factor */
#define MUCH 0.4      /* of an effect, for one thing to be its reason */

static double option_of(const struct side *side, const char *name)
{
    const char *given = properties_get(side->batches.list[0]->job->options, name);

    return given ? strtod(given, NULL) : 1;
}

static double depth_of(const struct side *side)
{
    const char *name = properties_get(side->batches.list[0]->job->options, "ioengine");

    for (unsigned i = 0; i < iolab__engine__descriptor.n_values; i++) {
        Iolab__Engine engine = (Iolab__Engine)iolab__engine__descriptor.values[i].value;

        if (text_equal(name, engine_name(engine).text) && engine_traits_of(engine)->queues)
            return option_of(side, "iodepth");
    }
    return 1;
}

static bool is_latency(const struct metric *metric)
{
    return metric->source == SOURCE_RESULT && metric->quantity == QUANTITY_TIME && !metric->of_job;
}

static bool is_tail(const struct metric *metric)
{
    return metric_is(metric, METRIC_LAT_P99) || metric_is(metric, METRIC_LAT_P999) ||
           metric_is(metric, METRIC_LAT_MAX) || metric_is(metric, METRIC_SERVICE_P99);
}

/* Keeps the amounts. Returns whether they differ as the effect does, and by much of it. */
static bool follows(struct cause *cause, double before, double after)
{
    cause->amounts[0] = before;
    cause->amounts[1] = after;
    return fabs(log(after / before)) > SIZES_ALIKE &&
           log(after / before) / log(cause->effect->answer.ratio) > MUCH;
}

static enum reason find_reason(struct cause *cause, const struct work *work)
{
    const struct metric *metric = cause->effect->metric;
    const struct pair *pair = cause->effect->pair;
    double blocked = change_size(cause->parts[PART_BLOCKED]);

    if (is_latency(metric) && pair->other.batches.list[0]->operation == &operations[DIR_SYNC])
        return follows(cause, work->op_bytes[0], work->op_bytes[1]) ? REASON_SYNC_SIZE
                                                                    : REASON_NONE;
    if (metric_is(metric, METRIC_DURATION) && follows(cause, work->ops[0], work->ops[1]) &&
        fabs(log(work->op_bytes[1] / work->op_bytes[0])) < SIZES_ALIKE)
        return REASON_AMOUNT;
    if (follows(cause, depth_of(&pair->baseline), depth_of(&pair->other))) {
        if (is_latency(metric))
            return REASON_QUEUEING;
        if (metric->more_is_better && blocked / change_size(cause->total) > MUCH)
            return REASON_OVERLAP;
    }
    return metric->more_is_better && !change_is_real(cause->total) &&
                   follows(cause, cause->threads[0], cause->threads[1])
               ? REASON_THREADS
               : REASON_NONE;
}

/* What is worse takes longer; though more threads can do more while each does. */
static bool accounts_for_effect(const struct cause *cause)
{
    const struct effect *effect = cause->effect;
    const struct metric *metric = effect->metric;
    double change = change_size(cause->total), own = effect->value - effect->baseline_value;

    /* A budget is of the measured time alone. */
    if (metric->source == SOURCE_PHASE && !metric_is(metric, METRIC_PHASE + PHASE_RUN) &&
        !metric_is(metric, METRIC_PHASE + PHASE_SYNC))
        return false;
    /* A few slow operations make a tail, and add little to the mean. */
    if (is_latency(metric) || cause->is_of_cpu)
        return change / own < AGREEMENT && change / own > (is_tail(metric) ? 0 : 1 / AGREEMENT);
    return cause->threads[0] != cause->threads[1] ||
           ((effect->answer.ratio > 1) != metric->more_is_better) == (change > 0);
}

void reasons_judge(struct cause *cause, const struct work *work)
{
    cause->threads[0] = (unsigned)option_of(&cause->effect->pair->baseline, "numjobs");
    cause->threads[1] = (unsigned)option_of(&cause->effect->pair->other, "numjobs");
    cause->reason = find_reason(cause, work);
    cause->time_differs =
        !cause->reason && accounts_for_effect(cause) &&
        (change_is_real(cause->total) || change_is_real(cause->parts[cause->lead]));
}
