/* Stores what happens in a run: its planned trials, facts, warnings and results. */
#include "controller/store/internal.h"

#include <string.h>

#include "proto/capture.h"
#include "proto/operation.h"

struct writer {
    struct store *store;
    int64_t run_id;

    struct histogram latency, service;
    struct bucket buckets[HISTOGRAM_BUCKETS];

    /* What is being stored. */
    int64_t trial_id;
    size_t job;
    struct datum captures;
};

#define TRIAL_AND_JOB(writer) INTEGER((writer)->trial_id), INTEGER((writer)->job)

static int insert_buckets(struct writer *writer, const char *direction, bool is_service,
                          struct error *err)
{
    const struct histogram *histogram = is_service ? &writer->service : &writer->latency;
    size_t count = 0;

    for (unsigned i = 0; i <= histogram_bucket(histogram->max); i++)
        if (histogram->counts[i])
            writer->buckets[count++] = (struct bucket){
                (int64_t)histogram_low(i), (int64_t)MIN(histogram_high(i), histogram->max),
                (int64_t)histogram->counts[i]};
    return store_insert_buckets(
        writer->store,
        (struct histogram_owner){writer->trial_id, writer->job, direction, is_service},
        writer->buckets, count, err);
}

static struct datum percentile(const struct histogram *histogram, double percent)
{
    return histogram_count(histogram) ? INTEGER(histogram_percentile(histogram, percent))
                                      : NO_DATUM;
}

static struct datum per(uint64_t total, uint64_t count)
{
    return count ? REAL((double)total / (double)count) : NO_DATUM;
}

/* A program has no latencies. Its CPU time is that of one copy's run. */
static int insert_program(const struct writer *writer, const Iolab__JobResult *job,
                          const Iolab__Measurement *measured, struct error *err)
{
    return store_execute(writer->store, "insert_program_result",
                         ARGS(TRIAL_AND_JOB(writer), TEXT(job->target), TEXT(job->filesystem),
                              INTEGER(measured->ops), INTEGER(job->duration),
                              per(job->cpu, MAX(measured->ops, 1)), writer->captures),
                         err);
}

static int insert_measurement(struct writer *writer, const Iolab__JobResult *job,
                              const Iolab__Measurement *measured, struct error *err)
{
    const char *direction = operations[measured->direction].name;
    const struct histogram *latency = &writer->latency, *service = latency;
    uint64_t data_ops = 0;

    for (size_t i = 0; i < job->n_measurements; i++)
        if (operations[job->measurements[i]->direction].is_main)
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
        ARGS(TRIAL_AND_JOB(writer), TEXT(direction), TEXT(job->target), TEXT(job->filesystem),
             INTEGER(measured->ops), INTEGER(measured->bytes), INTEGER(job->duration),
             per(latency->sum, measured->ops), percentile(latency, 50), percentile(latency, 99),
             percentile(latency, 99.9), percentile(latency, 100), percentile(service, 50),
             percentile(service, 99), per(job->cpu, data_ops), INTEGER(job->stall_count),
             INTEGER(job->stall_time), writer->captures),
        err);
}

static int insert_samples(const struct writer *writer, const Iolab__Samples *samples,
                          struct error *err)
{
    const char *direction = operations[samples->direction].name;
    uint64_t start = samples->start;

    for (size_t i = 0; i < samples->n_durations; start += samples->durations[i++])
        if (store_execute(writer->store, "insert_sample",
                          ARGS(TRIAL_AND_JOB(writer), TEXT(direction), INTEGER(start),
                               INTEGER(samples->durations[i]), INTEGER(samples->ops[i]),
                               INTEGER(samples->bytes[i])),
                          err))
            return -1;
    return 0;
}

/* A trial that failed keeps its samples and stalls, and has no results. */
static int insert_job(struct writer *writer, const Iolab__JobResult *job, bool ok,
                      struct error *err)
{
    int status = store_insert_time(writer->store, writer->trial_id, writer->job, job, err);
    struct captures captures = {0};
    struct arena arena = {0};

