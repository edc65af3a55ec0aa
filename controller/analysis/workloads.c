#include "controller/analysis/workloads.h"

#include "common/map.h"
#include "common/units.h"

struct gathering {
    struct workload workload;
    struct map trials, times;
};

static void add_trial(struct gathering *own, const struct budget *budget, struct stack_times times,
                      struct arena *scratch)
{
    struct workload *workload = &own->workload;

    if (times.count && !own->times.count)
        *workload = (struct workload){.batch = workload->batch};
    if (!times.count && own->times.count)
        return;
    workload->trials++;
    workload->samples += budget->samples;
    workload->lost_samples += budget->lost_samples;
    workload->ops += budget->data_ops > 0 ? budget->data_ops : budget->other_ops;
    for (enum part part = 0; part < PARTS; part++) {
        workload->parts_ns[part] += budget->parts_ns[part];
        workload->total_ns += budget->parts_ns[part];
    }
    FOR_EACH (time, times) {
        struct stack_time *sum = MAP_ITEM(
            &own->times, struct stack_time,
            TUPLE(decimal((int64_t)time->stack * THREAD_STATES + time->state).text), scratch);

        *sum = (struct stack_time){.state = time->state,
                                   .stack = time->stack,
                                   .duration_ns = sum->duration_ns + time->duration_ns,
                                   .stalled_ns = sum->stalled_ns + time->stalled_ns};
    }
}

static int costliest_first(const void *a, const void *b)
{
    const struct function_time *first = a, *second = b;
    int order = COMPARE(second->self_ns, first->self_ns);

    return order ? order : COMPARE(second->total_ns, first->total_ns);
}

static bool recurs(const struct stack *stack, size_t depth)
{
    for (size_t i = 0; i < depth; i++)
        if (stack->frames[i] == stack->frames[depth])
            return true;
    return false;
}

static void add_stack(struct map *functions, const struct profile *profile, const bool *mechanisms,
                      const struct stack_time *time, struct arena *scratch)
{
    const struct stack *stack = &profile->stacks.list[time->stack];
    size_t owner = stack->depth;

    while (owner && mechanisms[stack->frames[owner - 1]])
        owner--;
    owner = (owner ? owner : stack->depth) - 1;
    for (size_t depth = 0; depth <= owner; depth++) {
        const char *name = profile->functions.list[stack->frames[depth]];
        struct function_time *function = MAP_ITEM(
            functions, struct function_time, TUPLE(name, stack->is_helpers ? "h" : ""), scratch);

        function->name = name;
        function->is_helpers = stack->is_helpers;
        function->total_ns += recurs(stack, depth) ? 0 : time->duration_ns;
        function->self_ns += depth == owner ? time->duration_ns : 0;
        function->own_ns[time->state] += depth == owner ? time->duration_ns : 0;
    }
}

static struct workload finish(const struct gathering *own, const struct profile *profile,
                              const bool *mechanisms, struct arena *arena)
{
    struct workload workload = own->workload;
    struct arena scratch = {0};
    struct map functions = {0};

    for (size_t i = 0; i < own->times.count; i++) {
        *ARENA_PUSH(arena, workload.times.list, workload.times.count) =
            *(const struct stack_time *)own->times.items[i];
        add_stack(&functions, profile, mechanisms, own->times.items[i], &scratch);
    }
    for (size_t i = 0; i < functions.count; i++)
        *ARENA_PUSH(arena, workload.functions.list, workload.functions.count) =
            *(const struct function_time *)functions.items[i];
    SORT(workload.functions, costliest_first);
    arena_free(&scratch);
    return workload;
}

struct workloads workloads_make(const struct dataset *dataset, const struct profile *profile,
                                struct arena *arena)
{
    struct workloads workloads = {.profile = profile};
    struct arena scratch = {0};
    bool *mechanisms = arena_calloc(&scratch, profile->functions.count, sizeof *mechanisms);
    struct map all = {0};

    for (size_t i = 0; i < profile->functions.count; i++)
        mechanisms[i] = function_is_mechanism(profile->functions.list[i]);
    FOR_EACH (batch, *dataset) {
        struct gathering *own =
            MAP_ITEM(&all, struct gathering,
                     TUPLE(batch->run->number, batch->job->name, batch->job->variant), &scratch);

        own->workload.batch = own->workload.batch ? own->workload.batch : batch;
        for (size_t t = 0; t < batch->count; t++) {
            int64_t id = batch->trials[t].id;
            const struct budget *budget = profile_budget(profile, id, batch->job_position);

            if (budget &&
                map_add(&own->trials, TUPLE(decimal(id).text, decimal(batch->job_position).text),
                        &scratch))
                add_trial(own, budget, profile_times(profile, id, batch->job_position), &scratch);
        }
    }
    for (size_t i = 0; i < all.count; i++)
        if (((const struct gathering *)all.items[i])->workload.trials)
            *ARENA_PUSH(arena, workloads.list, workloads.count) =
                finish(all.items[i], profile, mechanisms, arena);
    arena_free(&scratch);
    return workloads;
}
