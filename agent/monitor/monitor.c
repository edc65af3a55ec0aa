#include "agent/monitor/monitor.h"

#include <stdlib.h>

#include "agent/monitor/counters.h"
#include "agent/monitor/trace.h"
#include "agent/os/os.h"
#include "common/clock.h"
#include "proto/wire.h"

/* These bound a result: a job has at most the first, and all jobs together the second. */
#define MOST_INTERVALS 4096
#define MOST_INTERVALS_IN_ALL 65536

#define OPS(direction) (2 * (size_t)(direction))
#define BYTES(direction) (2 * (size_t)(direction) + 1)
#define TOTALS OPS(DIRECTIONS)

/* One job's threads, at one instant. Times count from the trial's start. */
struct snapshot {
    bool began, ended;
    uint64_t first_began, last_ended;
    size_t active;
    pid_t at_work; /* the first active thread that has not paused in the open tick, or 0 */
    uint64_t totals[TOTALS];
};

struct watched_job {
    const Iolab__Job *job;
    const struct gauge *gauges;
    struct series samples;
    struct stall_finder *stalls;
    struct trace trace;
    bool ended;
    struct tick tick; /* the one that is open; its `bytes` are the total at its start */
    uint64_t next_tick;
};

struct monitor {
    struct monitor_setup setup;
    struct watched_job *jobs;
    struct series counters;
    uint64_t at_start[COUNTERS];
    bool counting, counted;
};

static uint64_t since_start(const struct monitor *monitor, uint64_t instant)
{
    return instant > monitor->setup.start_at ? instant - monitor->setup.start_at : 0;
}

static struct snapshot snapshot_of(const struct monitor *monitor, const struct watched_job *watched)
{
    struct snapshot snapshot = {.ended = true, .first_began = UINT64_MAX};
    /* A pause that ended in the first tenth of the tick does not explain a slow tick. */
    uint64_t early = watched->tick.start + stalls_tick_length(watched->job) / 10;

    for (size_t i = 0; i < watched->job->numjobs; i++) {
        const struct gauge *gauge = &watched->gauges[i];
        struct reading span = cell_read(&gauge->span); /* first: once ended, the counts are final */

        snapshot.ended &= span.second != 0;
        if (!span.first)
            continue;
        snapshot.began = true;
        snapshot.first_began = MIN(snapshot.first_began, since_start(monitor, span.first));
        snapshot.last_ended = MAX(snapshot.last_ended, since_start(monitor, span.second));
        snapshot.active += !span.second;
        if (!span.second && !snapshot.at_work &&
            since_start(monitor, cell_read(&gauge->pause).first) <= early)
            snapshot.at_work = atomic_load(&gauge->thread);
        for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
            struct reading done = cell_read(&gauge->measured[direction]);

            snapshot.totals[OPS(direction)] += done.first;
            snapshot.totals[BYTES(direction)] += done.second;
        }
    }
    return snapshot;
}

/* An operation on a whole file counts as one byte, so that it can stall too. */
static uint64_t bytes_moved(const struct snapshot *snapshot)
{
    uint64_t bytes = 0;

    for (enum direction direction = 0; direction < DIRECTIONS; direction++)
        bytes += operations[direction].is_main ? snapshot->totals[BYTES(direction)] : 0;
    return bytes;
}

static void end_tick(struct watched_job *watched, const struct snapshot *snapshot, uint64_t now)
{
    uint64_t total = bytes_moved(snapshot);
    uint64_t length = stalls_tick_length(watched->job);
    struct tick tick = {
        .start = watched->tick.start,
        .end = MAX(now, watched->tick.start),
        .bytes = total - watched->tick.bytes,
        .paused = snapshot->active ? !snapshot->at_work : !snapshot->ended || watched->tick.paused,
        .active_part = (double)MAX(snapshot->active, 1) / (double)watched->job->numjobs,
    };

    stalls_add(watched->stalls, tick);
    trace_end_tick(&watched->trace, snapshot->at_work, tick);
    watched->tick = (struct tick){.start = tick.end, .bytes = total, .paused = tick.paused};
    watched->next_tick = ((tick.end + length / 2) / length + 1) * length;
}

