#include "agent/worker/program/program.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/worker/files/workdir.h"
#include "agent/worker/program/output.h"
#include "common/units.h"

#define STOP_CHECK_INTERVAL (10 * MILLISECOND)
#define MOST_PIPE_BYTES (16u << 20) /* more than a pipe can hold */

/* Why it was told to end. */
enum stop {
    STOP_NONE,
    STOP_PLANNED, /* by time_based or exitall */
    STOP_OVERDUE,
};

struct program {
    struct keeper keeper;
    struct output output;
    enum stop stop;
    double *figures; /* for each capture */
    bool has_run;
};

static char **make_argv(const Iolab__Job *job, char *path, struct arena *arena)
{
    size_t count = job->arguments ? job->arguments->n_names : 0;
    char **argv = arena_calloc(arena, count + 2, sizeof *argv);

    argv[0] = path;
    for (size_t i = 0; i < count; i++)
        argv[i + 1] = job->arguments->names[i];
    return argv;
}

static int start_one(const struct policy *policy, const Iolab__Job *job,
                     struct thread_layout *thread, struct error *err)
{
    struct program *program = thread->program = ARENA_NEW(policy->arena, struct program);
    struct launch launch = {make_argv(job, thread->granted->path, policy->arena),
                            thread->files[0]->path,
                            .directory_fd = workdir_create(policy, thread->files[0]->place, err)};

    launch.cpu_count = job_thread_cpus(job, thread->number, &launch.cpus);
    program->figures = arena_calloc(policy->arena, job->n_captures, sizeof(double));
    if (launch.directory_fd < 0 || output_open(&program->output, job, policy->arena, err))
        return -1;
    return keeper_start(&program->keeper, &launch, err);
}

int programs_start(const struct policy *policy, struct layout *layout, struct error *err)
{
    for (size_t i = 0; i < layout->thread_count; i++) {
        const Iolab__Job *job = layout->workload->jobs[layout->threads[i].job_index];

        if (job_runs_program(job) && start_one(policy, job, &layout->threads[i], err))
            return fail_at(err, "job %s", job->name);
    }
    return 0;
}

static size_t read_stream(struct program *program, enum stream stream)
{
    char chunk[65536];
    ssize_t got = read(program->keeper.streams[stream], chunk, sizeof chunk);

    if (got <= 0)
        return 0;
    output_add(&program->output, stream, chunk, (size_t)got);
    return (size_t)got;
}

/* Reads output until the deadline, or until `stop` if it is not NULL. True if the program ended. */
static bool follow(struct program *program, uint64_t deadline, const atomic_bool *stop)
{
    const struct keeper *keeper = &program->keeper;
    struct pollfd fds[] = {[STREAM_OUTPUT] = {keeper->streams[STREAM_OUTPUT], POLLIN, 0},
                           [STREAM_ERRORS] = {keeper->streams[STREAM_ERRORS], POLLIN, 0},
                           [STREAMS] = {keeper->socket, POLLIN, 0}};

    do {
        uint64_t wake = stop ? MIN(deadline, monotonic_ns() + STOP_CHECK_INTERVAL) : deadline;

        if (poll(fds, COUNT_OF(fds), milliseconds_until(wake)) <= 0)
            continue;
        if (fds[STREAMS].revents)
            return true;
        for (enum stream stream = 0; stream < STREAMS; stream++)
            if (fds[stream].revents)
                read_stream(program, stream);
    } while (monotonic_ns() < deadline && !(stop && atomic_load(stop)));
    return false;
}

static uint64_t time_limit(const Iolab__Job *job)
{
    if (!job->runtime || (job->has_trial_timeout && !job->time_based))
        return job->runtime ? MIN(job->runtime, job->trial_timeout) : job->trial_timeout;
    return job->runtime;
}

/* As in fio, one that is meant to be stopped gets SIGTERM, and grace_time in which to print. */
static int see_through(struct runner *runner, struct program_exit *ending, struct error *err)
{
    struct program *program = runner->layout->program;
    const Iolab__Job *job = runner->job;
    const atomic_bool *stop = runner->may_be_cut_short ? runner->loop.stop : NULL;

    keeper_release(&program->keeper);
    if (!follow(program, runner->began + time_limit(job), stop)) {
        bool is_planned = job->time_based || (stop && atomic_load(stop));

        program->stop = is_planned ? STOP_PLANNED : STOP_OVERDUE;
        keeper_signal(&program->keeper, SIGTERM);
        keeper_signal(&program->keeper, SIGCONT);
        if (!follow(program, monotonic_ns() + job->grace_time, NULL))
            keeper_signal(&program->keeper, SIGKILL);
    }
    if (keeper_await(&program->keeper, ending, err))
        return -1;
    for (enum stream stream = 0; stream < STREAMS; stream++)
        for (size_t total = 0, got = 1; got && total < MOST_PIPE_BYTES; total += got)
            got = read_stream(program, stream);
    return 0;
}

