/* The machines of a run: those that --on names, and agents of its own, here or launched. */
#include "controller/cli/run.h"

#include "controller/output/text/sentences.h"
#include "controller/run/boots.h"

static int check_size(const struct running *own, size_t machines, struct error *err)
{
    uint64_t trials =
        ((uint64_t)own->run.rounds + own->more_rounds) * own->plan.case_count * machines;

    /* A run that is only resumed has passed this, and may have had fewer cases in some rounds. */
    if (trials <= MAX_TRIALS || (own->run.id && !own->more_rounds))
        return 0;
    return fail(err, "the run would have %llu trials, and the limit is %d; lower %s, or sweep less",
                (unsigned long long)trials, MAX_TRIALS, own->more_rounds ? "--more" : "repeat");
}

static int refuse_flags_of_own_agents(const struct invocation *call, struct error *err)
{
    for (size_t i = 0; i < call->flag_count; i++) {
        const char *name = call->flags[i].name;

        if (words_contain("local dir device", name))
            return fail(err,
                        "--%s is for a run's own agents, and --on uses the lab's; drop one, and "
                        "choose among an agent's targets with --target",
                        name);
        if (words_contain(GRANT_FLAGS, name))
            return fail(err,
                        "--%s is for a run's own agents, and only its owner can grant that to one "
                        "of the lab's; give it to iolab-agent there, or to `iolab agents deploy`",
                        name);
    }
    return 0;
}

static int choose_from_lab(struct running *own, struct words given, struct error *err)
{
    struct invocation *call = own->call;
    struct placement *placement = &own->run.placement;
    struct machines all;

    if (!placement->launched && refuse_flags_of_own_agents(call, err))
        return -1;
    if (inventory_load(&all, &call->arena, err))
        return -1;
    /* Stored names are the machines' own, although one may since have become a tag too. */
    for (size_t i = 0; !invocation_value(call, "on") && i < all.count; i++)
        all.list[i].tag_count = 0;
    if (inventory_select(&all, spell_list(given, ",", &call->arena), &own->machines, &call->arena,
                         err))
        return -1;
    FOR_EACH (machine, own->machines)
        *ARENA_PUSH(&call->arena, placement->on.list, placement->on.count) = machine->name;
    return 0;
}

static int start_local(struct running *own, const struct placement *before, struct error *err)
{
    uint64_t count = MIN(MAX(before->local_count, 1), MAX_LOCAL_AGENTS);
    struct words flags = {0};

    if (invocation_value(own->call, "listen"))
        return fail(err,
                    "--listen is for agents that dial in; give --launch or --on too, or drop it");
    if (invocation_number(own->call, "local", 1, MAX_LOCAL_AGENTS, &count, err) ||
        check_size(own, (size_t)count, err) || run_grant_targets(own, before, &flags, err))
        return -1;
    own->run.placement.local_count = (unsigned)count;
    return local_start(&own->local, (size_t)count, flags, &own->keys.public_key, &own->machines,
                       &own->call->arena, err);
}

static bool gives_any(const struct invocation *call, const char *flags)
{
    for (size_t i = 0; i < call->flag_count; i++)
        if (words_contain(flags, call->flags[i].name))
            return true;
    return false;
}

/* A repeated run goes where it went before, except as the command line says. */
int run_find_machines(struct running *own, struct error *err)
{
    struct invocation *call = own->call;
    struct placement *placement = &own->run.placement;
    const struct placement before = *placement;
    bool is_launched =
        gives_any(call, "launch count") || (before.launched && !gives_any(call, "on local"));
    bool is_own = gives_any(call, "local dir device launch count");
    bool keeps_lab = !is_own || (is_launched && before.launched);
    struct words on = invocation_values_or(call, "on", keeps_lab ? before.on : (struct words){0});

    if (gives_any(call, "guest") ||
        (before.guest.count && !gives_any(call, "on local launch count")))
        return check_size(own, 1, err) ? -1 : run_open_guest(own, err);
    if (run_refuse_guest_flags(call, err))
        return -1;
    if (own->mode != RUN_NEW && !before.is_known && !is_own && !on.count)
        return fail(err, "run %s was imported; repeat it here with `iolab rerun` and --on or --dir",
                    own->run.number);
    *placement = (struct placement){.is_known = true};
    if (is_launched && run_read_launch(own, &before, err))
        return -1;
    if (!is_launched && !on.count)
        return start_local(own, &before, err) ? -1 : boots_check(&own->plan, &own->machines, err);
    if ((on.count && choose_from_lab(own, on, err)) ||
        check_size(own, own->machines.count + placement->launched, err) ||
        run_listen(own, &before, err))
        return -1;
    return boots_check(&own->plan, &own->machines, err);
}
