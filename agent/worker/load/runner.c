#include "agent/worker/load/runner.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "agent/os/descendants.h"
#include "agent/os/os.h"
#include "agent/os/threads.h"
#include "agent/worker/files/file_set.h"
#include "agent/worker/fio/passes.h"
#include "agent/worker/load/access.h"
#include "agent/worker/load/passes.h"
#include "agent/worker/load/turnover.h"
#include "agent/worker/program/program.h"

void runner_end_phase(struct runner *runner, enum phase phase, uint64_t began)
{
    runner->phases[phase] += MAX(monotonic_ns() - began, 1);
}

static int bind_to_cpus(const struct runner *runner, struct error *err)
{
    const uint32_t *cpus;
    size_t count = job_thread_cpus(runner->job, runner->layout->number, &cpus);

    if (count && os_bind_thread(cpus, count))
        return fail_code(err, errno, "cannot obey cpus_allowed");
    if (os_place_thread(runner->job, err))
        return -1;
    return os_sharpen_timers() ? fail_code(err, errno, "cannot set the timer slack") : 0;
}

static int open_files(const struct runner *runner, struct error *err)
{
    for (size_t i = 0; i < runner->layout->file_count; i++)
        if (access_open(runner->job, runner->layout, i, err))
            return -1;
    return 0;
}

int runner_reopen(const struct runner *runner, size_t index, struct error *err)
{
    if (!runner->layout->files)
        return 0;
    return access_open(runner->job, runner->layout, index, err)
               ? -1
               : loop_reopened(&runner->loop, index, err);
}

static struct histogram *new_histogram(struct runner *runner)
{
    struct histogram *histogram = ARENA_NEW(&runner->arena, struct histogram);

    /* Fault in the likely buckets now, and not while the job is being timed. */
    for (unsigned i = 0; i < histogram_bucket(SECOND); i += 64)
        ((volatile uint64_t *)histogram->counts)[i] = 0;
    return histogram;
}

static void prepare_stats(struct runner *runner)
{
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        struct op_stats *stats = &runner->measured[direction];

        if (!job_does(runner->job, direction))
            continue;
        stats->cell = &runner->loop.gauge->measured[direction];
        stats->latency = new_histogram(runner);
        if (job_is_rate_limited(runner->job) && !runner->job->like_fio &&
            job_percent(runner->job, direction))
            stats->service = new_histogram(runner);
    }
    runner->unmeasured.cell = &runner->loop.gauge->unmeasured;
    if (runner->job->ramp_time || runner->job->latency_target || job_verifies(runner->job))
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
        .clone = runner->layout->clone,
    };
    uint64_t began;

    if (job_verifies(job))
        verify_init(&runner->verifier, job, setup.files, setup.file_count, &runner->arena);
    if (job_only_verifies(job))
        runner->loop.check = CHECK_FOUND;
    source_init(&runner->loop.source, &setup, job_verifies(job) ? &runner->verifier : NULL,
                (struct source_seeds){runner->seed, runner->data_seed});
    if (job_opens_as_it_goes(job))
        runner->loop.source.turnover =
            turnover_new(&runner->loop, job, runner->layout, &runner->arena);
    began = monotonic_ns();
    if (loop_open(&runner->loop, &setup, err))
        return -1;
    runner_end_phase(runner, job_maps(runner->job) ? PHASE_MAP : PHASE_OPEN, began);
    return 0;
}

/* An engine's helper threads must see the descriptors that this thread opens. */
static int choose_engine(struct runner *runner, struct error *err)
{
    if (!(runner->loop.engine = engine_find(runner->job->ioengine, err)))
        return -1;
    runner->has_own_descriptors =
        !runner->loop.engine->uses_helpers && runner->layout->files && os_unshare_descriptors();
    return 0;
}

int runner_prepare(struct runner *runner, struct error *err)
{
    struct prng data = {prng_derive(~runner->seed, runner->data_seed.nonce)};
    uint64_t began;

    /* First, so that memory is allocated near the CPUs that will use it. */
    if (!runner->layout->program && (bind_to_cpus(runner, err) || choose_engine(runner, err)))
        return -1;
    prepare_stats(runner);
    runner->time_use.fd = os_open_thread_times();
    atomic_store(&runner->loop.gauge->thread, runner->layout->program
                                                  ? program_process(runner->layout->program)
                                                  : os_thread_id());
    if (runner->layout->program)
        return 0;
    began = monotonic_ns();
    if (file_set_is_laid_out(runner->job)) {
        if (file_set_lay_out(runner->job, runner->layout, &runner->loop.gauge->unmeasured, err))
            return -1;
        runner_end_phase(runner, PHASE_CREATE, began);
    }
    began = monotonic_ns();
    if (runner->layout->files && !job_opens_as_it_goes(runner->job)) {
        if (open_files(runner, err))
            return -1;
        runner_end_phase(runner, PHASE_OPEN, began);
    }
    began = monotonic_ns();
    if (buffers_allocate(&runner->buffers, runner->job, &data, &runner->arena, err))
        return -1;
    if (runner->buffers.count)
        runner_end_phase(runner, PHASE_ALLOCATE, began);
    if (open_engine(runner, err))
        return -1;
    runner->fio = runner->job->like_fio ? fio_thread_new(runner) : NULL;
    return 0;
}