    for (size_t i = 0; i < job->n_captures; i++)
        *ARENA_PUSH(&arena, captures.list, captures.count) = (struct capture_value){
            job->captures[i]->name + strlen(CAPTURE_PREFIX), job->captures[i]->value};
    writer->captures = encode_captures(captures, &arena);
    for (size_t i = 0; ok && i < job->n_measurements && !status; i++)
        status = job->measurements[i]->direction == IOLAB__DIRECTION__DIRECTION_EXEC
                     ? insert_program(writer, job, job->measurements[i], err)
                     : insert_measurement(writer, job, job->measurements[i], err);
    for (size_t i = 0; i < job->n_phases && !status; i++)
        status = store_execute(writer->store, "insert_phase",
                               ARGS(TRIAL_AND_JOB(writer), INTEGER(i), TEXT(job->phases[i]->name),
                                    INTEGER(job->phases[i]->duration)),
                               err);
    for (size_t i = 0; i < job->n_samples && !status; i++)
        status = insert_samples(writer, job->samples[i], err);
    for (size_t i = 0; i < job->n_stalls && !status; i++)
        status = store_execute(writer->store, "insert_stall",
                               ARGS(TRIAL_AND_JOB(writer), INTEGER(job->stalls[i]->start),
                                    INTEGER(job->stalls[i]->duration), TEXT(job->stalls[i]->cause)),
                               err);
    arena_free(&arena);
    return status;
}

static int insert_facts(const struct writer *writer, int64_t boot, Iolab__Fact *const *facts,
                        size_t count, struct error *err)
{
    for (size_t i = 0; i < count; i++) {
        struct arguments fact = ARGS(INTEGER(boot), TEXT(facts[i]->target), TEXT(facts[i]->name),
                                     TEXT(facts[i]->value));

        if (facts[i]->name &&
            store_execute(writer->store, facts[i]->value ? "insert_fact" : "delete_fact", fact,
                          err))
            return -1;
    }
    return store_execute(writer->store, "summarise_boot", ARGS(INTEGER(boot)), err);
}

/* Those with one boot and one digest are stored once. Returns 0 if they were there, or -1. */
static int64_t insert_boot(const struct writer *writer, const struct event *event,
                           struct error *err)
{
    struct arguments boot = ARGS(INTEGER(writer->run_id), TEXT(event->machine),
                                 TEXT(event->boot_id), TEXT(event->facts_digest));
    int64_t id = store_integer(writer->store, "find_boot", boot, err);

    return id ? MIN(id, 0) : store_insert(writer->store, "insert_boot", boot, err);
}

static int insert_opened(struct writer *writer, const struct event *event, struct error *err)
{
    int64_t id = insert_boot(writer, event, err);

    if (id <= 0)
        return (int)id;
    return insert_facts(writer, id, event->opened->facts, event->opened->n_facts, err);
}

/* They are the facts that the agent had sent, with the result's changes. */
static int insert_changed_facts(const struct writer *writer, const struct event *event,
                                struct error *err)
{
    const Iolab__Result *result = event->result;
    int64_t id = insert_boot(writer, event, err);

    if (id <= 0)
        return (int)id;
    if (store_execute(writer->store, "copy_facts", ARGS(INTEGER(id), TEXT(result->facts_digest)),
                      err))
        return -1;
    return insert_facts(writer, id, result->changed_facts, result->n_changed_facts, err);
}

static int insert_warning(struct writer *writer, const struct event *event, struct error *err)
{
    return store_execute(writer->store, "insert_warning",
                         ARGS(INTEGER(writer->run_id), TEXT(event->machine), TEXT(event->warning)),
                         err);
}

static int settle_rest(struct writer *writer, const struct event *event, struct error *err)
{
    return store_execute(writer->store, "settle_rest",
                         ARGS(INTEGER(writer->run_id), TEXT(event->machine),
                              TEXT(trial_status_names[event->ending.status]),
                              TEXT(event->ending.error)),
                         err);
}

