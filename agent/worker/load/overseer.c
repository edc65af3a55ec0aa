#include "agent/worker/load/overseer.h"

#include "common/clock.h"
#include "common/units.h"
#include "proto/job.h"

#define SETTLING (2 * SECOND) /* as in fio, no least rate holds at first */
#define IDLE_POLL (10 * MILLISECOND)

void overseer_init(struct overseer *overseer, const Iolab__Job *job, const struct gauge *gauges,
                   struct arena *arena)
{
    overseer->job = job;
    overseer->gauges = gauges;
    if (job->steadystate)
        steady_init(&overseer->steady, job, arena);
    if (job->rate_min || job->rate_iops_min)
        overseer->of_threads = arena_calloc(arena, (size_t)job->numjobs, sizeof(struct mark));
}

static struct mark mark_of(const struct gauge *gauges, size_t count, uint64_t now)
{
    struct mark mark = {.time = now};

    for (size_t i = 0; i < count; i++) {
        for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
            struct reading done = cell_read(&gauges[i].measured[direction]);

            mark.done[direction].first += done.first;
            mark.done[direction].second += done.second;
        }
    }
    return mark;
}

static struct rates rates_between(const struct mark *before, const struct mark *after,
                                  enum direction direction)
{
    double seconds = (double)(after->time - before->time) / SECOND;

    return (struct rates){
        (double)(after->done[direction].first - before->done[direction].first) / seconds,
        (double)(after->done[direction].second - before->done[direction].second) / seconds};
}

/* Whether the next mark is due. The first is so long after the thread began to measure. */
static bool is_due(const struct mark *last, const struct gauge *gauge, uint64_t delay,
                   uint64_t interval, uint64_t now, uint64_t *due)
{
    struct reading span = cell_read(&gauge->span);
    uint64_t next = last->time   ? last->time + interval
                    : span.first ? span.first + delay
                                 : now + IDLE_POLL;

    if (span.second)
        return false;
    *due = MIN(*due, now >= next ? now + interval : next);
    return now >= next;
}

static void watch_steadiness(struct overseer *overseer, uint64_t now, uint64_t *due)
{
    const Iolab__Job *job = overseer->job;
    struct mark before = overseer->of_job;
    struct rates all = {0};

    if (!is_due(&before, overseer->gauges, job->steadystate_ramp_time,
                job->steadystate_check_interval, now, due))
        return;
    overseer->of_job = mark_of(overseer->gauges, (size_t)job->numjobs, now);
    for (enum direction direction = 0; before.time && direction < DIRECTIONS; direction++) {
        struct rates own = rates_between(&before, &overseer->of_job, direction);

        all.iops += operations[direction].is_main ? own.iops : 0;
        all.bytes_per_s += operations[direction].moves_data ? own.bytes_per_s : 0;
    }
    if (before.time && steady_add(&overseer->steady, all)) {
        overseer->steady_after = now - cell_read(&overseer->gauges->span).first;
        atomic_store(&overseer->stop, true);
    }
}

static int check_least(const Iolab__Job *job, const struct mark *before, const struct mark *after,
                       struct error *err)
{
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        struct rates own = rates_between(before, after, direction);
        bool is_few = own.iops < (double)pair_value(job->rate_iops_min, direction);

        if (job_transfers(job, direction) &&
            (is_few || own.bytes_per_s < (double)pair_value(job->rate_min, direction)))
            return fail(err, "job %s: a thread %s %s%s a second for %s, which is below %s",
                        job->name, operations[direction].verb,
                        is_few ? format_count(own.iops).text : format_bytes(own.bytes_per_s).text,
                        is_few ? " times" : "",
                        format_duration((double)(after->time - before->time)).text,
                        is_few ? "rate_iops_min" : "rate_min");
    }
    return 0;
}

int overseer_poll(struct overseer *overseer, uint64_t now, uint64_t *due, struct error *err)
{
    const Iolab__Job *job = overseer->job;

    if (atomic_load(&overseer->stop))
        return 0;
    if (job->steadystate)
        watch_steadiness(overseer, now, due);
    for (size_t i = 0; overseer->of_threads && i < job->numjobs; i++) {
        struct mark before = overseer->of_threads[i];

        if (!is_due(&before, &overseer->gauges[i], SETTLING, job->rate_cycle, now, due))
            continue;
        overseer->of_threads[i] = mark_of(&overseer->gauges[i], 1, now);
        if (before.time && check_least(job, &before, &overseer->of_threads[i], err))
            return -1;
    }
    return 0;
}
