#include "agent/worker/load/passes.h"

#include "proto/bounds.h"

static int end_fsync(struct runner *runner, struct error *err)
{
    uint64_t began = monotonic_ns();

    if (!runner->job->end_fsync || !job_modifies(runner->job) || !runner->began)
        return 0;
    runner_set_paused(runner, true);
    if (loop_sync_files(&runner->loop, runner->layout->file_count, err))
        return -1;
    runner_set_paused(runner, false);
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
static uint64_t deadline_of(const struct runner *runner, const struct budget *left)
{
    return left->deadline + MIN(runner->checking_time, UINT64_MAX - left->deadline);
}

static bool is_spent(const struct budget *left)
{
    return left->bytes <= 0 || left->ops <= 0;
}

static bool may_go_on(const struct runner *runner, const struct budget *left)
{
    return !is_spent(left) && loop_clock_now(&runner->loop.clock) < deadline_of(runner, left) &&
           !atomic_load(runner->loop.stop);
}

/* Whether it is certain beforehand that a pass of this many bytes writes every block. */
static bool pass_covers_all(const struct runner *runner, int64_t bytes)
{
    const Iolab__Job *job = runner->job;

    return (uint64_t)bytes == runner->layout->extent_bytes && !job_does(job, DIR_READ) &&
           !job->runtime && !job->ramp_time && !job->number_ios && !runner->may_be_cut_short &&
           offsets_cover_all(runner->loop.source.offsets[DIR_WRITE]);
}

/* Writes a pass at a time, and checks each before the next overwrites it. */
static int run_budget_verifying(struct runner *runner, struct budget *left, struct error *err)
{
    struct loop *loop = &runner->loop;

    while (may_go_on(runner, left)) {
        int64_t pass = MIN(left->bytes, (int64_t)runner->layout->extent_bytes);

        runner->verifier.pass_covers_all = pass_covers_all(runner, pass);
        loop->source.left = (struct budget){pass, left->ops, deadline_of(runner, left)};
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

static int run_budget(struct runner *runner, struct budget *left, struct error *err)
{
    struct loop *loop = &runner->loop;

    if (job_verifies(runner->job) && job_does(runner->job, DIR_WRITE))
        return run_budget_verifying(runner, left, err);
    loop->source.left = *left;
    if (loop_run(loop, err))
        return -1;
    *left = loop->source.left;
    /* The ramp leaves the queue full, so that measuring starts in the steady state. */
    return runner->began && (loop_drain(loop, err) || end_fsync(runner, err)) ? -1 : 0;
}

/* All that a thread has to do. */
struct schedule {
    struct budget per_loop, left; /* for each loop, and what is left of the current one */
    uint64_t later_loops;
};

/* As in fio, `loops` starts over each time, unless it only multiplies io_size or number_ios. */
static struct schedule schedule_of(const struct runner *runner)
{
    const Iolab__Job *job = runner->job;
    struct schedule schedule = {.per_loop = {UNLIMITED, UNLIMITED, 0}};

    if (!job->time_based && (job->io_size || job->number_ios)) {
        schedule.per_loop.bytes = layout_total_bytes(runner->layout, job);
        if (job->number_ios && job->number_ios <= MAX_SIZE / job->loops)
            schedule.per_loop.ops = (int64_t)(job->number_ios * job->loops);
    } else if (!job->time_based) {
        schedule.per_loop.bytes = (int64_t)runner->layout->pass_bytes;
        schedule.later_loops = job->loops - 1;
    }
    schedule.left = schedule.per_loop;
    return schedule;
}

/* Continues the schedule, for at most `time` unless that is 0. */
static int run_schedule(struct runner *runner, struct schedule *schedule, uint64_t time,
                        struct error *err)
{
    uint64_t now = loop_clock_now(&runner->loop.clock);

    rate_restart(&runner->loop.source.rate, now);
    schedule->per_loop.deadline = schedule->left.deadline = time ? now + time : UINT64_MAX;
    do {
        if (is_spent(&schedule->left)) {
            source_rewind(&runner->loop.source);
            schedule->left = schedule->per_loop;
            schedule->later_loops--;
        }
        if (run_budget(runner, &schedule->left, err))
            return -1;
    } while (schedule->later_loops && is_spent(&schedule->left) &&
             may_go_on(runner, &schedule->per_loop));
    return 0;
}

/*
 * As in fio, the ramp counts against the job's size. If it uses all of that, the job starts over.
 */
static int ramp(struct runner *runner, struct schedule *schedule, struct error *err)
{
    uint64_t began = monotonic_ns();
    struct loop *loop = &runner->loop;

    if (run_schedule(runner, schedule, runner->job->ramp_time, err))
        return -1;
    if (!schedule->later_loops && is_spent(&schedule->left)) {
        if (loop_drain(loop, err) || (runner->job->invalidate && runner_drop_cache(runner, err)))
            return -1;
        source_rewind(&loop->source);
        *schedule = schedule_of(runner);
    }
    runner_end_phase(runner, PHASE_RAMP, began);
    return 0;
}

int passes_run(struct runner *runner, struct error *err)
{
    const Iolab__Job *job = runner->job;
    struct schedule schedule = schedule_of(runner);

    if (job->ramp_time && ramp(runner, &schedule, err))
        return -1;
    runner_begin(runner);
    if (run_schedule(runner, &schedule, job->runtime, err))
        return -1;
    if (job->time_based) /* the loop's clock may have run a few parts in a million fast */
        loop_sleep_until(&runner->loop, runner->began + job->runtime + runner->checking_time);
    return 0;
}
