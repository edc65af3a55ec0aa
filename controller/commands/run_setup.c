/* From a command line, and perhaps a stored run, to a dispatch that is ready to start. */
#include "controller/commands/run.h"

#include <errno.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "controller/dataset.h"
#include "controller/fleet/home.h"
#include "controller/fleet/turns.h"
#include "controller/plan/params.h"
#include "controller/store/claim.h"
#include "controller/store/record.h"
#include "proto/wire.h"

/* Each trial's identity and its order come from these two. */
static int draw_lots(struct run *run, struct dispatch_setup *setup, struct error *err)
{
    struct arena *arena = &run->call->arena;
    uint32_t words[5];

    if (getentropy(words, sizeof words))
        return fail_code(err, errno, "cannot get random numbers");
    setup->uuid = run->mode >= RUN_RESUME
                      ? arena_strdup(arena, row_text(run->precedent, "uuid"))
                      : arena_printf(arena, "%08x-%04x-4%03x-%04x-%04x%08x", words[0],
                                     words[1] >> 16, words[1] & 0xfff, (words[2] >> 18) | 0x8000,
                                     words[2] & 0xffff, words[3]);
    setup->seed = run->precedent ? (uint64_t)row_integer(run->precedent, "seed") : words[4];
    return invocation_number(run->call, "seed", 0, INT64_MAX, &setup->seed, err);
}

static char *own_name(struct arena *arena)
{
    const struct passwd *user = getpwuid(getuid());

    return arena_printf(arena, "%s@%s (process %d)", user ? user->pw_name : "someone",
                        home_host_name(arena), (int)getpid());
}

static int recall_precedent(struct run *run, struct error *err)
{
    struct invocation *call = run->call;
    struct selection runs;
    int64_t id;

    run->store = invocation_open_store(call, STORE_READ, err);
    if (!run->store || selection_resolve(run->store, call->operands.list, call->operands.count,
                                         &runs, &call->arena, err))
        return -1;
    if (runs.count != 1)
        return fail(err, "that is %zu runs; name one", runs.count);
    if (!(run->precedent = record_recall(run->store, runs.ids, err)))
        return -1;
    id = row_integer(run->precedent, "id");
    store_close(run->store);
    run->store = NULL;
    if (!run_is_ours(run->precedent))
        return fail(err, "run %lld was imported from fio; give its job file to `iolab run`",
                    (long long)id);
    /* After a reboot, a device's name may be another disk's. */
    if (run->mode == RUN_RESUME && !invocation_value(call, "destroy-data") &&
        json_object_get(json_object_get(run->precedent, "setting"), "destroy_data"))
        return fail(err, "run %lld had --destroy-data; check its targets, and give that again",
                    (long long)id);
    run->id = run->mode >= RUN_RESUME ? id : 0;
    json_object_update_missing(run->labels, json_object_get(run->precedent, "labels"));
    return params_restore_plan(&run->plan, run->precedent, err)
               ? fail_at(err, "run %lld", (long long)id)
               : 0;
}

static int load_plan(struct run *run, struct error *err)
{
    const struct invocation *call = run->call;

    if (run->mode != RUN_NEW)
        return recall_precedent(run, err);
    if (!call->plan.source && !call->plan.flag_count)
        return fail(err, "name a plan, as in `iolab run disk-survey`; `iolab plan` lists the "
                         "built-in ones");
    return invocation_load_plan(call, &run->plan, err);
}

static int open_store(struct run *run, struct error *err)
{
    run->store = invocation_open_store(run->call, STORE_WRITE, err);
    return !run->store || (run->id && claim_run(run->store, run->id, err)) ? -1 : 0;
}

struct recollection {
    struct dispatch *dispatch;
    json_t *places; /* of the machines, by name */
    size_t trials;  /* that were theirs */
    Iolab__Opened *earlier;
};

