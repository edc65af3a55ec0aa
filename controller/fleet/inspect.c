#include "controller/fleet/inspect.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "common/text.h"
#include "proto/capture.h"
#include "proto/histogram.h"
#include "proto/job.h"
#include "proto/wire.h"

static bool fits_sqlite(uint64_t value)
{
    return value <= INT64_MAX;
}

static bool all_fit(const uint64_t *values, size_t count)
{
    while (count--)
        if (!fits_sqlite(values[count]))
            return false;
    return true;
}

static bool histogram_holds(const Iolab__Histogram *message, uint64_t ops)
{
    struct histogram *histogram = xcalloc(1, sizeof *histogram);
    struct error ignored;
    bool holds = !histogram_decode(histogram, message, &ignored) && fits_sqlite(histogram->max) &&
                 all_fit(histogram->counts, HISTOGRAM_BUCKETS) && histogram_count(histogram) == ops;

    free(histogram);
    return holds;
}

static bool measurements_hold(const Iolab__JobResult *job)
{
    bool seen[DIRECTIONS] = {0};

    for (size_t i = 0; i < job->n_measurements; i++) {
        const Iolab__Measurement *measured = job->measurements[i];

        if ((unsigned)measured->direction >= DIRECTIONS || seen[measured->direction] ||
            !fits_sqlite(measured->ops) || !fits_sqlite(measured->bytes) ||
            !histogram_holds(measured->latency, measured->ops) ||
            (measured->service && !histogram_holds(measured->service, measured->ops)))
            return false;
        seen[measured->direction] = true;
    }
    return true;
}

static bool samples_hold(const Iolab__Samples *samples)
{
    size_t count = samples->n_durations;

    return (unsigned)samples->direction < DIRECTIONS && samples->n_ops == count &&
           samples->n_bytes == count && all_fit(samples->durations, count) &&
           all_fit(samples->ops, count) && all_fit(samples->bytes, count);
}

static bool budget_holds(const Iolab__Budget *budget)
{
    return fits_sqlite(budget->user + budget->kernel) &&
           all_fit((uint64_t[]){budget->user, budget->kernel, budget->runnable, budget->blocked,
                                budget->paused, budget->cpu_samples},
                   6);
}

static bool stacks_hold(const Iolab__JobResult *job)
{
    for (size_t i = 0; i < job->n_stack_times; i++) {
        const Iolab__StackTime *time = job->stack_times[i];

        if (time->stack >= job->n_stacks || !fits_sqlite(time->duration) ||
            time->stalled > time->duration ||
            (unsigned)time->state > IOLAB__THREAD_STATE__THREAD_STATE_BLOCKED)
            return false;
    }
    for (size_t i = 0; i < job->n_stalls; i++)
        if (job->stalls[i]->has_stack && job->stalls[i]->stack >= job->n_stacks)
            return false;
    return fits_sqlite(job->stack_samples) && fits_sqlite(job->lost_samples);
}

/* What is wrong with a job's part, or NULL. */
static const char *flaw_of(const Iolab__JobResult *job, bool ok)
{
    if (ok && !measurements_hold(job))
        return "measurements";
    if (!all_fit((uint64_t[]){job->duration, job->stall_count, job->stall_time}, 3))
        return "times";
    if (job->budget && !budget_holds(job->budget))
        return "times";
    if (!stacks_hold(job))
        return "stacks";
    for (size_t i = 0; i < job->n_samples; i++)
        if (!samples_hold(job->samples[i]))
            return "samples";
    for (size_t i = 0; i < job->n_captures; i++)
        if (!job->captures[i]->name || !text_starts_with(job->captures[i]->name, CAPTURE_PREFIX))
            return "captures";
    for (size_t i = 0; i < job->n_phases; i++)
        if (!job->phases[i]->name || !fits_sqlite(job->phases[i]->duration))
            return "phases";
    return NULL;
}

int inspect_result(const Iolab__Result *result, size_t job_count, bool may_measure_nothing,
                   struct error *err)
{
    bool ok = result->status == IOLAB__STATUS__STATUS_OK;
    const char *flaw = NULL;

    if (ok && !result->boot_id)
        flaw = "origins";
    if (result->n_jobs > job_count || (ok && result->n_jobs != job_count))
        flaw = "jobs";
    for (size_t i = 0; i < result->n_jobs && !flaw; i++)
        flaw = ok && !result->jobs[i]->n_measurements && !may_measure_nothing
                   ? "measurements"
                   : flaw_of(result->jobs[i], ok);
    for (size_t i = 0; i < result->n_counters && !flaw; i++)
        if (!result->counters[i]->name || !fits_sqlite(result->counters[i]->value) ||
            result->counters[i]->n_samples > result->n_counter_starts)
            flaw = "counters";
    if (flaw)
        return fail(err, "the agent sent a result whose %s do not add up; upgrade it", flaw);
    return 0;
}

char *inspect_digest_facts(const char *base, Iolab__Fact *const *facts, size_t count,
                           struct arena *arena)
{
    uint64_t hash = base ? XXH3_64bits(base, strlen(base)) : 0;

    for (size_t i = 0; i < count; i++) {
        struct packed packed = wire_pack(&facts[i]->base);

        hash = XXH3_64bits_withSeed(packed.data, packed.size, hash);
        free(packed.data);
    }
    return arena_printf(arena, "%016" PRIx64, hash);
}

enum trial_status inspect_status(Iolab__Status status)
{
    switch (status) {
    case IOLAB__STATUS__STATUS_OK:
        return TRIAL_OK;
    case IOLAB__STATUS__STATUS_UNSUPPORTED:
        return TRIAL_UNSUPPORTED;
    case IOLAB__STATUS__STATUS_REFUSED:
        return TRIAL_REFUSED;
    case IOLAB__STATUS__STATUS_CANCELLED:
        return TRIAL_CANCELLED;
    default:
        return TRIAL_FAILED;
    }
}
