#include "controller/analysis/typical.h"

#include "controller/analysis/samples.h"

double *typical_figures(const struct dataset *dataset, struct batches batches, size_t metric_count,
                        struct arena *arena)
{
    double *figures = arena_calloc(arena, metric_count, sizeof *figures);

    for (size_t column = 0; column < metric_count; column++)
        figures[column] = samples_typical(dataset, batches, column);
    return figures;
}

struct group {
    struct arch_result result;
    struct map machines;
};

struct arch_results typical_of_arches(const struct dataset *dataset, size_t metric_count,
                                      struct arena *arena)
{
    struct map groups = {0}, arches = {0};
    struct arch_results results = {0};
    bool has_fleet = false;

    FOR_EACH (batch, *dataset) {
        const char *arch = facts_get(batch->facts, "arch");
        struct group *group;

        if (!arch)
            continue;
        group = MAP_ITEM(&groups, struct group,
                         TUPLE(batch->job->name, batch->job->variant, batch->run_case->key,
                               batch->operation->name, arch),
                         arena);
        group->result.arch = arch;
        group->result.machines += map_add(&group->machines, TUPLE(batch->machine), arena);
        *ARENA_PUSH(arena, group->result.batches.list, group->result.batches.count) = batch;
        has_fleet |= group->result.machines > 1;
        map_add(&arches, TUPLE(arch), arena);
    }
    for (size_t i = 0; has_fleet && arches.count > 1 && i < groups.count; i++) {
        struct arch_result result = ((struct group *)groups.items[i])->result;

        result.typical = typical_figures(dataset, result.batches, metric_count, arena);
        *ARENA_PUSH(arena, results.list, results.count) = result;
    }
    return results;
}