static int judge(const struct runner *runner, const struct program_exit *ending, struct error *err)
{
    const Iolab__Job *job = runner->job;
    enum stop stop = runner->layout->program->stop;
    int number = WIFSIGNALED(ending->status) ? WTERMSIG(ending->status) : 0;

    if (ending->has_survivors)
        return fail(err,
                    "a process of %.200s cannot be killed, since it is stuck in the kernel or "
                    "belongs to another user; see that machine's kernel log",
                    job->program);
    if (stop == STOP_OVERDUE)
        return fail(err,
                    "%.200s had not ended after %s; raise %s, or to have it stopped on purpose, "
                    "set %s",
                    job->program, spell_time(time_limit(job)).text,
                    time_limit(job) == job->runtime ? "runtime" : "trial_timeout",
                    job->runtime ? "time_based" : "runtime and time_based");
    if (stop == STOP_PLANNED && (!number || number == SIGTERM || number == SIGKILL))
        return 0;
    if (number)
        return fail(err, "%.200s died of signal %d (%s)", job->program, number, strsignal(number));
    if (WEXITSTATUS(ending->status))
        return fail(err, "%.200s exited with %d", job->program, WEXITSTATUS(ending->status));
    return 0;
}

/*
 * The CPU time is that of all that it started, and the wait for a CPU that of its first thread. The
 * rest of its duration counts as blocked.
 */
static void account_time(struct runner *runner, const struct program_exit *ending)
{
    uint64_t *totals = runner->time_use.totals;

    totals[TIME_USER_TICKS] = timeval_ns(ending->usage.ru_utime);
    totals[TIME_KERNEL_TICKS] = timeval_ns(ending->usage.ru_stime);
    totals[TIME_ON_CPU] = runner->costs[COST_CPU_NS];
    totals[TIME_RUNNABLE] = ending->first_waited;
    totals[TIME_ELAPSED] = MAX(runner->ended - runner->began, totals[TIME_ON_CPU]);
    totals[TIME_PAUSED] = runner->ended - ending->at;
}

/* Its one operation is a run of the program to its own end. */
static void account(struct runner *runner, const struct program_exit *ending)
{
    const struct rusage *usage = &ending->usage;
    struct op_stats *stats = &runner->measured[DIR_EXEC];

    runner->costs[COST_CPU_NS] = timeval_ns(usage->ru_utime) + timeval_ns(usage->ru_stime);
    runner->costs[COST_MINOR_FAULTS] = (uint64_t)usage->ru_minflt;
    runner->costs[COST_MAJOR_FAULTS] = (uint64_t)usage->ru_majflt;
    runner->costs[COST_VOLUNTARY_SWITCHES] = (uint64_t)usage->ru_nvcsw;
    runner->costs[COST_INVOLUNTARY_SWITCHES] = (uint64_t)usage->ru_nivcsw;
    if (runner->layout->program->stop == STOP_NONE) {
        histogram_add(stats->latency, ending->at - runner->began);
        cell_write(stats->cell, ++stats->ops, 0);
    }
}

pid_t program_process(const struct program *program)
{
    return program->keeper.program;
}

int program_run(struct runner *runner, struct error *err)
{
    struct program *program = runner->layout->program;
    const Iolab__Job *job = runner->job;
    struct gauge *gauge = runner->loop.gauge;
    struct program_exit ending;

    /* It shows no progress, so the agent must leave its timeout to this thread. */
    cell_write(&gauge->pause, monotonic_ns() + time_limit(job) + job->grace_time + 20 * SECOND,
               true);
    runner->began = monotonic_ns();
    cell_write(&gauge->span, runner->began, 0);
    if (see_through(runner, &ending, err) || judge(runner, &ending, err) ||
        output_figures(&program->output, program->figures, err)) {
        output_quote(&program->output, err);
        return -1;
    }
    program->has_run = true;
    runner->ended = ending.at = MAX(ending.at, runner->began + 1);
    account(runner, &ending);
    if (job->time_based && program->stop == STOP_NONE) {
        loop_sleep_until(&runner->loop, runner->began + job->runtime);
        runner->ended = monotonic_ns();
    }
    account_time(runner, &ending);
    runner->phases[PHASE_RUN] = runner->ended - runner->began;
    cell_write(&gauge->pause, runner->ended, false);
    cell_write(&gauge->span, runner->began, runner->ended);
    return 0;
}

void programs_add_captures(const struct layout *layout, Iolab__Result *result, struct arena *arena)
{
    const struct thread_layout *threads = layout->threads;

    for (size_t index = 0; index < layout->workload->n_jobs; index++) {
        const Iolab__Job *job = layout->workload->jobs[index];
        size_t copies = 0;

        for (size_t t = 0; job_runs_program(job) && t < job->numjobs; t++)
            copies += threads[t].program->has_run;
        for (size_t i = 0; copies && i < job->n_captures; i++) {
            Iolab__Figure *figure =
                WIRE_ADD(arena, result->jobs[index], captures, &iolab__figure__descriptor);

            figure->name = job->captures[i]->name;
            for (size_t t = 0; t < job->numjobs; t++)
                WIRE_SET(figure, value,
                         figure->value + threads[t].program->figures[i] / (double)copies);
        }
        threads += job->numjobs;
    }
}
