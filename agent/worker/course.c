#include "agent/worker/course.h"

#include "proto/bounds.h"

static int end_fsync(struct runner *runner, struct error *err)
{
    uint64_t began = monotonic_ns();

    if (!runner->job->end_fsync || !job_does(runner->job, DIR_WRITE) || !runner->began)
        return 0;
    runner_step_aside(runner, true);
    if (loop_sync_files(&runner->loop, runner->layout->file_count, err))
        return -1;
    runner_step_aside(runner, false);
    runner_end_phase(runner, PHASE_SYNC, began);
    return 0;
}

static int read_back(struct runner *runner, struct error *err)
{
    struct loop *loop = &runner->loop;

    /* Out of the cache first, or the disk would go unchecked. */
    if (loop_sync_files(loop, runner->layout->file_count, err) || runner_drop_cache(runner, err))
        return -1;
    source_replay(&loop->source, true);
    if (loop_run(loop, err) || loop_drain(loop, err))
        return -1;
    source_replay(&loop->source, false);
    return 0;
}

/* Time that went on verifying is not taken out of runtime. */
static uint64_t deadline_of(const struct runner *runner, const struct allowance *left)
{
    return left->deadline + MIN(runner->checking_time, UINT64_MAX - left->deadline);
}

static bool is_spent(const struct allowance *left)
{
    return left->bytes <= 0 || left->ops <= 0;
}

static bool may_go_on(const struct runner *runner, const struct allowance *left)
{
    return !is_spent(left) && stopwatch_now(&runner->loop.watch) < deadline_of(runner, left) &&
           !atomic_load(runner->loop.stop);
}

/* Whether it is certain beforehand that a pass of this many bytes writes every block. */
static bool pass_covers_all(const struct runner *runner, int64_t bytes)
{
    const Iolab__Job *job = runner->job;

    return (uint64_t)bytes == runner->layout->extent_bytes && !job_does(job, DIR_READ) &&
           !job->runtime && !job->ramp_time && !job->number_ios && !runner->may_be_cut_short &&
           stream_covers_all(runner->loop.source.streams[DIR_WRITE]);
}

/* Writes a pass at a time, and checks each before the next overwrites it. */
static int spend_verifying(struct runner *runner, struct allowance *left, struct error *err)
{
    struct loop *loop = &runner->loop;

    while (may_go_on(runner, left)) {
        int64_t pass = MIN(left->bytes, (int64_t)runner->layout->extent_bytes);

        runner->verifier.pass_covers_all = pass_covers_all(runner, pass);
        loop->source.left = (struct allowance){pass, left->ops, deadline_of(runner, left)};
        if (loop_run(loop, err) || loop_drain(loop, err))
            return -1;
        left->bytes -= pass - loop->source.left.bytes;
        left->ops = loop->source.left.ops;
        if ((!may_go_on(runner, left) && end_fsync(runner, err)) ||
            (runner->job->do_verify && runner_check(runner, read_back, err)))
            return -1;
        runner->verifier.pass++;
    }
    return 0;
}

static int spend(struct runner *runner, struct allowance *left, struct error *err)
{
    struct loop *loop = &runner->loop;

    if (job_verifies(runner->job) && job_does(runner->job, DIR_WRITE))
        return spend_verifying(runner, left, err);
    loop->source.left = *left;
    if (loop_run(loop, err))
        return -1;
    *left = loop->source.left;
    /* The ramp leaves the queue full, so that measuring starts in the steady state. */
    return runner->began && (loop_drain(loop, err) || end_fsync(runner, err)) ? -1 : 0;
}

/* All that a thread has to do. */
struct course {
    struct allowance lap, left; /* of each lap, and of the one in hand */
    uint64_t later_laps;
};

/* As in fio, `loops` starts over each time, unless it only multiplies io_size or number_ios. */
static struct course course_of(const struct runner *runner)
{
    const Iolab__Job *job = runner->job;
    struct course course = {.lap = {UNLIMITED, UNLIMITED, 0}};

    if (!job->time_based && (job->io_size || job->number_ios)) {
        course.lap.bytes = layout_total_bytes(runner->layout, job);
        if (job->number_ios && job->number_ios <= MAX_SIZE / job->loops)
            course.lap.ops = (int64_t)(job->number_ios * job->loops);
    } else if (!job->time_based) {
        course.lap.bytes = (int64_t)runner->layout->pass_bytes;
        course.later_laps = job->loops - 1;
    }
    course.left = course.lap;
    return course;
}

/* Goes on with it, for `time` unless that is 0. */
static int follow(struct runner *runner, struct course *course, uint64_t time, struct error *err)
{
    uint64_t now = stopwatch_now(&runner->loop.watch);

    pace_restart(&runner->loop.source.pace, now);
    course->lap.deadline = course->left.deadline = time ? now + time : UINT64_MAX;
    do {
        if (is_spent(&course->left)) {
            source_rewind(&runner->loop.source);
            course->left = course->lap;
            course->later_laps--;
        }
        if (spend(runner, &course->left, err))
            return -1;
    } while (course->later_laps && is_spent(&course->left) && may_go_on(runner, &course->lap));
    return 0;
}

/* As in fio, the ramp is part of the job's amount. One that uses it all up is followed by more. */
static int ramp(struct runner *runner, struct course *course, struct error *err)
{
    uint64_t began = monotonic_ns();
    struct loop *loop = &runner->loop;

    if (follow(runner, course, runner->job->ramp_time, err))
        return -1;
    if (!course->later_laps && is_spent(&course->left)) {
        if (loop_drain(loop, err) || (runner->job->invalidate && runner_drop_cache(runner, err)))
            return -1;
        source_rewind(&loop->source);
        *course = course_of(runner);
    }
    runner_end_phase(runner, PHASE_RAMP, began);
    return 0;
}

int course_run(struct runner *runner, struct error *err)
{
    const Iolab__Job *job = runner->job;
    struct course course = course_of(runner);

    if (job->ramp_time && ramp(runner, &course, err))
        return -1;
    runner_begin(runner);
    if (follow(runner, &course, job->runtime, err))
        return -1;
    if (job->time_based) /* the stopwatch may have run a few parts in a million fast */
        loop_rest_until(&runner->loop, runner->began + job->runtime + runner->checking_time);
    return 0;
}
