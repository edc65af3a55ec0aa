#include "controller/run/results.h"

#include "controller/fleet/inspect.h"
#include "proto/wire.h"

const Iolab__Result *results_fit(const Iolab__Result *result, const struct plan_case *which,
                                 struct arena *arena, struct error *err)
{
    Iolab__Result *whole = arena_copy(arena, result, sizeof *result);
    bool may_measure_nothing = false;
    size_t sent = 0;

    whole->n_jobs = 0;
    for (const struct plan_job *job = which->jobs; job < which->jobs + which->job_count; job++) {
        bool is_off = plan_job_is_off(job);

        if (sent < result->n_jobs)
            *ARENA_PUSH(arena, whole->jobs, whole->n_jobs) =
                is_off ? wire_new(arena, &iolab__job_result__descriptor) : result->jobs[sent];
        may_measure_nothing |= plan_job_value(job, "create_only") != NULL;
        sent += !is_off;
    }
    return inspect_result(result, sent, may_measure_nothing, err) ? NULL : whole;
}
