#include "agent/worker/tally.h"

#include <string.h>

#include "agent/worker/facts.h"
#include "proto/wire.h"

static const char *const phase_names[PHASES] = {"create", "open", "allocate", "map",   "ramp",
                                                "run",    "sync", "unmap",    "verify"};

static const char *const cost_names[COSTS] = {"cpu_ns", "minor_faults", "major_faults",
                                              "voluntary_switches", "involuntary_switches"};

static const char *const residence_names[RESIDENCES] = {
    "bytes", "resident_bytes", "locked_bytes", "huge_bytes", "distinct_pages", "segments"};

/* The threads of one job. */
struct team {
    struct runner *const *runners;
    size_t count;
};

static void add_measurement(struct team team, enum direction direction, Iolab__JobResult *job,
                            struct arena *arena)
{
    struct account total = team.runners[0]->measured[direction];
    Iolab__Measurement *measurement;

    for (size_t i = 1; i < team.count; i++) {
        const struct account *account = &team.runners[i]->measured[direction];

        total.ops += account->ops;
        total.bytes += account->bytes;
        histogram_merge(total.latency, account->latency);
        if (total.service)
            histogram_merge(total.service, account->service);
    }
    measurement = WIRE_ADD(arena, job, measurements, &iolab__measurement__descriptor);
    WIRE_SET(measurement, direction, (Iolab__Direction)direction);
    WIRE_SET(measurement, ops, total.ops);
    WIRE_SET(measurement, bytes, total.bytes);
    measurement->latency = histogram_encode(total.latency, arena);
    if (total.service)
        measurement->service = histogram_encode(total.service, arena);
}

/* Threads go through a phase side by side, so the job's is the longest. */
static void add_phases(struct team team, uint64_t create_time, Iolab__JobResult *job,
                       struct arena *arena)
{
    for (enum phase which = 0; which < PHASES; which++) {
        uint64_t longest = which == PHASE_CREATE ? create_time : 0;
        Iolab__Phase *phase;

        for (size_t i = 0; i < team.count; i++)
            longest = MAX(longest, team.runners[i]->phases[which]);
        if (!longest)
            continue;
        phase = WIRE_ADD(arena, job, phases, &iolab__phase__descriptor);
        phase->name = arena_strdup(arena, phase_names[which]);
        WIRE_SET(phase, duration, longest);
    }
}

static uint64_t duration_of(struct team team)
{
    uint64_t first = UINT64_MAX, last = 0, longest = 0;

    for (size_t i = 0; i < team.count; i++) {
        if (!team.runners[i]->began)
            continue;
        first = MIN(first, team.runners[i]->began);
        last = MAX(last, team.runners[i]->ended - team.runners[i]->checking_time);
        longest = MAX(longest, team.runners[i]->ended - team.runners[i]->checking_time -
                                   team.runners[i]->began);
    }
    if (team.runners[0]->job->like_fio)
        return longest;
    return last ? last - first : 0;
}

static void name_targets(struct team team, Iolab__JobResult *job, struct arena *arena)
{
    struct text names = {0}, filesystems = {0};
    const Worker__Target **seen = NULL;
    size_t seen_count = 0;

    for (size_t t = 0; t < team.count && team.runners[t]->layout->files; t++) {
        const struct thread_layout *thread = team.runners[t]->layout;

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

static uint64_t measured_ops(const struct runner *runner)
{
    return runner->measured[DIR_READ].ops + runner->measured[DIR_WRITE].ops;
}

/* Helpers' time cannot be traced to a job, so each operation that they may have served gets a part.
 */
static double helper_cpu_per_op(const struct crew *crew)
{
    uint64_t ops = 0;

    for (size_t i = 0; i < crew->count; i++)
        if (crew->runners[i]->loop.engine->uses_helpers)
            ops += measured_ops(crew->runners[i]) + crew->runners[i]->unmeasured.ops;
    return ops ? (double)crew->helper_cpu / (double)ops : 0;
}

static uint64_t cpu_of(struct team team, double helper_cpu)
{
    uint64_t cpu = 0;

    for (size_t i = 0; i < team.count; i++) {
        cpu += team.runners[i]->costs[COST_CPU_NS];
        if (team.runners[i]->loop.engine->uses_helpers)
            cpu += (uint64_t)(helper_cpu * (double)measured_ops(team.runners[i]));
    }
    return cpu;
}

static void add_counter(Iolab__Result *result, char *name, uint64_t value, struct arena *arena)
{
    Iolab__Counter *counter = WIRE_ADD(arena, result, counters, &iolab__counter__descriptor);

    counter->name = name;
    WIRE_SET(counter, value, value);
}

static void add_costs(const struct crew *crew, Iolab__Result *result, struct arena *arena)
{
    for (enum cost cost = 0; cost < COSTS; cost++) {
        uint64_t total = 0;

        for (size_t i = 0; i < crew->count; i++)
            total += crew->runners[i]->costs[cost];
        add_counter(result, arena_strdup(arena, cost_names[cost]), total, arena);
    }
}

struct spans {
    struct span *list;
    size_t count;
};

static void add_residence(Iolab__Result *result, const char *whose, struct spans spans,
                          struct arena *arena)
{
    uint64_t values[RESIDENCES];

    if (!spans.count)
        return;
    os_inspect_memory(spans.list, spans.count, values);
    for (size_t i = 0; i < RESIDENCES; i++)
        if (values[i] != COUNTER_ABSENT)
            add_counter(result, arena_printf(arena, "%s_%s", whose, residence_names[i]), values[i],
                        arena);
}

void tally_memory(const struct crew *crew, Iolab__Result *result, struct arena *arena)
{
    struct spans buffers = {0}, mappings = {0};

    for (size_t t = 0; t < crew->count; t++) {
        const struct runner *runner = crew->runners[t];

        for (size_t i = 0; i < runner->buffers.count; i++)
            *ARENA_PUSH(arena, buffers.list, buffers.count) =
                (struct span){runner->buffers.each[i], runner->buffers.size};
        for (size_t i = 0; runner->loop.engine->mapping && i < runner->layout->file_count; i++)
            *ARENA_PUSH(arena, mappings.list, mappings.count) = loop_mapping(&runner->loop, i);
    }
    add_residence(result, "buffer", buffers, arena);
    add_residence(result, "map", mappings, arena);
}

void tally(const struct crew *crew, const struct layout *layout, const uint64_t *create_times,
           Iolab__Result *result, struct arena *arena)
{
    double helper_cpu = helper_cpu_per_op(crew);
    struct team team = {crew->runners, 0};

    for (size_t index = 0; index < layout->workload->n_jobs; index++) {
        const Iolab__Job *job = layout->workload->jobs[index];
        Iolab__JobResult *out = WIRE_ADD(arena, result, jobs, &iolab__job_result__descriptor);

        team = (struct team){team.runners + team.count, (size_t)job->numjobs};
        name_targets(team, out, arena);
        WIRE_SET(out, duration, duration_of(team));
        WIRE_SET(out, cpu, cpu_of(team, helper_cpu));
        add_phases(team, create_times[index], out, arena);
        for (enum direction direction = 0; direction < DIRECTIONS; direction++)
            if (job_does(job, direction))
                add_measurement(team, direction, out, arena);
    }
    for (size_t i = 0; i < crew->count; i++)
        WIRE_SET(result, start_error, MAX(result->start_error, crew->runners[i]->lateness));
    add_costs(crew, result, arena);
}
