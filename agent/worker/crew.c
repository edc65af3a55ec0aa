#include "agent/worker/crew.h"

#include <string.h>
#include <unistd.h>

#define STACK_BYTES ((size_t)256 << 10) /* thousands of the default would fill 32 bits */

struct hand {
    struct runner runner;
    struct crew *crew;
    uint64_t cpu; /* from the word to its end */
};

/* Counts a thread in, or records its failure. */
static void report(struct hand *hand, size_t *count, int status, struct error *err)
{
    struct crew *crew = hand->crew;

    pthread_mutex_lock(&crew->lock);
    if (status && !crew->failed) {
        (void)fail_at(err, "job %s", hand->runner.job->name);
        crew->failed = true;
        crew->error = *err;
        atomic_store(&crew->stop, true);
    }
    if (++*count == crew->count || status)
        pthread_cond_broadcast(&crew->changed);
    pthread_mutex_unlock(&crew->lock);
}

static uint64_t await_word(struct crew *crew)
{
    uint64_t start_at;

    pthread_mutex_lock(&crew->lock);
    while (!crew->start_at)
        pthread_cond_wait(&crew->changed, &crew->lock);
    start_at = crew->start_at;
    pthread_mutex_unlock(&crew->lock);
    return start_at;
}

static void *work(void *argument)
{
    struct hand *hand = argument;
    struct crew *crew = hand->crew;
    struct error err;
    int status = runner_prepare(&hand->runner, &err);
    uint64_t start_at, cpu;

    report(hand, &crew->ready, status, &err);
    if (status)
        return NULL;
    cpu = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    start_at = await_word(crew);
    status = runner_run(&hand->runner, start_at, &err);
    if (hand->runner.job->exitall)
        atomic_store(&crew->stop, true);
    if (!status)
        status = runner_finish(&hand->runner, &err);
    hand->cpu = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu;
    report(hand, &crew->done, status, &err);
    /* It stays until the process exits, or its own exit would count as the helpers' time. */
    for (;;)
        pause();
}

static int await_all(struct crew *crew, const size_t *count, struct error *err)
{
    int status = 0;

    pthread_mutex_lock(&crew->lock);
    while (*count < crew->count && !crew->failed)
        pthread_cond_wait(&crew->changed, &crew->lock);
    if (crew->failed) {
        *err = crew->error;
        status = -1;
    }
    pthread_mutex_unlock(&crew->lock);
    return status;
}

/*
 * With randrepeat, a job's offsets are the same in every trial. They still differ between threads,
 * and between reading and writing: reading in the order of an earlier write would be sequential on
 * a disk that remaps its blocks.
 */
static uint64_t seed_for(const Iolab__Job *job, size_t thread, uint64_t trial_seed)
{
    uint64_t seed = job->randrepeat || job->has_randseed ? job->randseed : trial_seed;

    return prng_derive(prng_derive(seed, thread), job_read_percent(job));
}

static int start_threads(struct crew *crew, struct error *err)
{
    pthread_attr_t attributes;
    int code = pthread_attr_init(&attributes);
    pthread_t thread;

    if (!code)
        code = pthread_attr_setstacksize(&attributes, STACK_BYTES);
    for (size_t i = 0; i < crew->count && !code; i++)
        code = pthread_create(&thread, &attributes, work, &crew->hands[i]);
    pthread_attr_destroy(&attributes);
    if (code)
        return unsupported(err,
                           "cannot start %zu threads (%s); raise the agent's ulimit -u, or "
                           "lower numjobs",
                           crew->count, strerror(code));
    return 0;
}

int crew_prepare(struct crew *crew, const struct layout *layout, uint64_t trial_seed,
                 struct board *board, struct arena *arena, struct error *err)
{
    struct stopwatch watch;
    bool exitall = false;

    stopwatch_mark(&watch);
    *crew = (struct crew){
        .runners = arena_calloc(arena, layout->thread_count, sizeof(struct runner *)),
        .count = layout->thread_count,
        .hands = arena_calloc(arena, layout->thread_count, sizeof(struct hand)),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    for (size_t i = 0; i < layout->workload->n_jobs; i++)
        exitall |= layout->workload->jobs[i]->exitall;
    for (size_t i = 0; i < crew->count; i++) {
        struct runner *runner = crew->runners[i] = &crew->hands[i].runner;

        crew->hands[i].crew = crew;
        runner->layout = &layout->threads[i];
        runner->job = layout->workload->jobs[runner->layout->job_index];
        runner->seed = seed_for(runner->job, i, trial_seed);
        runner->may_be_cut_short = exitall;
        runner->loop.stop = &crew->stop;
        runner->loop.gauge = &board->gauges[i];
    }
    if (start_threads(crew, err) || await_all(crew, &crew->ready, err))
        return -1;
    stopwatch_calibrate(&watch);
    for (size_t i = 0; i < crew->count; i++)
        crew->runners[i]->loop.watch = watch;
    return 0;
}

static uint64_t cpu_of_other_threads(void)
{
    uint64_t own = clock_ns(CLOCK_THREAD_CPUTIME_ID);

    return clock_ns(CLOCK_PROCESS_CPUTIME_ID) - own;
}

int crew_run(struct crew *crew, uint64_t start_at, struct error *err)
{
    uint64_t accounted = cpu_of_other_threads(), total;

    pthread_mutex_lock(&crew->lock);
    crew->start_at = start_at;
    pthread_cond_broadcast(&crew->changed);
    pthread_mutex_unlock(&crew->lock);
    if (await_all(crew, &crew->done, err))
        return -1;
    total = cpu_of_other_threads();
    for (size_t i = 0; i < crew->count; i++)
        accounted += crew->hands[i].cpu;
    crew->helper_cpu = total > accounted ? total - accounted : 0;
    return 0;
}