static void poll_job(const struct monitor *monitor, struct watched_job *watched, uint64_t now,
                     bool last)
{
    struct snapshot snapshot = snapshot_of(monitor, watched);
    uint64_t length = stalls_tick_length(watched->job);

    if (!snapshot.began || (snapshot.first_began >= now && !last)) {
        watched->next_tick = now + MIN(length, watched->samples.interval);
        return;
    }
    if (!watched->samples.edges) {
        series_add(&watched->samples, snapshot.first_began, (uint64_t[TOTALS]){0});
        watched->tick.start = snapshot.first_began;
        watched->next_tick = snapshot.first_began + length / 2;
        snapshot = snapshot_of(monitor, watched); /* since that goes by the tick's start */
    }
    watched->ended = snapshot.ended || last;
    if (watched->ended) {
        now = snapshot.active ? now : snapshot.last_ended;
        end_tick(watched, &snapshot, now);
        series_end(&watched->samples, now, snapshot.totals);
        return;
    }
    if (now >= watched->next_tick)
        end_tick(watched, &snapshot, now);
    if (now >= series_next(&watched->samples))
        series_add(&watched->samples, now, snapshot.totals);
}

static uint64_t job_due(const struct watched_job *watched)
{
    if (watched->ended)
        return UINT64_MAX;
    return watched->samples.edges ? MIN(watched->next_tick, series_next(&watched->samples))
                                  : watched->next_tick;
}

static bool any_has_begun(const struct monitor *monitor)
{
    for (size_t i = 0; i < monitor->setup.workload->n_jobs; i++)
        if (snapshot_of(monitor, &monitor->jobs[i]).first_began <=
            since_start(monitor, monotonic_ns()))
            return true;
    return false;
}

/*
 * With like_fio, a job that ends during its ramp has the ramp counted as its measurement. That is
 * known only when it ends, so its start can be earlier than the first reading of the counters.
 */
static bool began_long_since(const struct monitor *monitor)
{
    for (size_t i = 0; i < monitor->setup.workload->n_jobs; i++)
        if (monitor->jobs[i].job->like_fio && monitor->jobs[i].job->ramp_time &&
            snapshot_of(monitor, &monitor->jobs[i]).first_began <
                series_time(&monitor->counters, 0))
            return true;
    return false;
}

/* The counters span from just before the first job is measured to just after the last. */
static void poll_counters(struct monitor *monitor, uint64_t now, bool all_ended)
{
    struct series *series = &monitor->counters;
    uint64_t values[COUNTERS];

    /* Until the start, the first reading will do. */
    if (monitor->counted ||
        (!all_ended && (monitor->counting ? now < series_next(series) : !now && series->edges)))
        return;
    os_read_counters(monitor->setup.devices, monitor->setup.device_count, values);
    /* Checked after reading, so that the first reading kept is from before any measured work. */
    if (!monitor->counting && any_has_begun(monitor)) {
        monitor->counting = true;
        if (began_long_since(monitor)) {
            series->edges = 0;
            series_add(series, 0, monitor->at_start);
        }
        if (!all_ended)
            return;
    }
    if (!monitor->counting)
        series->edges = 0;
    monitor->counted = all_ended;
    (all_ended ? series_end : series_add)(series, now, values);
}

static uint64_t poll_all(struct monitor *monitor, bool last)
{
    uint64_t now = since_start(monitor, monotonic_ns()), due = UINT64_MAX;

    for (size_t i = 0; i < monitor->setup.workload->n_jobs; i++) {
        struct watched_job *watched = &monitor->jobs[i];

        if (!watched->ended && (last || now >= job_due(watched)))
            poll_job(monitor, watched, now, last);
        due = MIN(due, job_due(watched));
    }
    poll_counters(monitor, now, last || due == UINT64_MAX);
    if (due == UINT64_MAX)
        return due;
    return monitor->setup.start_at + MIN(due, series_next(&monitor->counters));
}

uint64_t monitor_poll(struct monitor *monitor)
{
    uint64_t due = poll_all(monitor, false);

    for (size_t i = 0; i < monitor->setup.workload->n_jobs; i++)
        if (!monitor->jobs[i].ended)
            due = trace_poll(&monitor->jobs[i].trace, due);
    return due;
}

void monitor_preview(struct monitor *monitor, Iolab__Progress *progress)
{
    for (size_t i = 0; i < monitor->setup.workload->n_jobs; i++) {
        struct stall_preview so_far = stalls_so_far(monitor->jobs[i].stalls);

        WIRE_SET(progress, stall_count, progress->stall_count + so_far.count);
        if (!monitor->jobs[i].ended)
            WIRE_SET(progress, stalled_for, MAX(progress->stalled_for, so_far.ongoing));
    }
}

void monitor_stop(struct monitor *monitor)
{
    poll_all(monitor, true);
}