static int insert_kernel_log(const struct writer *writer, const struct event *event,
                             struct error *err)
{
    const Iolab__Result *result = event->result;
    struct words lines =
        result ? (struct words){(const char **)result->kernel_log, result->n_kernel_log}
               : event->console;
    struct text text = {0};
    int status;

    FOR_EACH (line, lines)
        text_join(&text, "\n", *line);
    status = text.length && store_execute(writer->store, "insert_kernel_log",
                                          ARGS(INTEGER(writer->trial_id), TEXT(text.data)), err);
    text_free(&text);
    return status ? -1 : 0;
}

static int insert_trial(struct writer *writer, const struct event *event, struct error *err)
{
    const Iolab__Result *result = event->result;

    writer->trial_id = store_integer(writer->store, "find_open_trial",
                                     ARGS(INTEGER(writer->run_id), INTEGER(event->slot.case_index),
                                          TEXT(event->machine), INTEGER(event->slot.round)),
                                     err);
    if (writer->trial_id <= 0)
        return writer->trial_id < 0 ? -1 : 0;
    if (result && result->n_changed_facts && insert_changed_facts(writer, event, err))
        return -1;
    if (store_execute(
            writer->store, "settle_trial",
            ARGS(INTEGER(writer->trial_id), TEXT(trial_status_names[event->ending.status]),
                 TEXT(event->ending.error), INTEGER(writer->run_id), TEXT(event->boot_id),
                 result && result->has_wall_time ? INTEGER(result->wall_time) : NO_DATUM,
                 result && result->has_start_error ? INTEGER(result->start_error) : NO_DATUM,
                 TEXT(event->facts_digest), result ? INTEGER(result->id->attempt) : NO_DATUM),
            err))
        return -1;
    if (trial_status_is_final(event->ending.status) && insert_kernel_log(writer, event, err))
        return -1;
    /* A cancelled trial may be run again, and must then find its place empty. */
    if (!result || event->ending.status == TRIAL_CANCELLED)
        return 0;
    for (writer->job = 0; writer->job < result->n_jobs; writer->job++)
        if (insert_job(writer, result->jobs[writer->job], event->ending.status == TRIAL_OK, err))
            return -1;
    return store_insert_counters(writer->store, writer->trial_id, result, err);
}

/* In the order in which they will run. */
static int insert_planned(struct writer *writer, const struct event *event, struct error *err)
{
    struct arena arena = {0};
    int status =
        event->run && store_execute(writer->store, "lengthen_run",
                                    ARGS(INTEGER(writer->run_id), INTEGER(event->run->rounds),
                                         encode_inquiry(event->run->inquiry, &arena)),
                                    err);

    arena_free(&arena);
    if (status)
        return -1;
    for (const struct slot *slot = event->slots; slot < event->slots + event->slot_count; slot++)
        FOR_EACH (machine, event->machines)
            if (store_execute(writer->store, "insert_trial",
                              ARGS(INTEGER(writer->run_id), INTEGER(slot->case_index),
                                   TEXT(*machine), INTEGER(slot->round)),
                              err))
                return -1;
    return 0;
}

int store_insert_events(struct store *store, int64_t run_id, struct events events,
                        struct error *err)
{
    static int (*const inserters[])(struct writer *, const struct event *, struct error *) = {
        [EVENT_PLANNED] = insert_planned, [EVENT_FACTS] = insert_opened,
        [EVENT_WARNING] = insert_warning, [EVENT_TRIAL] = insert_trial,
        [EVENT_REST] = settle_rest,
    };
    struct writer *writer = xcalloc(1, sizeof *writer);
    int status = 0;

    writer->store = store;
    writer->run_id = run_id;
    for (size_t i = 0; i < events.count && !status; i++)
        status = inserters[events.list[i].kind](writer, &events.list[i], err);
    free(writer);
    return status;
}