static void recall_trial(void *context, json_t *row)
{
    struct recollection *recollection = context;
    const json_t *place = json_object_get(recollection->places, row_text(row, "machine"));
    struct turn turn = {(uint32_t)row_integer(row, "case_index"),
                        (uint32_t)row_integer(row, "round")};
    enum trial_status status = 0;

    while (status < TRIAL_PENDING &&
           strcmp(trial_status_name(status), row_text(row, "status")) != 0)
        status++;
    recollection->trials += place != NULL;
    if (place)
        turns_recall(recollection->dispatch, (size_t)json_integer_value(place), turn, status);
}

static void recall_target_fact(void *context, json_t *row)
{
    const struct recollection *recollection = context;
    const json_t *place = json_object_get(recollection->places, row_text(row, "machine"));
    struct arena *arena = &recollection->dispatch->arena;
    Iolab__Opened *opened = place ? &recollection->earlier[json_integer_value(place)] : NULL;
    Iolab__Fact *fact = place ? WIRE_ADD(arena, opened, facts, &iolab__fact__descriptor) : NULL;

    if (!fact)
        return;
    opened->boot_id = arena_strdup(arena, row_text(row, "boot_id"));
    fact->target = arena_strdup(arena, row_text(row, "target"));
    fact->name = arena_strdup(arena, row_text(row, "name"));
    fact->value = arena_strdup(arena, row_text(row, "value"));
}

/* What the store knows of the machines: their targets, and if it is a resume, their trials. */
static int recall_machines(struct run *run, struct error *err)
{
    struct recollection recollection = {&run->dispatch, json_object(), 0, NULL};
    int status;

    run->earlier = recollection.earlier =
        arena_calloc(&run->call->arena, run->machines.count, sizeof(Iolab__Opened));

    for (size_t i = 0; i < run->machines.count; i++)
        json_object_set_new(recollection.places, run->machines.list[i].name,
                            json_integer((json_int_t)i));
    status = store_query(run->store, "recall_targets", ARGS(SQL_INT(run->id)),
                         &(struct row_visitor){NULL, recall_target_fact, &recollection}, err) ||
             store_query(run->store, "list_statuses", ARGS(SQL_INT(run->id)),
                         &(struct row_visitor){NULL, recall_trial, &recollection}, err);
    json_decref(recollection.places);
    for (size_t i = 0; run->id && i < run->machines.count; i++)
        run->dispatch.members[i].first = run->earlier[i].n_facts ? &run->earlier[i] : NULL;
    if (!status && run->id && recollection.trials != run->dispatch.count * run->dispatch.turn_count)
        return fail(err, "run %lld used agents of its own on another host; resume it there",
                    (long long)run->id);
    return status ? -1 : 0;
}

int run_set_up(struct run *run, struct error *err)
{
    struct invocation *call = run->call;
    const char *lease = invocation_value(call, "lease");
    struct dispatch_setup setup = {
        .plan = &run->plan,
        .machines = &run->machines,
        .keys = &run->keys,
        .controller = own_name(&call->arena),
        .attempt = 1,
        .destroy_data = invocation_value(call, "destroy-data") != NULL,
        .waits = invocation_value(call, "wait") != NULL,
        .only_collects = run->mode == RUN_STOP,
        .hooks = {run_store_outcomes, run_tell_trouble, run_tell_joined, run_show_progress,
                  run_is_stopped, run},
    };

    if ((lease && lease_parse(lease, &setup.lease, err)) ||
        !(run->labels = invocation_pairs(call, "label", err)) || load_plan(run, err) ||
        draw_lots(run, &setup, err) || home_keys(&run->keys, err) ||
        (run->id && open_store(run, err)) || run_find_machines(run, &setup, err) ||
        (!run->id && !invocation_value(call, "dry-run") && open_store(run, err)) ||
        !(setup.interrupt = wake_on_interrupt(err)))
        return -1;
    if (setup.destroy_data)
        json_object_set_new(run->setting, "destroy_data", json_true());
    setup.turns = run->turns = rounds_shuffle(&run->plan, setup.seed);
    if (dispatch_open(&run->dispatch, &setup, err))
        return -1;
    return run->store ? recall_machines(run, err) : 0;
}
