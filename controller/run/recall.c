/* What the store knows of a run's machines: their targets, and in a resume, their trials. */
#include "controller/run/participants.h"

#include "controller/store/runs.h"
#include "proto/wire.h"

struct recollection {
    struct dispatch *dispatch;
    struct map places; /* of the machines, by name */
    size_t trials;     /* that were theirs */
};

static void recall_target(void *context, const char *machine, const char *boot_id,
                          const char *target, struct property stored)
{
    const struct recollection *recollection = context;
    const size_t *place = map_find(&recollection->places, TUPLE(machine));
    struct dispatch *dispatch = recollection->dispatch;
    struct participant *own = place ? &dispatch->participants[*place] : NULL;
    Iolab__Fact *fact =
        own ? WIRE_ADD(&dispatch->arena, own->earlier, facts, &iolab__fact__descriptor) : NULL;

    if (!fact)
        return;
    own->has_begun = dispatch->setup.run->id != 0;
    own->earlier->boot_id = arena_strdup(&dispatch->arena, boot_id ? boot_id : "");
    fact->target = arena_strdup(&dispatch->arena, target);
    fact->name = arena_strdup(&dispatch->arena, stored.name);
    fact->value = arena_strdup(&dispatch->arena, stored.value);
}

static void recall_trial(void *context, const char *machine, struct slot slot,
                         enum trial_status status)
{
    struct recollection *recollection = context;
    const size_t *place = map_find(&recollection->places, TUPLE(machine));

    recollection->trials += place != NULL;
    if (place && trial_status_is_final(status))
        scheduler_settle(&recollection->dispatch->scheduler, *place, slot, status);
}

int participants_recall(struct dispatch *dispatch, struct error *err)
{
    struct recollection recollection = {.dispatch = dispatch};
    const struct run *run = dispatch->setup.run;

    for (size_t i = 0; i < dispatch->names.count; i++) {
        *MAP_ITEM(&recollection.places, size_t, TUPLE(dispatch->names.list[i]), &dispatch->arena) =
            i;
        dispatch->participants[i].earlier = wire_new(&dispatch->arena, &iolab__opened__descriptor);
    }
    if (dispatch->setup.store &&
        runs_visit_past(dispatch->setup.store, run->id,
                        (struct past_visitor){recall_target, recall_trial, &recollection}, err))
        return -1;
    if (run->id && recollection.trials != dispatch->names.count * dispatch->scheduler.slot_count)
        return fail(err, "run %s %s", run->number,
                    run->placement.launched
                        ? "was on other hosts than those that came; give a --launch that names the "
                          "same ones, or start anew with `iolab rerun`"
                        : "used agents of its own on another host; resume it there");
    return 0;
}
