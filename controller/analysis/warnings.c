#include "controller/analysis/warnings.h"

#include "controller/analysis/differences.h"
#include "controller/analysis/doubts.h"
#include "controller/analysis/mentions.h"
#include "controller/analysis/turns.h"

static void add(struct warnings *warnings, struct warning warning, struct arena *arena)
{
    *ARENA_PUSH(arena, warnings->list, warnings->count) = warning;
}

void warnings_request(struct dataset *dataset)
{
    doubts_request(dataset);
}

void warnings_of_emulation(struct warnings *warnings, const struct dataset *dataset,
                           struct arena *arena)
{
    struct mentions machines = {0};

    FOR_EACH (batch, *dataset)
        if (text_equal(facts_get(batch->facts, "accel"), "tcg"))
            mentions_add(&machines, batch->machine, arena);
    if (machines.so_far.count)
        add(warnings, (struct warning){WARNING_EMULATED, .machines = machines.so_far}, arena);
}

/* A job's batches come in the order of their periods, so each is set against the one before. */
void warnings_of_results(struct warnings *warnings, struct dataset *dataset, struct arena *arena)
{
    struct map latest = {0};

    warnings_of_emulation(warnings, dataset, arena);
    FOR_EACH (batch, *dataset) {
        const struct batch **before =
            MAP_ITEM(&latest, const struct batch *,
                     TUPLE(batch->run->number, batch->machine, batch->target), arena);

        if (*before && (*before)->period.id >= batch->period.id)
            continue;
        if (*before && (*before)->facts != batch->facts)
            add(warnings,
                (struct warning){WARNING_CHANGED,
                                 {batch->machine, batch->machine, 1},
                                 .run_id = batch->run->id,
                                 .differences = differences_of_facts(*before, batch, arena)},
                arena);
        *before = batch;
    }
    doubts_find(warnings, dataset, arena);
}

/* A boot id is one running kernel's. */
static void warn_of_shared_hosts(struct warnings *warnings, const struct dataset *dataset,
                                 struct arena *arena)
{
    struct map hosts = {0};

    FOR_EACH (batch, *dataset)
        if (batch->period.boot_id && !text_equal(batch->period.boot_id, "unknown"))
            mentions_add(MAP_ITEM(&hosts, struct mentions, TUPLE(batch->period.boot_id), arena),
                         batch->machine, arena);
    for (size_t i = 0; i < hosts.count; i++) {
        const struct mentions *machines = hosts.items[i];

        if (machines->so_far.count > 1)
            add(warnings, (struct warning){WARNING_SHARED_HOST, .machines = machines->so_far},
                arena);
    }
}

void warnings_of_pairs(struct warnings *warnings, const struct dataset *dataset,
                       const struct pairs *pairs, struct arena *arena)
{
    FOR_EACH (pair, *pairs) {
        const struct side *sides[] = {&pair->baseline, &pair->other};
        struct differences found = differences_besides(dataset, pair, arena);

        if (found.count)
            add(warnings, (struct warning){WARNING_ALSO_DIFFER, .pair = pair, .differences = found},
                arena);
        if (turns_were_not_taken(pair))
            add(warnings, (struct warning){WARNING_NOT_IN_TURNS, .pair = pair}, arena);
        for (size_t s = 0; s < COUNT_OF(sides); s++)
            if ((found = differences_within(sides[s]->batches, pair->on_one_machine, arena)).count)
                add(warnings,
                    (struct warning){WARNING_POOLED, .pair = pair, .side = sides[s],
                                     .differences = found},
                    arena);
    }
    if (pairs->count)
        warn_of_shared_hosts(warnings, dataset, arena);
}

void warnings_of_drift(struct warnings *warnings, const struct comparison *comparison,
                       struct arena *arena)
{
    FOR_EACH (contrast, *comparison)
        if (contrast->basis == BASIS_DRIFT)
            return;
    if (comparison->count)
        add(warnings, (struct warning){.kind = WARNING_IDLE_DRIFT}, arena);
}
