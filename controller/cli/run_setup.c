/* From a command line, and perhaps a stored run, to a dispatch that is ready to start. */
#include "controller/cli/run.h"

#include <pwd.h>
#include <sodium.h>
#include <unistd.h>
#include <uuid/uuid.h>

#include "controller/cli/guest_flags.h"
#include "controller/cli/recipe.h"
#include "controller/fleet/home.h"
#include "controller/model/bisection.h"
#include "controller/plan/design.h"
#include "controller/run/blocking.h"
#include "controller/store/claim.h"
#include "controller/store/runs.h"
#include "controller/store/selection.h"
#include "proto/bounds.h"

#define PREPARING_FOR_EACH_CPU 16

static char *own_name(struct arena *arena)
{
    const struct passwd *user = getpwuid(getuid());

    return arena_printf(arena, "%s@%s (process %d)", user ? user->pw_name : "someone",
                        home_host_name(arena), (int)getpid());
}

static int recall_run(struct running *own, struct error *err)
{
    struct invocation *call = own->call;
    struct run *run = &own->run;
    struct ids runs;

    own->store = invocation_open_store(call, STORE_READ, err);
    if (!own->store || selection_resolve(own->store, call->operands, &runs, &call->arena, err))
        return -1;
    if (runs.count != 1)
        return fail(err, "that is %zu runs; name one", runs.count);
    if (runs_recall(own->store, runs.list[0], run, &call->arena, err))
        return -1;
    store_close(own->store);
    own->store = NULL;
    if (run->tool == TOOL_CSV)
        return fail(err, "run %s was imported from CSV; run its benchmark again, and import that",
                    run->number);
    if (run->tool != TOOL_IOLAB)
        return fail(err, "run %s was imported from fio; give its job file to `iolab run`",
                    run->number);
    /* After a reboot, a device's name may be another disk's. */
    if (own->mode == RUN_RESUME && run->placement.destroy_data &&
        !invocation_value(call, "destroy-data"))
        return fail(err, "run %s had --destroy-data; check its targets, and give that again",
                    run->number);
    return design_restore(&own->plan, run, err) ? fail_at(err, "run %s", run->number) : 0;
}

static int load_plan(struct running *own, struct error *err)
{
    const struct invocation *call = own->call;

    if (own->mode != RUN_NEW)
        return recall_run(own, err);
    if (!call->plan.source && !call->plan.flag_count && !call->plan.program.count)
        return fail(err, "name a plan, as in `iolab run disk-survey`; `iolab plan` lists the "
                         "built-in ones");
    own->run.seed = randombytes_random();
    own->call->plan.wants_stacks = invocation_value(call, "guest");
    return invocation_load_plan(call, &own->plan, err);
}

/* A rerun keeps its precedent's seed, labels and placement, except as the command line says. It
 * does not keep a bisection's finding, which it may contradict. */
static int describe_new_run(struct running *own, struct error *err)
{
    struct arena *arena = &own->call->arena;
    struct run *run = &own->run;
    struct properties labels;
    char text[UUID_STR_LEN];
    uuid_t uuid;

    if (invocation_pairs(own->call, "label", &labels, err))
        return -1;
    FOR_EACH (label, run->labels)
        if (!properties_get(labels, label->name) &&
            !words_contain(LABEL_OF_CULPRIT " " LABEL_OF_COMMAND, label->name))
            properties_set(&labels, label->name, label->value, arena);
    uuid_generate_random(uuid);
    uuid_unparse_lower(uuid, text);
    *run = (struct run){.number = run->number,
                        .uuid = arena_strdup(arena, text),
                        .command = own->call->command_line,
                        .version = IOLAB_VERSION,
                        .lab = home_lab(&own->keys, arena),
                        .seed = run->seed,
                        .labels = labels,
                        .placement = run->placement};
    design_describe(&own->plan, run, arena);
    if (own->mode == RUN_NEW)
        run->inquiry.recipe = recipe_of(own->call, &own->plan);
    return invocation_number(own->call, "seed", 0, INT64_MAX, &run->seed, err);
}

static int open_store(struct running *own, struct error *err)
{
    own->store = invocation_open_store(own->call, STORE_WRITE, err);
    return !own->store || (own->run.id && claim_run(own->store, own->run.id, err)) ? -1 : 0;
}

int run_set_up(struct running *own, struct dispatch_hooks hooks, struct error *err)
{
    struct invocation *call = own->call;
    const char *lease = invocation_value(call, "lease");
    bool is_stored = own->mode == RUN_RESUME || own->mode == RUN_STOP;
    struct dispatch_setup setup = {
        &own->plan,
        &own->run,
        .members = {&own->machines, &own->keys, .controller = own_name(&call->arena),
                    .destroy_data = invocation_value(call, "destroy-data") != NULL,
                    .waits = invocation_value(call, "wait") != NULL,
                    .only_collects = own->mode == RUN_STOP},
        .hooks = hooks,
    };

    if ((lease && lease_parse(lease, &setup.members.lease, err)) ||
        guest_flags_read_patience(call, &setup.boot_patience, err) || load_plan(own, err) ||
        home_keys(&own->keys, err) || (is_stored ? open_store : describe_new_run)(own, err) ||
        run_read_inquiry(own, err) || run_find_machines(own, err) || run_check_inquiry(own, err) ||
        (!is_stored && !invocation_value(call, "dry-run") && open_store(own, err)) ||
        !(setup.interrupt = wake_on_interrupt(err)))
        return -1;
    own->run.placement.destroy_data = setup.members.destroy_data;
    /* A guest's disks are its own, and are thrown away. */
    setup.members.destroy_data |= own->guest != NULL;
    setup.store = own->store;
    /* Hundreds of agents on one machine are all ready sooner if they do not all compete. */
    setup.most_preparing =
        own->local.count ? PREPARING_FOR_EACH_CPU * (size_t)sysconf(_SC_NPROCESSORS_ONLN) : 0;
    setup.more_rounds = own->more_rounds;
    setup.working_directory = own->guest ? NULL : own->run.placement.here;
    if (!is_stored)
        own->run.inquiry.blocking = blocking_find(&own->plan, &own->run, &call->arena);
    setup.members.uuid = arena_strdup(&call->arena, own->run.uuid);
    return dispatch_open(&own->dispatch, &setup, err);
}
