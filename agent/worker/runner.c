#include "agent/worker/runner.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "agent/os/os.h"
#include "proto/bounds.h"

static void end_phase(struct runner *runner, enum phase phase, uint64_t began)
{
    runner->phases[phase] += MAX(monotonic_ns() - began, 1);
}

static bool maps(const struct runner *runner)
{
    return runner->job->ioengine == IOLAB__ENGINE__ENGINE_MMAP;
}

static int bind_to_cpus(const struct runner *runner, struct error *err)
{
    const Iolab__Numbers *cpus = runner->job->cpus_allowed;
    bool split = runner->job->cpus_allowed_policy == IOLAB__CPU_POLICY__CPU_POLICY_SPLIT;

    if (cpus &&
        os_bind_thread(cpus->numbers + (split ? runner->layout->clone % cpus->n_numbers : 0),
                       split ? 1 : cpus->n_numbers))
        return fail_code(err, errno, "cannot obey cpus_allowed");
    return os_sharpen_timers() ? fail_code(err, errno, "cannot set the timer slack") : 0;
}

static int advise(const struct engine_file *file, int advice, struct error *err)
{
    int code = posix_fadvise(file->fd, (off_t)file->offset, (off_t)file->length, advice);

    if (code == ENODEV) /* a FreeBSD disk, which has no cache to advise */
        return 0;
    return code ? fail_code(err, code, "posix_fadvise failed on %s", file->path) : 0;
}

static int open_files(const struct runner *runner, struct error *err)
{
    const Iolab__Job *job = runner->job;
    int flags = (job_does(job, DIR_WRITE) ? O_RDWR : O_RDONLY) | (job->direct ? O_DIRECT : 0);

    if (job->sync != IOLAB__OPEN_SYNC__OPEN_SYNC_NONE)
        flags |= job->sync == IOLAB__OPEN_SYNC__OPEN_SYNC_DATA ? O_DSYNC : O_SYNC;
    for (size_t i = 0; i < runner->layout->file_count; i++) {
        struct engine_file *file = &runner->layout->extents[i];

        file->fd = layout_open(runner->layout->files[i], flags, err);
        if (file->fd < 0 || (job->invalidate && advise(file, POSIX_FADV_DONTNEED, err)))
            return -1;
        if (job->fadvise_hint != IOLAB__FILE_ADVICE__FILE_ADVICE_NONE &&
            job->map_advice == IOLAB__MAP_ADVICE__MAP_ADVICE_UNSET &&
            advise(file, job_advises_random(job) ? POSIX_FADV_RANDOM : POSIX_FADV_SEQUENTIAL, err))
            return -1;
    }
    return 0;
}

static struct histogram *new_histogram(struct runner *runner)
{
    struct histogram *histogram = ARENA_NEW(&runner->arena, struct histogram);

    /* Fault in the likely buckets now, and not while the job is being timed. */
    for (unsigned i = 0; i < histogram_bucket(SECOND); i += 64)
        ((volatile uint64_t *)histogram->counts)[i] = 0;
    return histogram;
}

static void open_accounts(struct runner *runner)
{
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        struct account *account = &runner->measured[direction];

        if (!job_does(runner->job, direction))
            continue;
        account->cell = &runner->loop.gauge->measured[direction];
        account->latency = new_histogram(runner);
        if (job_is_rate_limited(runner->job) && direction != DIR_SYNC)
            account->service = new_histogram(runner);
    }
    runner->unmeasured.cell = &runner->loop.gauge->unmeasured;
    if (runner->job->ramp_time || job_verifies(runner->job))
        runner->unmeasured.latency = new_histogram(runner);
}

static int open_engine(struct runner *runner, struct error *err)
{
    const Iolab__Job *job = runner->job;
    struct engine_setup setup = {
        .arena = &runner->arena,
        .job = job,
        .files = runner->layout->extents,
        .file_count = runner->layout->file_count,
        .buffers = runner->buffers.each,
        .buffer_count = runner->buffers.count,
        .buffer_size = runner->buffers.size,
        .depth = job_depth(job),
    };
    uint64_t began;

    if (job_verifies(job))
        verify_init(&runner->verifier, job, setup.files, setup.file_count, &runner->arena);
    if (job_only_verifies(job))
        runner->loop.check = CHECK_FOUND;
    source_init(&runner->loop.source, &setup, job_verifies(job) ? &runner->verifier : NULL,
                runner->seed);
    runner->loop.engine = engine_find(job, err);
    began = monotonic_ns();
    if (!runner->loop.engine || loop_open(&runner->loop, &setup, err))
        return -1;
    end_phase(runner, maps(runner) ? PHASE_MAP : PHASE_OPEN, began);
    return 0;
}

int runner_prepare(struct runner *runner, struct error *err)
{
    struct prng data = {prng_derive(runner->seed, clock_ns(CLOCK_REALTIME))};
    uint64_t began;

    /* First, so that memory is allocated near the CPUs that will use it. */
    if (bind_to_cpus(runner, err))
        return -1;
    open_accounts(runner);
    began = monotonic_ns();
    if (runner->layout->files) {
        if (open_files(runner, err))
            return -1;
        end_phase(runner, PHASE_OPEN, began);
    }
    began = monotonic_ns();
    if (buffers_allocate(&runner->buffers, runner->job, &data, &runner->arena, err))
        return -1;
    if (runner->buffers.count)
        end_phase(runner, PHASE_ALLOCATE, began);
    return open_engine(runner, err);
}

