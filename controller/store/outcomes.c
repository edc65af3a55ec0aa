/* The half of record.h that stores what trials came to. */
#include "controller/store/record.h"

#include <stdlib.h>

#include "proto/histogram.h"
#include "proto/job.h"

struct writer {
    struct store *store;
    int64_t run_id;
    const struct outcome *outcomes;
    size_t count;
    struct histogram latency, service;

    /* What is being stored. */
    int64_t trial_id;
    size_t job;
};

#define TRIAL_AND_JOB(writer) SQL_INT((writer)->trial_id), SQL_INT((writer)->job)

static int insert_buckets(const struct writer *writer, const char *direction, bool is_service,
                          struct error *err)
{
    const struct histogram *histogram = is_service ? &writer->service : &writer->latency;

    for (unsigned i = 0; i <= histogram_bucket(histogram->max); i++)
        if (histogram->counts[i] &&
            store_execute(writer->store, "insert_bucket",
                          ARGS(TRIAL_AND_JOB(writer), SQL_TEXT(direction), SQL_INT(is_service),
                               SQL_INT(histogram_low(i)),
                               SQL_INT(MIN(histogram_high(i), histogram->max)),
                               SQL_INT(histogram->counts[i])),
                          err))
            return -1;
    return 0;
}

static struct argument percentile(const struct histogram *histogram, double percent)
{
    return histogram_count(histogram) ? SQL_INT(histogram_percentile(histogram, percent))
                                      : SQL_NULL;
}

static struct argument per(uint64_t total, uint64_t count)
{
    return count ? SQL_REAL((double)total / (double)count) : SQL_NULL;
}

static int insert_measurement(struct writer *writer, const Iolab__JobResult *job,
                              const Iolab__Measurement *measured, struct error *err)
{
    const char *direction = direction_name((enum direction)measured->direction);
    const struct histogram *latency = &writer->latency, *service = latency;
    uint64_t data_ops = 0;

    for (size_t i = 0; i < job->n_measurements; i++)
        if (job->measurements[i]->direction != IOLAB__DIRECTION__DIRECTION_SYNC)
            data_ops += job->measurements[i]->ops;
    if (histogram_decode(&writer->latency, measured->latency, err) ||
        insert_buckets(writer, direction, false, err))
        return -1;
    if (measured->service) {
        service = &writer->service;
        if (histogram_decode(&writer->service, measured->service, err) ||
            insert_buckets(writer, direction, true, err))
            return -1;
    }
    return store_execute(
        writer->store, "insert_result",
        ARGS(TRIAL_AND_JOB(writer), SQL_TEXT(direction), SQL_TEXT(job->target),
             SQL_TEXT(job->filesystem), SQL_INT(measured->ops), SQL_INT(measured->bytes),
             SQL_INT(job->duration), per(latency->sum, measured->ops), percentile(latency, 50),
             percentile(latency, 99), percentile(latency, 99.9), percentile(latency, 100),
             percentile(service, 50), percentile(service, 99), per(job->cpu, data_ops),
             SQL_INT(job->stall_count), SQL_INT(job->stall_time)),
        err);
}

static int insert_samples(const struct writer *writer, const Iolab__Samples *samples,
                          struct error *err)
{
    const char *direction = direction_name((enum direction)samples->direction);
    uint64_t start = samples->start;

    for (size_t i = 0; i < samples->n_durations; start += samples->durations[i++])
        if (store_execute(writer->store, "insert_sample",
                          ARGS(TRIAL_AND_JOB(writer), SQL_TEXT(direction), SQL_INT(start),
                               SQL_INT(samples->durations[i]), SQL_INT(samples->ops[i]),
                               SQL_INT(samples->bytes[i])),
                          err))
            return -1;
    return 0;
}

/* A trial that failed keeps its samples and stalls, and has no results. */
static int insert_job(struct writer *writer, const Iolab__JobResult *job, bool ok,
                      struct error *err)
{
    int status = 0;

    for (size_t i = 0; ok && i < job->n_measurements && !status; i++)
        status = insert_measurement(writer, job, job->measurements[i], err);
    for (size_t i = 0; i < job->n_phases && !status; i++)
        status =
            store_execute(writer->store, "insert_phase",
                          ARGS(TRIAL_AND_JOB(writer), SQL_INT(i), SQL_TEXT(job->phases[i]->name),
                               SQL_INT(job->phases[i]->duration)),
                          err);
    for (size_t i = 0; i < job->n_samples && !status; i++)
        status = insert_samples(writer, job->samples[i], err);
    for (size_t i = 0; i < job->n_stalls && !status; i++)
        status =
            store_execute(writer->store, "insert_stall",
                          ARGS(TRIAL_AND_JOB(writer), SQL_INT(job->stalls[i]->start),
                               SQL_INT(job->stalls[i]->duration), SQL_TEXT(job->stalls[i]->cause)),
                          err);
    return status;
}

static int insert_counter(const struct writer *writer, const Iolab__Result *result,
                          const Iolab__Counter *counter, struct error *err)
{
    struct argument trial = SQL_INT(writer->trial_id), name = SQL_TEXT(counter->name);

    if (store_execute(writer->store, "insert_counter_name", ARGS(name), err) ||
        store_execute(writer->store, "insert_counter", ARGS(trial, name, SQL_INT(counter->value)),
                      err))
        return -1;
    for (size_t i = 0; i < counter->n_samples; i++) {
        uint64_t start = result->counter_starts[i];
        uint64_t end =
            i + 1 < result->n_counter_starts ? result->counter_starts[i + 1] : result->counter_end;

        if (store_execute(writer->store, "insert_counter_sample",
                          ARGS(trial, name, SQL_INT(start), SQL_INT(counter->samples[i]),
                               SQL_INT(MAX(end, start) - start)),
                          err))
            return -1;
    }
    return 0;
}

