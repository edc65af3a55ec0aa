#include "agent/worker/result.h"

#include <string.h>

#include "agent/worker/facts.h"
#include "proto/wire.h"

static const char *const cost_names[COSTS] = {
    [COST_CPU_NS] = "cpu_ns",
    [COST_MINOR_FAULTS] = "minor_faults",
    [COST_MAJOR_FAULTS] = "major_faults",
    [COST_VOLUNTARY_SWITCHES] = "voluntary_switches",
    [COST_INVOLUNTARY_SWITCHES] = "involuntary_switches",
};

static const char *const residency_names[RESIDENCY_COUNTERS] = {
    [RESIDENCY_BYTES] = "bytes",
    [RESIDENCY_RESIDENT_BYTES] = "resident_bytes",
    [RESIDENCY_LOCKED_BYTES] = "locked_bytes",
    [RESIDENCY_HUGE_BYTES] = "huge_bytes",
    [RESIDENCY_DISTINCT_PAGES] = "distinct_pages",
    [RESIDENCY_SEGMENTS] = "segments",
};

/* The threads of one job. */
struct job_threads {
    struct runner *const *runners;
    size_t count;
};

static void add_measurement(struct job_threads threads, enum direction direction,
                            Iolab__JobResult *job, struct arena *arena)
{
    struct op_stats total = threads.runners[0]->measured[direction];
    Iolab__Measurement *measurement;

    for (size_t i = 1; i < threads.count; i++) {
        const struct op_stats *stats = &threads.runners[i]->measured[direction];

        total.ops += stats->ops;
        total.bytes += stats->bytes;
        histogram_merge(total.latency, stats->latency);
        if (total.service)
            histogram_merge(total.service, stats->service);
    }
    measurement = WIRE_ADD(arena, job, measurements, &iolab__measurement__descriptor);
    WIRE_SET(measurement, direction, (Iolab__Direction)direction);
    WIRE_SET(measurement, ops, total.ops);
    WIRE_SET(measurement, bytes, operations[direction].moves_data ? total.bytes : 0);
    measurement->latency = histogram_encode(total.latency, arena);
    if (total.service)
        measurement->service = histogram_encode(total.service, arena);
}

/* Threads go through a phase side by side, so the job's is the longest. */
static void add_phases(struct job_threads threads, uint64_t create_time, Iolab__JobResult *job,
                       struct arena *arena)
{
    for (enum phase which = 0; which < PHASES; which++) {
        uint64_t longest = which == PHASE_CREATE ? create_time : 0;
        Iolab__Phase *phase;

        for (size_t i = 0; i < threads.count; i++)
            longest = MAX(longest, threads.runners[i]->phases[which]);
        if (!longest)
            continue;
        phase = WIRE_ADD(arena, job, phases, &iolab__phase__descriptor);
        phase->name = arena_strdup(arena, phase_name(which));
        WIRE_SET(phase, duration, longest);
    }
}

static uint64_t duration_of(struct job_threads threads)
{
    uint64_t first = UINT64_MAX, last = 0, longest = 0;

    for (size_t i = 0; i < threads.count; i++) {
        if (!threads.runners[i]->began)
            continue;
        first = MIN(first, threads.runners[i]->began);
        last = MAX(last, threads.runners[i]->ended - threads.runners[i]->checking_time);
        longest = MAX(longest, threads.runners[i]->ended - threads.runners[i]->checking_time -
                                   threads.runners[i]->began);
    }
    if (threads.runners[0]->job->like_fio)
        return longest;
    return last ? last - first : 0;
}

static void name_targets(struct job_threads threads, Iolab__JobResult *job, struct arena *arena)
{
    struct text names = {0}, filesystems = {0};
    const Worker__Target **seen = NULL;
    size_t seen_count = 0;

    for (size_t t = 0; t < threads.count && threads.runners[t]->layout->files; t++) {
        const struct thread_layout *thread = threads.runners[t]->layout;

        for (size_t f = 0; f < thread->file_count; f++) {
            const Worker__Target *target = thread->files[f]->place.target;
            const char *type;
            size_t at = 0;

            while (at < seen_count && seen[at] != target)
                at++;
            if (at < seen_count)
                continue;
            *ARENA_PUSH(arena, seen, seen_count) = target;
            text_join(&names, ":", target->name);
            type = facts_mount(target, arena).type;
            if (!strstr(arena_printf(arena, ":%s:", text_string(&filesystems)),
                        arena_printf(arena, ":%s:", type)))
                text_join(&filesystems, ":", type);
        }
    }
    if (seen_count) {
        job->target = text_finish(&names, arena);
        job->filesystem = text_finish(&filesystems, arena);
    }
}

/* A program's runner has no engine. */
static bool uses_helpers(const struct runner *runner)
{
    return runner->loop.engine && runner->loop.engine->uses_helpers;
}

