#include "agent/worker/load/passes.h"

#include <string.h>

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

static int replay(struct loop *loop, uint64_t writes, struct error *err)
{
    source_replay(&loop->source, writes);
    if (loop_run(loop, err) || loop_drain(loop, err))
        return -1;
    source_replay(&loop->source, 0);
    return 0;
}

static int read_back(struct runner *runner, struct error *err)
{
    struct loop *loop = &runner->loop;

    /* Out of the cache first, or the disk would go unchecked. */
    if (loop_sync_files(loop, runner->layout->file_count, err) || runner_drop_cache(runner, err))
        return -1;
    return replay(loop, loop->source.unverified_writes, err) ? -1 : loop_let_go(loop, err);
}

/* As in fio, nothing is synced first, so a buffered job checks the cache. */
static int read_backlog(struct runner *runner, struct error *err)
{
    uint64_t waiting = runner->loop.source.unverified_writes,
             batch = runner->job->verify_backlog_batch;

    return replay(&runner->loop, batch ? MIN(batch, waiting) : waiting, err);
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

/* With verify_backlog, it stops to check after every so many writes. */
static int write_pass(struct runner *runner, struct budget *pass, struct error *err)
{
    uint64_t backlog = runner->job->do_verify ? runner->job->verify_backlog : 0;
    struct source *source = &runner->loop.source;
    uint64_t check_at = source->writes + backlog;

    do {
        int64_t ops = backlog ? MIN(pass->ops, (int64_t)(check_at - source->writes)) : pass->ops;

        source->left = (struct budget){pass->bytes, ops, deadline_of(runner, pass)};
        if (loop_run(&runner->loop, err) || loop_drain(&runner->loop, err))
            return -1;
        pass->bytes = source->left.bytes;
        pass->ops -= ops - source->left.ops;
        if (backlog && source->writes >= check_at && may_go_on(runner, pass)) {
            check_at += backlog;
            if (runner_check(runner, read_backlog, err))
                return -1;
        }
    } while (backlog && may_go_on(runner, pass));
    return loop_let_go(&runner->loop, err);
}

/* Writes a pass at a time, and checks each before the next overwrites it. */
static int run_budget_verifying(struct runner *runner, struct budget *left, struct error *err)
{
    while (may_go_on(runner, left)) {
        int64_t bytes = MIN(left->bytes, (int64_t)runner->layout->extent_bytes);
        struct budget pass = {bytes, left->ops, left->deadline};

        runner->verifier.pass_covers_all = pass_covers_all(runner, bytes);
        if (write_pass(runner, &pass, err))
            return -1;
        left->bytes -= bytes - pass.bytes;
        left->ops = pass.ops;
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
    return runner->began &&
                   (loop_drain(loop, err) || end_fsync(runner, err) || loop_let_go(loop, err))
               ? -1
               : 0;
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

    if (job->time_based || job->latency_target) {
        schedule.later_loops = 0;
    } else if (job->read_iolog) {
        schedule.per_loop.ops = (int64_t)job->read_iolog->entries->n_kinds;
        schedule.later_loops = job->loops - 1;
    } else if (job->io_size || job->number_ios) {
        schedule.per_loop.bytes = layout_total_bytes(runner->layout, job);
        if (job->number_ios && job->number_ios <= MAX_SIZE / job->loops)
            schedule.per_loop.ops = (int64_t)(job->number_ios * job->loops);
    } else {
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

/* As in fio, the ramp counts against the job's size. If it uses it all, the job starts over. */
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

/* Whether a window at this depth meets latency_target. It is not measured. */
static int try_depth(struct runner *runner, unsigned depth, bool *is_met, struct error *err)
{
    struct histogram *latency = runner->unmeasured.latency;
    struct schedule schedule = schedule_of(runner);
    const Iolab__Job *job = runner->job;

    if (loop_drain(&runner->loop, err))
        return -1;
    loop_set_depth(&runner->loop, depth);
    memset(latency, 0, sizeof *latency);
    if (run_schedule(runner, &schedule, job->latency_window, err) || loop_drain(&runner->loop, err))
        return -1;
    *is_met = histogram_percentile(latency, (double)job->latency_percentile / 1000) <=
              job->latency_target;
    return 0;
}

/* It doubles the depth until one misses the target, and then halves the gap. */
static int find_depth(struct runner *runner, struct error *err)
{
    unsigned most = job_depth(runner->job), missed = most + 1, *met = &runner->depth_found;
    uint64_t began = monotonic_ns();

    while (missed - *met > 1) {
        unsigned depth = missed > most ? MIN(MAX(2 * *met, 1), most) : (*met + missed) / 2;
        bool is_met;

        if (try_depth(runner, depth, &is_met, err))
            return -1;
        *(is_met ? met : &missed) = depth;
    }
    loop_set_depth(&runner->loop, MAX(*met, 1));
    runner_end_phase(runner, PHASE_RAMP, began);
    return 0;
}

int passes_run(struct runner *runner, struct error *err)
{
    const Iolab__Job *job = runner->job;
    struct schedule schedule;

    if (job->read_iolog && !job->read_iolog->entries)
        return refuse(err, "its log has no entries");
    schedule = schedule_of(runner);
    if ((job->ramp_time && ramp(runner, &schedule, err)) ||
        (job->latency_target && find_depth(runner, err)))
        return -1;
    runner_begin(runner);
    if (run_schedule(runner, &schedule,
                     job->runtime || !job->latency_target ? job->runtime : job->latency_window,
                     err))
        return -1;
    if (job->time_based) /* the loop's clock may have run a few parts in a million fast */
        loop_sleep_until(&runner->loop, runner->began + job->runtime + runner->checking_time);
    return 0;
}
