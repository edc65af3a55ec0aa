#include "agent/monitor/followers.h"

#include "agent/engines/engine.h"

/* Of a whole trial, unless that would leave a job with no thread followed. */
#define MOST_THREADS 16
#define MOST_BUFFERS 256

static bool starts_threads(const Iolab__Job *job)
{
    struct error unused; /* the worker has found it */
    const struct engine *engine = engine_find(job->ioengine, &unused);

    return job_runs_program(job) || (engine && engine->uses_helpers);
}

static size_t threads_followed(const Iolab__Case *workload, const Iolab__Job *job)
{
    size_t most = MIN(MOST_THREADS, MOST_BUFFERS / os_sampler_buffers(starts_threads(job)));

    return job->stacks ? (size_t)MIN(job->numjobs, MAX(most / workload->n_jobs, 1)) : 0;
}

static size_t count_buffers(const Iolab__Case *workload)
{
    size_t count = 0;

    for (size_t i = 0; i < workload->n_jobs; i++) {
        const Iolab__Job *job = workload->jobs[i];

        count += threads_followed(workload, job) * os_sampler_buffers(starts_threads(job)) *
                 (job->sqthread_poll ? 2 : 1);
    }
    return count;
}

static int follow(struct followers *followers, struct follower_setup setup, struct arena *arena,
                  struct error *err)
{
    struct follower *follower = follower_open(setup, err);

    if (follower)
        *ARENA_PUSH(arena, followers->list, followers->count) = follower;
    return follower ? 0 : -1;
}

/* The setup has the job's first gauge. */
static int follow_job(struct followers *followers, const Iolab__Job *job, size_t threads,
                      struct follower_setup setup, struct arena *arena, struct error *err)
{
    setup.sampler.inherits = starts_threads(job);
    for (; threads; threads--, setup.gauge++) {
        setup.is_helper = false;
        setup.sampler.thread = atomic_load(&setup.gauge->thread);
        setup.is_program = job_runs_program(job);
        setup.process = setup.is_program ? setup.sampler.thread : setup.process;
        if (follow(followers, setup, arena, err))
            return -1;
        setup.is_helper = true;
        if (job->sqthread_poll &&
            (setup.sampler.thread = os_polling_thread(setup.process, setup.sampler.thread)) &&
            follow(followers, setup, arena, err))
            return -1;
    }
    return 0;
}

struct followers *followers_open(const Iolab__Case *workload, const struct board *board,
                                 pid_t worker, char **note, struct arena *arena, struct error *err)
{
    struct followers *jobs = arena_calloc(arena, workload->n_jobs, sizeof *jobs);
    struct follower_setup setup = {
        worker, {.buffers = count_buffers(workload)}, .gauge = board->gauges};
    struct error why;
    bool may = setup.sampler.buffers && !os_check_stacks(&why) && !os_load_functions(&why);

    for (size_t i = 0; i < workload->n_jobs; setup.gauge += workload->jobs[i++]->numjobs) {
        const Iolab__Job *job = workload->jobs[i];

        if (!job->stacks || (may && !follow_job(&jobs[i], job, threads_followed(workload, job),
                                                setup, arena, &why)))
            continue;
        followers_close(&jobs[i]);
        if (job->stacks == IOLAB__STACKS__STACKS_ON) {
            while (i--)
                followers_close(&jobs[i]);
            *err = why;
            return NULL;
        }
        if (may)
            *note = arena_printf(arena, "some trials have no stacks: %s", why.text);
    }
    return jobs;
}

struct follower_tally followers_close(struct followers *followers)
{
    struct follower_tally tally = {0};

    FOR_EACH (follower, *followers)
        follower_close(*follower, &tally);
    followers->count = 0;
    return tally;
}