/* Turns measuring on or off: where operations are counted, and whether their costs are. */
static void measure(struct runner *runner, bool on)
{
    bool was_on = runner->loop.stats[DIR_READ] == &runner->measured[DIR_READ];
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
    time_use_mark(&runner->time_use, &runner->loop.pauses, was_on);
    for (enum direction direction = 0; direction < DIRECTIONS; direction++)
        runner->loop.stats[direction] = on ? &runner->measured[direction] : &runner->unmeasured;
}

void runner_set_paused(const struct runner *runner, bool paused)
{
    cell_write(&runner->loop.gauge->pause, paused ? UINT64_MAX : monotonic_ns(), false);
}

int runner_drop_cache(const struct runner *runner, struct error *err)
{
    const struct engine_file *files = runner->loop.files;

    if (loop_drop_pages(&runner->loop, err))
        return -1;
    for (size_t i = 0; i < runner->layout->file_count; i++)
        if (!job_names_files(runner->job) && access_drop_cache(&files[i], err))
            return -1;
    return 0;
}

int runner_check(struct runner *runner, int (*read_back)(struct runner *, struct error *),
                 struct error *err)
{
    const atomic_bool never = false, *stop = runner->loop.stop;
    struct cell *shown = &runner->loop.gauge->checks[runner->checks++ % RECENT_CHECKS];
    uint64_t began = monotonic_ns(), took;
    int status;

    cell_write(shown, began, UINT64_MAX);
    measure(runner, false);
    runner_set_paused(runner, true);
    runner->loop.stop = &never; /* exitall ends the writing, not the checking of it */
    runner->loop.check = CHECK_OWN;
    status = read_back(runner, err);
    runner->loop.check = CHECK_NOTHING;
    runner->loop.stop = stop;
    runner_set_paused(runner, false);
    measure(runner, runner->began || runner->ramp_began);
    took = monotonic_ns() - began;
    cell_write(shown, began, began + took);
    runner->phases[PHASE_VERIFY] += took;
    runner->checking_time += runner->began || runner->ramp_began ? took : 0;
    rate_postpone(&runner->loop.source.rate, took);
    return status;
}

static void show_counts(struct runner *runner)
{
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        struct op_stats *stats = &runner->measured[direction];

        stats->cell = &runner->loop.gauge->measured[direction];
        cell_write(stats->cell, stats->ops, stats->bytes);
    }
    cell_write(&runner->loop.gauge->span, runner->began, 0);
}

void runner_begin_ramp(struct runner *runner)
{
    for (enum direction direction = 0; direction < DIRECTIONS; direction++)
        runner->measured[direction].cell = runner->unmeasured.cell;
    measure(runner, true);
    runner->ramp_began = monotonic_ns();
}

void runner_measure_ramp(struct runner *runner)
{
    runner->began = runner->ramp_began;
    show_counts(runner);
}

static void discard_ramp(struct runner *runner)
{
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        struct op_stats *stats = &runner->measured[direction];

        runner->unmeasured.ops += stats->ops;
        stats->ops = stats->bytes = 0;
        if (stats->latency)
            memset(stats->latency, 0, sizeof *stats->latency);
    }
    measure(runner, false);
    memset(runner->costs, 0, sizeof runner->costs);
    memset(runner->time_use.totals, 0, sizeof runner->time_use.totals);
    runner->checking_time = runner->phases[PHASE_SYNC] = 0;
    runner_end_phase(runner, PHASE_RAMP, runner->ramp_began);
}

void runner_begin(struct runner *runner)
{
    if (runner->ramp_began)
        discard_ramp(runner);
    measure(runner, true);
    runner->began = monotonic_ns();
    show_counts(runner);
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

    measure(runner, false);
    loop_sleep_until(loop, due);
    if ((atomic_load(loop->stop) && job->startdelay) || job->create_only)
        return 0;
    now = monotonic_ns();
    runner->lateness = now > due ? now - due : 0;
    if (runner->layout->program)
        return program_run(runner, err);
    if (runner->fio ? fio_thread_run(runner->fio, err) : passes_run(runner, err))
        return -1;
    runner->ended = monotonic_ns();
    measure(runner, false);
    cell_write(&loop->gauge->span, runner->began, runner->ended);
    runner->phases[PHASE_RUN] =
        runner->ended - runner->began - runner->checking_time - runner->phases[PHASE_SYNC];
    return 0;
}

int runner_finish(struct runner *runner, struct error *err)
{
    if (runner->layout->program)
        return 0;
    if (!job_maps(runner->job) && loop_close(&runner->loop, err))
        return -1;
    for (size_t i = 0; i < runner->layout->file_count; i++) {
        const struct engine_file *file = &runner->layout->extents[i];

        if (file->fd >= 0 && close(file->fd))
            return fail_code(err, errno, "cannot close %s", file->path);
    }
    /* Its copies would hold the lock on a set's directory, and the claim on a disk. */
    if (runner->has_own_descriptors)
        os_close_from(STDERR_FILENO + 1);
    return 0;
}

int runner_release_memory(struct runner *runner, struct error *err)
{
    uint64_t began = monotonic_ns();

    if (job_maps(runner->job)) {
        if (loop_close(&runner->loop, err))
            return -1;
        runner_end_phase(runner, PHASE_UNMAP, began);
    }
    return buffers_release(&runner->buffers, err);
}
