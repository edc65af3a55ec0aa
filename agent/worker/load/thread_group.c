#include "agent/worker/load/thread_group.h"

#include <string.h>
#include <unistd.h>

#define STACK_BYTES ((size_t)256 << 10) /* thousands of the default would fill 32 bits */

struct group_thread {
    struct runner runner;
    struct thread_group *group;
    uint64_t cpu; /* CPU time from being ready to being done */
};

static void stop_all(struct thread_group *group)
{
    for (size_t i = 0; i < group->job_count; i++)
        atomic_store(&group->overseers[i].stop, true);
}

/* Counts a thread as ready or as done, and records the first failure. */
static void report(struct group_thread *thread, size_t *count, int status, struct error *err)
{
    struct thread_group *group = thread->group;

    pthread_mutex_lock(&group->lock);
    if (status && !group->failed) {
        (void)fail_at(err, "job %s", thread->runner.job->name);
        group->failed = true;
        group->error = *err;
        stop_all(group);
    }
    if (++*count == group->count || status)
        pthread_cond_broadcast(&group->changed);
    pthread_mutex_unlock(&group->lock);
}

static uint64_t await_start(struct thread_group *group)
{
    uint64_t start_at;

    pthread_mutex_lock(&group->lock);
    while (!group->start_at)
        pthread_cond_wait(&group->changed, &group->lock);
    start_at = group->start_at;
    pthread_mutex_unlock(&group->lock);
    return start_at;
}

static void *work(void *argument)
{
    struct group_thread *thread = argument;
    struct thread_group *group = thread->group;
    struct error err;
    int status = runner_prepare(&thread->runner, &err);
    uint64_t start_at, cpu;

    report(thread, &group->ready, status, &err);
    if (status)
        return NULL;
    cpu = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    start_at = await_start(group);
    status = runner_run(&thread->runner, start_at, &err);
    if (thread->runner.job->exitall)
        stop_all(group);
    if (!status)
        status = runner_finish(&thread->runner, &err);
    thread->cpu = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu;
    report(thread, &group->done, status, &err);
    /* The thread must not exit: the CPU time of exiting would be counted as helper threads'. */
    for (;;)
        pause();
}

/* With the lock held. It returns when something has changed, or the overseers have had a look. */
static void oversee(struct thread_group *group)
{
    uint64_t due = UINT64_MAX;
    struct timespec until;

    for (size_t i = 0; group->start_at && i < group->job_count && !group->failed; i++)
        group->failed =
            overseer_poll(&group->overseers[i], monotonic_ns(), &due, &group->error) != 0;
    until = timespec_of(due);
    if (group->failed)
        stop_all(group);
    else if (due == UINT64_MAX)
        pthread_cond_wait(&group->changed, &group->lock);
    else
        pthread_cond_timedwait(&group->changed, &group->lock, &until);
}

static int await_all(struct thread_group *group, const size_t *count, struct error *err)
{
    int status = 0;

    pthread_mutex_lock(&group->lock);
    while (*count < group->count && !group->failed)
        oversee(group);
    if (group->failed) {
        *err = group->error;
        status = -1;
    }
    pthread_mutex_unlock(&group->lock);
    return status;
}

/*
 * With randrepeat, a job's offsets are the same in every trial. They still differ between threads,
 * and between reading and writing: reading in the order of an earlier write would be sequential on
 * a disk that remaps its blocks.
 */
static uint64_t seed_for(const Iolab__Job *job, size_t thread, uint64_t trial_seed)
{
    uint64_t seed =
        job->randrepeat || job->allrandrepeat || job->has_randseed ? job->randseed : trial_seed;

    return prng_derive(prng_derive(seed, thread), job_percent(job, DIR_READ));
}

static int start_threads(struct thread_group *group, struct error *err)
{
    pthread_attr_t attributes;
    int code = pthread_attr_init(&attributes);
    pthread_t id;

    if (!code)
        code = pthread_attr_setstacksize(&attributes, STACK_BYTES);
    for (size_t i = 0; i < group->count && !code; i++)
        code = pthread_create(&id, &attributes, work, &group->threads[i]);
    pthread_attr_destroy(&attributes);
    if (code)
        return unsupported(err,
                           "cannot start %zu threads (%s); raise the agent's ulimit -u, or "
                           "lower numjobs",
                           group->count, strerror(code));
    return 0;
}

/* Data must differ between trials even when offsets repeat, or it would deduplicate. */
static void seed_data(struct thread_group *group)
{
    uint64_t nonce = clock_ns(CLOCK_REALTIME);
    uint32_t peers = 0, rank = 0;

    for (size_t i = 0; i < group->count; i++)
        peers += group->runners[i]->job->dedupe_global != 0;
    for (size_t i = 0; i < group->count; i++) {
        const Iolab__Job *job = group->runners[i]->job;

        group->runners[i]->data_seed =
            (struct data_seed){job->allrandrepeat ? job->randseed : nonce,
                               job->dedupe_global ? rank++ : peers + (uint32_t)i, peers};
    }
}

static void init_condition(pthread_cond_t *condition)
{
    pthread_condattr_t attributes;

    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

int thread_group_prepare(struct thread_group *group, const struct layout *layout,
                         uint64_t trial_seed, struct board *board, struct arena *arena,
                         struct error *err)
{
    bool exitall = false;

    *group = (struct thread_group){
        .runners = arena_calloc(arena, layout->thread_count, sizeof(struct runner *)),
        .count = layout->thread_count,
        .threads = arena_calloc(arena, layout->thread_count, sizeof(struct group_thread)),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .overseers = arena_calloc(arena, layout->workload->n_jobs, sizeof(struct overseer)),
        .job_count = layout->workload->n_jobs,
    };
    init_condition(&group->changed);
    for (size_t i = 0; i < layout->workload->n_jobs; i++)
        exitall |= layout->workload->jobs[i]->exitall;
    for (size_t i = 0; i < group->count; i++) {
        struct runner *runner = group->runners[i] = &group->threads[i].runner;

        group->threads[i].group = group;
        runner->layout = &layout->threads[i];
        runner->job = layout->workload->jobs[runner->layout->job_index];
        runner->seed = seed_for(runner->job, i, trial_seed);
        runner->may_be_cut_short = exitall || runner->job->steadystate;
        runner->loop.stop = &group->overseers[runner->layout->job_index].stop;
        runner->loop.gauge = &board->gauges[i];
        if (!runner->layout->clone)
            overseer_init(&group->overseers[runner->layout->job_index], runner->job,
                          &board->gauges[i], arena);
    }
    seed_data(group);
    return start_threads(group, err) ? -1 : await_all(group, &group->ready, err);
}

static uint64_t cpu_of_other_threads(void)
{
    uint64_t own = clock_ns(CLOCK_THREAD_CPUTIME_ID);

    return clock_ns(CLOCK_PROCESS_CPUTIME_ID) - own;
}

int thread_group_run(struct thread_group *group, struct loop_clock clock, uint64_t start_at,
                     struct error *err)
{
    uint64_t accounted = cpu_of_other_threads(), total;

    for (size_t i = 0; i < group->count; i++)
        group->runners[i]->loop.clock = clock;
    pthread_mutex_lock(&group->lock);
    group->start_at = start_at;
    pthread_cond_broadcast(&group->changed);
    pthread_mutex_unlock(&group->lock);
    if (await_all(group, &group->done, err))
        return -1;
    total = cpu_of_other_threads();
    for (size_t i = 0; i < group->count; i++)
        accounted += group->threads[i].cpu;
    group->helper_cpu = total > accounted ? total - accounted : 0;
    return 0;
}