struct monitor *monitor_new(const struct monitor_setup *setup)
{
    struct monitor *monitor = xcalloc(1, sizeof *monitor);
    const struct gauge *gauges = setup->board->gauges;
    size_t count = setup->workload->n_jobs;
    uint64_t interval = UINT64_MAX;

    monitor->setup = *setup;
    monitor->jobs = xcalloc(count, sizeof *monitor->jobs);
    for (size_t i = 0; i < count; i++) {
        struct watched_job *watched = &monitor->jobs[i];

        watched->job = setup->workload->jobs[i];
        watched->gauges = gauges;
        watched->stalls = stalls_new(watched->job);
        watched->trace =
            (struct trace){watched->job, count, setup->worker, .followers = setup->followers[i]};
        trace_init(&watched->trace);
        watched->next_tick = MIN(stalls_tick_length(watched->job), watched->job->sample_interval);
        series_init(&watched->samples, TOTALS, watched->job->sample_interval,
                    MIN(MOST_INTERVALS, MOST_INTERVALS_IN_ALL / count));
        gauges += watched->job->numjobs;
        interval = MIN(interval, watched->job->sample_interval);
    }
    series_init(&monitor->counters, COUNTERS, interval, MOST_INTERVALS);
    poll_counters(monitor, 0, false);
    for (size_t i = 0; i < COUNTERS; i++)
        monitor->at_start[i] = series_reading(&monitor->counters, 0, i);
    return monitor;
}

static void report_samples(const struct series *series, enum direction direction,
                           Iolab__JobResult *job, struct arena *arena)
{
    Iolab__Samples *samples = WIRE_ADD(arena, job, samples, &iolab__samples__descriptor);

    WIRE_SET(samples, direction, (Iolab__Direction)direction);
    WIRE_SET(samples, start, series_time(series, 0));
    for (size_t edge = 1; edge < series->edges; edge++) {
        *ARENA_PUSH(arena, samples->durations, samples->n_durations) =
            series_time(series, edge) - series_time(series, edge - 1);
        *ARENA_PUSH(arena, samples->ops, samples->n_ops) =
            series_reading(series, edge, OPS(direction)) -
            series_reading(series, edge - 1, OPS(direction));
        *ARENA_PUSH(arena, samples->bytes, samples->n_bytes) =
            !operations[direction].moves_data
                ? 0
                : series_reading(series, edge, BYTES(direction)) -
                      series_reading(series, edge - 1, BYTES(direction));
    }
}

/* ARENA_PUSH can extend only an array that it made, and these came off the wire. */
static void adopt_counters(Iolab__Result *result, struct arena *arena)
{
    Iolab__Counter **received = result->counters;
    size_t count = result->n_counters;

    result->n_counters = 0;
    for (size_t i = 0; i < count; i++)
        *ARENA_PUSH(arena, result->counters, result->n_counters) = received[i];
}

void monitor_finish(struct monitor *monitor, Iolab__Result *result, struct arena *arena)
{
    monitor_stop(monitor);
    for (size_t i = 0; i < monitor->setup.workload->n_jobs; i++) {
        struct watched_job *watched = &monitor->jobs[i];

        if (i == result->n_jobs)
            WIRE_ADD(arena, result, jobs, &iolab__job_result__descriptor);
        for (enum direction direction = 0; direction < DIRECTIONS; direction++)
            if (job_does(watched->job, direction) && direction != DIR_EXEC &&
                watched->samples.edges)
                report_samples(&watched->samples, direction, result->jobs[i], arena);
        trace_finish(&watched->trace, stalls_finish(watched->stalls), &monitor->counters,
                     result->jobs[i], arena);
        series_free(&watched->samples);
        stalls_free(watched->stalls);
    }
    adopt_counters(result, arena);
    counters_report(&monitor->counters, result, arena);
    series_free(&monitor->counters);
    free(monitor->jobs);
    free(monitor);
}

struct activity monitor_activity(const struct board *board, size_t threads)
{
    struct activity activity = {.steps =
                                    atomic_load(&board->steps) + cell_read(&board->created).first};
    uint64_t now = monotonic_ns();

    for (const struct gauge *gauge = board->gauges; gauge < board->gauges + threads; gauge++) {
        struct reading rest = cell_read(&gauge->pause);

        activity.sleeping |= rest.second && rest.first > now;
        activity.steps += cell_read(&gauge->unmeasured).first + cell_read(&gauge->span).second;
        for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
            activity.steps += cell_read(&gauge->measured[direction]).first;
            activity.bytes += operations[direction].moves_data
                                  ? cell_read(&gauge->measured[direction]).second
                                  : 0;
        }
    }
    return activity;
}
