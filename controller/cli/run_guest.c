/* A run's own guest. Its flags are kept with the run, so that a resume or a rerun has the same. */
#include "controller/cli/run.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

#include "controller/cli/guest_flags.h"
#include "controller/cli/run_programs.h"
#include "controller/run/boots.h"

#define KEPT_FLAGS "guest dir " GUEST_SETTINGS " " GUEST_LISTS

int run_refuse_guest_flags(const struct invocation *call, struct error *err)
{
    for (size_t i = 0; i < call->flag_count; i++)
        if (words_contain(GUEST_SETTINGS " " GUEST_LISTS, call->flags[i].name))
            return fail(err, "--%s describes a guest; add --guest, or drop it",
                        call->flags[i].name);
    return 0;
}

static int refuse_other_machines(const struct invocation *call, struct error *err)
{
    for (size_t i = 0; i < call->flag_count; i++)
        if (words_contain("on local device launch count listen", call->flags[i].name))
            return fail(err,
                        "--%s is not for a guest, which is a machine of its own; "
                        "drop one of --%s and --guest",
                        call->flags[i].name, call->flags[i].name);
    return 0;
}

/* Each is NAME=VALUE. Those of the command line replace any of the same name. */
static void recall_flags(struct invocation *call, struct words kept)
{
    struct invocation typed = *call;

    FOR_EACH (flag, kept) {
        char *value = arena_strdup(&call->arena, *flag);
        const char *name = strsep(&value, "=");

        if (value && words_contain(KEPT_FLAGS, name) && !invocation_value(&typed, name))
            *ARENA_PUSH(&call->arena, call->flags, call->flag_count) =
                (struct plan_flag){name, value, false};
    }
}

static struct words keep_flags(struct invocation *call)
{
    struct words kept = {0};

    for (size_t i = 0; i < call->flag_count; i++)
        if (words_contain(KEPT_FLAGS, call->flags[i].name))
            *ARENA_PUSH(&call->arena, kept.list, kept.count) =
                arena_printf(&call->arena, "%s=%s", call->flags[i].name, call->flags[i].value);
    return kept;
}

/* Each is NAME=PATH, for a flag of the agent's. The file goes into the guest with its grant. */
static void carry_granted(struct guest_setup *setup, const char *flag, struct words grants,
                          struct arena *arena)
{
    FOR_EACH (grant, grants) {
        int name = (int)strcspn(*grant, "=");

        *ARENA_PUSH(arena, setup->grants.list, setup->grants.count) =
            (struct guest_grant){flag, arena_strndup(arena, *grant, (size_t)name),
                                 *grant + name + ((*grant)[name] == '=')};
    }
}

int run_open_guest(struct running *own, struct error *err)
{
    struct invocation *call = own->call;
    struct placement *placement = &own->run.placement;
    struct guest_setup *setup = ARENA_NEW(&call->arena, struct guest_setup);
    const struct placement before = *placement;
    char here[PATH_MAX];

    if (!realpath(".", here))
        return fail_code(err, errno, "cannot use the current directory");
    setup->name = "guest";
    setup->here =
        before.guest.count && before.here ? before.here : arena_strdup(&call->arena, here);
    setup->controller = own->keys.public_key;
    recall_flags(call, before.guest);
    *placement = (struct placement){true, .here = setup->here};
    own->machines = (struct machines){ARENA_NEW(&call->arena, struct machine), 1};
    if (refuse_other_machines(call, err) || guest_flags_read(call, setup, err) ||
        run_grant_programs(own, &before, err))
        return -1;
    carry_granted(setup, "allow-program", placement->programs, &call->arena);
    carry_granted(setup, "knob", invocation_values(call, "knob"), &call->arena);
    if (!(own->guest = guest_open(setup, own->machines.list, err)) ||
        boots_check(&own->plan, &own->machines, err))
        return -1;
    /* A run is never finished under other emulation than it began with. */
    invocation_default(call, "accel", guest_is_emulated(own->guest) ? "tcg" : "kvm");
    placement->guest = keep_flags(call);
    return 0;
}