static int insert_facts(const struct writer *writer, int64_t boot, Iolab__Fact *const *facts,
                        size_t count, struct error *err)
{
    for (size_t i = 0; i < count; i++) {
        struct arguments fact = ARGS(SQL_INT(boot), SQL_TEXT(facts[i]->target),
                                     SQL_TEXT(facts[i]->name), SQL_TEXT(facts[i]->value));

        fact.count -= !facts[i]->value;
        if (facts[i]->name &&
            store_execute(writer->store, facts[i]->value ? "insert_fact" : "delete_fact", fact,
                          err))
            return -1;
    }
    return store_execute(writer->store, "summarise_boot", ARGS(SQL_INT(boot)), err);
}

/* Those with one boot and one digest are stored once. Returns 0 if they were there, or -1. */
static int64_t insert_boot(const struct writer *writer, const struct outcome *outcome,
                           struct error *err)
{
    struct arguments boot = ARGS(SQL_INT(writer->run_id), SQL_TEXT(outcome->machine),
                                 SQL_TEXT(outcome->boot_id), SQL_TEXT(outcome->facts_digest));
    int64_t id = store_integer(writer->store, "find_boot", boot, err);

    return id ? MIN(id, 0) : store_insert(writer->store, "insert_boot", boot, err);
}

static int insert_opened(struct writer *writer, const struct outcome *outcome, struct error *err)
{
    int64_t id = insert_boot(writer, outcome, err);

    if (id <= 0)
        return (int)id;
    return insert_facts(writer, id, outcome->opened->facts, outcome->opened->n_facts, err);
}

/* They are the facts that the agent had sent, with the result's changes. */
static int insert_changed_facts(const struct writer *writer, const struct outcome *outcome,
                                struct error *err)
{
    const Iolab__Result *result = outcome->result;
    int64_t id = insert_boot(writer, outcome, err);

    if (id <= 0)
        return (int)id;
    if (store_execute(writer->store, "copy_facts",
                      ARGS(SQL_INT(id), SQL_TEXT(result->facts_digest)), err))
        return -1;
    return insert_facts(writer, id, result->changed_facts, result->n_changed_facts, err);
}

static int insert_warning(struct writer *writer, const struct outcome *outcome, struct error *err)
{
    return store_execute(
        writer->store, "insert_warning",
        ARGS(SQL_INT(writer->run_id), SQL_TEXT(outcome->machine), SQL_TEXT(outcome->error)), err);
}

static int settle_rest(struct writer *writer, const struct outcome *outcome, struct error *err)
{
    return store_execute(writer->store, "settle_rest",
                         ARGS(SQL_INT(writer->run_id), SQL_TEXT(outcome->machine),
                              SQL_TEXT(trial_status_name(outcome->status)),
                              SQL_TEXT(outcome->error)),
                         err);
}

static int insert_trial(struct writer *writer, const struct outcome *outcome, struct error *err)
{
    const Iolab__Result *result = outcome->result;

    writer->trial_id =
        store_integer(writer->store, "find_open_trial",
                      ARGS(SQL_INT(writer->run_id), SQL_INT(outcome->turn.case_index),
                           SQL_TEXT(outcome->machine), SQL_INT(outcome->turn.round)),
                      err);
    if (writer->trial_id <= 0)
        return writer->trial_id < 0 ? -1 : 0;
    if (result && result->n_changed_facts && insert_changed_facts(writer, outcome, err))
        return -1;
    if (store_execute(
            writer->store, "settle_trial",
            ARGS(SQL_INT(writer->trial_id), SQL_TEXT(trial_status_name(outcome->status)),
                 SQL_TEXT(outcome->error), SQL_INT(writer->run_id), SQL_TEXT(outcome->boot_id),
                 result && result->has_wall_time ? SQL_INT(result->wall_time) : SQL_NULL,
                 result && result->has_start_error ? SQL_INT(result->start_error) : SQL_NULL,
                 SQL_TEXT(outcome->facts_digest), result ? SQL_INT(result->id->attempt) : SQL_NULL),
            err))
        return -1;
    /* A cancelled trial may be run again, and must then find its place empty. */
    if (!result || outcome->status == TRIAL_CANCELLED)
        return 0;
    for (writer->job = 0; writer->job < result->n_jobs; writer->job++)
        if (insert_job(writer, result->jobs[writer->job], outcome->status == TRIAL_OK, err))
            return -1;
    for (size_t i = 0; i < result->n_counters; i++)
        if (insert_counter(writer, result, result->counters[i], err))
            return -1;
    return 0;
}

static int insert_outcomes(void *context, struct error *err)
{
    static int (*const inserters[])(struct writer *, const struct outcome *, struct error *) = {
        [OUTCOME_TRIAL] = insert_trial,
        [OUTCOME_REST] = settle_rest,
        [OUTCOME_FACTS] = insert_opened,
        [OUTCOME_WARNING] = insert_warning,
    };
    struct writer *writer = context;

    for (size_t i = 0; i < writer->count; i++)
        if (inserters[writer->outcomes[i].kind](writer, &writer->outcomes[i], err))
            return -1;
    return 0;
}

int record_outcomes(struct store *store, int64_t run_id, const struct outcome *outcomes,
                    size_t count, struct error *err)
{
    struct writer *writer = xcalloc(1, sizeof *writer);
    int status;

    writer->store = store;
    writer->run_id = run_id;
    writer->outcomes = outcomes;
    writer->count = count;
    status = store_transaction(store, insert_outcomes, writer, err);
    free(writer);
    return status;
}
