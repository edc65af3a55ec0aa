#include "agent/worker/findings.h"

#include <errno.h>
#include <string.h>

#include "proto/findings.h"
#include "proto/wire.h"

static void add_figure(Iolab__JobResult *job, const char *name, double value, struct arena *arena)
{
    Iolab__Figure *figure = WIRE_ADD(arena, job, captures, &iolab__figure__descriptor);

    figure->name = arena_strdup(arena, name);
    WIRE_SET(figure, value, value);
}

static void add_steadiness(const struct overseer *overseer, Iolab__JobResult *job,
                           struct arena *arena)
{
    add_figure(job, FOUND_STEADY, overseer->steady_after > 0, arena);
    if (!overseer->steady_after)
        return;
    add_figure(job, FOUND_STEADY_AFTER, (double)overseer->steady_after, arena);
    add_figure(job, FOUND_STEADY_IOPS, overseer->steady.mean.iops, arena);
    add_figure(job, FOUND_STEADY_RATE, overseer->steady.mean.bytes_per_s, arena);
}

static int add_faults(const Iolab__Job *job, struct faults faults, Iolab__Result *result,
                      Iolab__JobResult *out, struct arena *arena, struct error *err)
{
    const char *first = faults.code == EILSEQ ? "data that did not verify" : strerror(faults.code);
    uint64_t ops = 0;

    add_figure(out, FOUND_ERRORS, (double)faults.count, arena);
    for (size_t i = 0; i < out->n_measurements; i++)
        ops += out->measurements[i]->ops;
    if (faults.count && !ops)
        return fail(err, "job %s: every operation failed, the first with: %s", job->name, first);
    if (faults.count)
        *ARENA_PUSH(arena, result->warnings, result->n_warnings) =
            arena_printf(arena,
                         "job %s went on after errors (%s), which its figures leave out; the "
                         "metric " FOUND_ERRORS " counts them",
                         job->name, first);
    return 0;
}

int findings_add(const struct thread_group *group, Iolab__Result *result, struct arena *arena,
                 struct error *err)
{
    struct runner *const *runners = group->runners;

    for (size_t index = 0; index < group->job_count; index++) {
        const Iolab__Job *job = group->overseers[index].job;
        Iolab__JobResult *out = result->jobs[index];
        struct faults faults = {0};
        double depth = 0;

        for (size_t i = 0; i < job->numjobs; i++, runners++) {
            depth += (*runners)->depth_found / (double)job->numjobs;
            faults.code = faults.count ? faults.code : (*runners)->loop.faults.code;
            faults.count += (*runners)->loop.faults.count;
        }
        if (job->steadystate)
            add_steadiness(&group->overseers[index], out, arena);
        if (job->latency_target)
            add_figure(out, FOUND_DEPTH, depth, arena);
        if ((job->continue_on_error || job->ignore_error) &&
            add_faults(job, faults, result, out, arena, err))
            return -1;
    }
    return 0;
}