static uint64_t measured_ops(const struct runner *runner)
{
    uint64_t ops = 0;

    for (enum direction direction = 0; direction < DIRECTIONS; direction++)
        if (operations[direction].is_main)
            ops += runner->measured[direction].ops;
    return ops;
}

/*
 * The CPU time of the engines' helper threads cannot be traced to a job, so it is divided evenly
 * among the operations of the jobs whose engines use helpers.
 */
static double helper_cpu_per_op(const struct thread_group *group)
{
    uint64_t ops = 0;

    for (size_t i = 0; i < group->count; i++)
        if (uses_helpers(group->runners[i]))
            ops += measured_ops(group->runners[i]) + group->runners[i]->unmeasured.ops;
    return ops ? (double)group->helper_cpu / (double)ops : 0;
}

static uint64_t cpu_of(struct job_threads threads, double helper_cpu)
{
    uint64_t cpu = 0;

    for (size_t i = 0; i < threads.count; i++) {
        cpu += threads.runners[i]->costs[COST_CPU_NS];
        if (uses_helpers(threads.runners[i]))
            cpu += (uint64_t)(helper_cpu * (double)measured_ops(threads.runners[i]));
    }
    return cpu;
}

static Iolab__Budget *budget_of(struct job_threads threads, struct arena *arena)
{
    const struct time_use **uses = arena_calloc(arena, threads.count, sizeof(struct time_use *));

    for (size_t i = 0; i < threads.count; i++)
        uses[i] = &threads.runners[i]->time_use;
    return time_use_budget(uses, threads.count, arena);
}

static void add_counter(Iolab__Result *result, char *name, uint64_t value, struct arena *arena)
{
    Iolab__Counter *counter = WIRE_ADD(arena, result, counters, &iolab__counter__descriptor);

    counter->name = name;
    WIRE_SET(counter, value, value);
}

static void add_costs(const struct thread_group *group, Iolab__Result *result, struct arena *arena)
{
    for (enum cost cost = 0; cost < COSTS; cost++) {
        uint64_t total = 0;

        for (size_t i = 0; i < group->count; i++)
            total += group->runners[i]->costs[cost];
        add_counter(result, arena_strdup(arena, cost_names[cost]), total, arena);
    }
}

struct spans {
    struct span *list;
    size_t count;
};

static void add_residency(Iolab__Result *result, const char *whose, struct spans spans,
                          struct arena *arena)
{
    uint64_t values[RESIDENCY_COUNTERS];

    if (!spans.count)
        return;
    os_inspect_memory(spans.list, spans.count, values);
    for (size_t i = 0; i < RESIDENCY_COUNTERS; i++)
        if (values[i] != COUNTER_ABSENT)
            add_counter(result, arena_printf(arena, "%s_%s", whose, residency_names[i]), values[i],
                        arena);
}

void result_add_residency(const struct thread_group *group, Iolab__Result *result,
                          struct arena *arena)
{
    struct spans buffers = {0}, mappings = {0};

    for (size_t t = 0; t < group->count; t++) {
        const struct runner *runner = group->runners[t];

        for (size_t i = 0; i < runner->buffers.count; i++)
            *ARENA_PUSH(arena, buffers.list, buffers.count) =
                (struct span){runner->buffers.each[i], runner->buffers.size};
        for (size_t i = 0;
             job_maps(runner->job) && !runner->job->map_each && i < runner->layout->file_count; i++)
            *ARENA_PUSH(arena, mappings.list, mappings.count) = loop_mapping(&runner->loop, i);
    }
    add_residency(result, "buffer", buffers, arena);
    add_residency(result, "map", mappings, arena);
}

void result_add_measurements(const struct thread_group *group, const struct layout *layout,
                             const uint64_t *create_times, Iolab__Result *result,
                             struct arena *arena)
{
    double helper_cpu = helper_cpu_per_op(group);
    struct job_threads threads = {group->runners, 0};

    for (size_t index = 0; index < layout->workload->n_jobs; index++) {
        const Iolab__Job *job = layout->workload->jobs[index];
        Iolab__JobResult *out = WIRE_ADD(arena, result, jobs, &iolab__job_result__descriptor);

        threads = (struct job_threads){threads.runners + threads.count, (size_t)job->numjobs};
        name_targets(threads, out, arena);
        WIRE_SET(out, duration, duration_of(threads));
        WIRE_SET(out, cpu, cpu_of(threads, helper_cpu));
        out->budget = budget_of(threads, arena);
        add_phases(threads, create_times[index], out, arena);
        for (enum direction direction = 0; direction < DIRECTIONS; direction++)
            if (job_does(job, direction) && !job->create_only)
                add_measurement(threads, direction, out, arena);
    }
    for (size_t i = 0; i < group->count; i++)
        WIRE_SET(result, start_error, MAX(result->start_error, group->runners[i]->lateness));
    add_costs(group, result, arena);
}