/* Turns measuring on or off: where operations are counted, and whether their costs are. */
static void measure(struct runner *runner, bool on)
{
    bool was_on = runner->loop.accounts[DIR_READ] == &runner->measured[DIR_READ];
    struct rusage usage = {0};
    uint64_t now[COSTS];

    getrusage(RUSAGE_THREAD, &usage); /* fails only for a bad argument */
    now[COST_CPU_NS] = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    now[COST_MINOR_FAULTS] = (uint64_t)usage.ru_minflt;
    now[COST_MAJOR_FAULTS] = (uint64_t)usage.ru_majflt;
    now[COST_VOLUNTARY_SWITCHES] = (uint64_t)usage.ru_nvcsw;
    now[COST_INVOLUNTARY_SWITCHES] = (uint64_t)usage.ru_nivcsw;
    for (enum cost cost = 0; cost < COSTS; cost++) {
        runner->costs[cost] += was_on ? now[cost] - runner->cost_marks[cost] : 0;
        runner->cost_marks[cost] = now[cost];
    }
    for (enum direction direction = 0; direction < DIRECTIONS; direction++)
        runner->loop.accounts[direction] = on ? &runner->measured[direction] : &runner->unmeasured;
}

/* Tells the agent that the thread is at other work, which is no stall; or that it is back. */
static void step_aside(const struct runner *runner, bool aside)
{
    cell_write(&runner->loop.gauge->rest, aside ? UINT64_MAX : monotonic_ns(), false);
}

static int end_fsync(struct runner *runner, struct error *err)
{
    uint64_t began = monotonic_ns();

    if (!runner->job->end_fsync || !job_does(runner->job, DIR_WRITE) || !runner->began)
        return 0;
    step_aside(runner, true);
    if (loop_sync_files(&runner->loop, runner->layout->file_count, err))
        return -1;
    step_aside(runner, false);
    end_phase(runner, PHASE_SYNC, began);
    return 0;
}

static int drop_cache(const struct runner *runner, struct error *err)
{
    const struct engine_file *files = runner->loop.files;

    if (loop_let_go(&runner->loop, err))
        return -1;
    for (size_t i = 0; i < runner->layout->file_count; i++)
        if (files[i].fd >= 0 && advise(&files[i], POSIX_FADV_DONTNEED, err))
            return -1;
    return 0;
}

static int read_back(struct runner *runner, struct error *err)
{
    struct loop *loop = &runner->loop;

    /* Out of the cache first, or the disk would go unchecked. */
    if (loop_sync_files(loop, runner->layout->file_count, err) || drop_cache(runner, err))
        return -1;
    source_replay(&loop->source, true);
    loop->check = CHECK_OWN;
    if (loop_run(loop, err) || loop_drain(loop, err))
        return -1;
    loop->check = CHECK_NOTHING;
    source_replay(&loop->source, false);
    return 0;
}

static int verify_pass(struct runner *runner, struct error *err)
{
    const atomic_bool never = false, *stop = runner->loop.stop;
    uint64_t began = monotonic_ns(), took;
    int status;

    measure(runner, false);
    step_aside(runner, true);
    runner->loop.stop = &never; /* exitall ends the writing, not the checking of it */
    status = read_back(runner, err);
    runner->loop.stop = stop;
    step_aside(runner, false);
    measure(runner, runner->began != 0);
    took = monotonic_ns() - began;
    runner->phases[PHASE_VERIFY] += took;
    runner->checking_time += runner->began ? took : 0;
    pace_postpone(&runner->loop.source.pace, took);
    return status;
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
            (runner->job->do_verify && verify_pass(runner, err)))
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
        if (loop_drain(loop, err) || (runner->job->invalidate && drop_cache(runner, err)))
            return -1;
        source_rewind(&loop->source);
        *course = course_of(runner);
    }
    end_phase(runner, PHASE_RAMP, began);
    return 0;
}

static uint64_t start_delay(const struct runner *runner)
{
    const Iolab__Range *range = runner->job->startdelay;
    struct prng prng = {prng_derive(~runner->seed, 2)};

    return range ? range->low + prng_below(&prng, range->high - range->low + 1) : 0;
}

int runner_run(struct runner *runner, uint64_t start_at, struct error *err)
{
    const Iolab__Job *job = runner->job;
    struct loop *loop = &runner->loop;
    uint64_t due = start_at + start_delay(runner), now;
    struct course course = course_of(runner);

    measure(runner, false);
    loop_rest_until(loop, due);
    if (atomic_load(loop->stop) && job->startdelay)
        return 0;
    now = monotonic_ns();
    runner->lateness = now > due ? now - due : 0;
    if (job->ramp_time && ramp(runner, &course, err))
        return -1;
    measure(runner, true);
    runner->began = monotonic_ns();
    cell_write(&loop->gauge->span, runner->began, 0);
    if (follow(runner, &course, job->runtime, err))
        return -1;
    if (job->time_based) /* the stopwatch may have run a few parts in a million fast */
        loop_rest_until(loop, runner->began + job->runtime + runner->checking_time);
    runner->ended = monotonic_ns();
    measure(runner, false);
    cell_write(&loop->gauge->span, runner->began, runner->ended);
    runner->phases[PHASE_RUN] =
        runner->ended - runner->began - runner->checking_time - runner->phases[PHASE_SYNC];
    return 0;
}

int runner_finish(struct runner *runner, struct error *err)
{
    if (!maps(runner) && loop_close(&runner->loop, err))
        return -1;
    for (size_t i = 0; i < runner->layout->file_count; i++) {
        const struct engine_file *file = &runner->layout->extents[i];

        if (file->fd >= 0 && close(file->fd))
            return fail_code(err, errno, "cannot close %s", file->path);
    }
    return 0;
}

int runner_release_memory(struct runner *runner, struct error *err)
{
    uint64_t began = monotonic_ns();

    if (maps(runner)) {
        if (loop_close(&runner->loop, err))
            return -1;
        end_phase(runner, PHASE_UNMAP, began);
    }
    return buffers_release(&runner->buffers, err);
}
