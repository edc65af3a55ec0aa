#include "controller/run/participants.h"

#include <string.h>

#include "common/clock.h"
#include "controller/fleet/confirm.h"
#include "controller/fleet/inspect.h"
#include "controller/run/boots.h"
#include "controller/run/journal.h"
#include "controller/run/results.h"
#include "controller/run/setups.h"
#include "controller/run/stacks.h"
#include "controller/run/volumes.h"
#include "proto/bounds.h"
#include "proto/wire.h"

/* A resume finds its rounds stored already. */
static void on_planned(void *context, const struct slot *slots, size_t count)
{
    struct dispatch *dispatch = context;
    const struct run *run = dispatch->setup.run;

    if (!run->id || dispatch->scheduler.rounds > run->rounds)
        journal_add(&dispatch->journal,
                    (struct event){EVENT_PLANNED, .run = run->id ? run : NULL, .slots = slots,
                                   .slot_count = count, .machines = dispatch->names});
}

static void on_skipped(void *context, size_t machine, const struct slot *slot, struct ending why)
{
    journal_add_trial(context, machine, slot, why, NULL);
}

struct scheduler_listener participants_listener(struct dispatch *dispatch)
{
    return (struct scheduler_listener){on_planned, on_skipped, dispatch};
}

void participant_end_trial(struct dispatch *dispatch, struct member *member, struct ending ending,
                           const Iolab__Result *result)
{
    struct participant *own = &dispatch->participants[member->index];
    struct slot slot = scheduler_in_hand(&dispatch->scheduler, member->index);

    if (scheduler_finish(&dispatch->scheduler, member->index, ending.status))
        journal_add_trial(dispatch, member->index, &slot, ending, result);
    own->is_put_off = false;
    own->waits_until = own->spoilt = 0;
    member_set_state(&dispatch->members, member, MEMBER_STORING);
}

void participant_finish(struct dispatch *dispatch, size_t machine, struct ending ending,
                        struct words console)
{
    struct events *events = &dispatch->journal.events;
    size_t before = events->count;

    participant_end_trial(dispatch, &dispatch->members.list[machine], ending, NULL);
    if (events->count > before)
        events->list[before].console = console;
}

static bool on_crashed(void *context, struct member *member)
{
    return boots_take_loss(context, member->index);
}

void participant_tell(void *dispatch, const struct member *member, const char *text)
{
    const struct dispatch_hooks *hooks = &((struct dispatch *)dispatch)->setup.hooks;

    hooks->trouble(hooks->context, member->id.machine, text);
}

static void on_lost(void *context, struct member *member)
{
    struct dispatch *dispatch = context;

    if (member_has_trial_in_hand(member))
        participant_end_trial(dispatch, member, (struct ending){TRIAL_LOST, member->loss}, NULL);
    scheduler_lose(&dispatch->scheduler, member->index, member->loss);
}

/* A guest's filesystem is made and mounted as it boots, so its agent is not asked to. */
static void leave_out_filesystem(Iolab__Job *job)
{
    size_t kept = 0;

    for (size_t i = 0; i < job->n_settings; i++)
        if (!words_contain("mkfs mount", job->settings[i]->name))
            job->settings[kept++] = job->settings[i];
    job->n_settings = kept;
}

static Iolab__Case *case_message(const struct dispatch *dispatch, const struct member *member,
                                 size_t which, struct arena *arena, struct error *err)
{
    const Iolab__Welcome *welcome = member->link->welcome;
    struct machine_sizes sizes = {welcome->cpus, welcome->page_size, welcome->memory};
    Iolab__Case *message =
        plan_case_message(&dispatch->setup.plan->cases[which], &sizes, arena, err);

    for (size_t i = 0; message && member->link->machine->guest && i < message->n_jobs; i++)
        leave_out_filesystem(message->jobs[i]);
    if (message && dispatch->setup.working_directory)
        plan_anchor_directories(message, dispatch->setup.working_directory, arena);
    if (message && stacks_drop_unknown(welcome, message))
        dispatch->participants[member->index].lacks_stacks = true;
    return message;
}

/* A check needs only their summaries, and all the cases must fit in one message. */
static void leave_out_logs(Iolab__Case *message, struct arena *arena)
{
    for (Iolab__Job **job = message->jobs; job < message->jobs + message->n_jobs; job++) {
        if ((*job)->read_iolog) {
            (*job)->read_iolog = arena_copy(arena, (*job)->read_iolog, sizeof(Iolab__IoLog));
            (*job)->read_iolog->entries = NULL;
        }
    }
}

static int add_cases(void *context, const struct member *member, Iolab__Open *open,
                     struct arena *arena, struct error *err)
{
    const struct dispatch *dispatch = context;

    for (size_t i = 0; i < dispatch->setup.plan->case_count; i++) {
        Iolab__Case *message = case_message(dispatch, member, i, arena, err);

        if (!message)
            return -1;
        leave_out_logs(message, arena);
        *ARENA_PUSH(arena, open->cases, open->n_cases) = message;
    }
    return 0;
}

static void warn(struct participant *own, const char *text)
{
    if (text)
        *ARENA_PUSH(&own->arena, own->warnings.list, own->warnings.count) = text;
}

void participant_introduce(struct dispatch *dispatch, size_t machine)
{
    const struct participant *own = &dispatch->participants[machine];
    const char *name = dispatch->names.list[machine];

    if (own->opened)
        journal_add(&dispatch->journal, (struct event){EVENT_FACTS, name, own->opened->boot_id,
                                                       own->facts_digest, .opened = own->opened});
    FOR_EACH (warning, own->warnings)
        journal_add(&dispatch->journal, (struct event){EVENT_WARNING, name, .warning = *warning});
    if (dispatch->members.list[machine].state == MEMBER_IDLE)
        member_set_state(&dispatch->members, &dispatch->members.list[machine], MEMBER_STORING);
}

/* Events that are not yet stored may point into what it said before. */
static void take_facts(struct dispatch *dispatch, struct participant *own,
                       const Iolab__Opened *opened, struct arena *arena)
{
    const Iolab__Welcome *welcome =
        dispatch->members.list[own - dispatch->participants].link->welcome;
    Iolab__Opened facts = *opened;

    arena_move(&dispatch->journal.arena, &own->arena);
    arena_move(&own->arena, arena);
    own->opened = opened;
    own->facts_digest = inspect_digest_facts(NULL, opened->facts, opened->n_facts, &own->arena);
    own->warnings = (struct words){0};
    if (!own->has_begun) {
        warn(own, volumes_unmounted(own->earlier, opened, &own->arena));
        facts.n_cases = 0;
        own->earlier = wire_clone(&dispatch->arena, &facts.base);
        own->has_begun = true;
    }
    for (size_t i = 0; i < opened->n_notes; i++)
        warn(own, opened->notes[i]);
    if (!text_equal(welcome->version, IOLAB_VERSION))
        warn(own, arena_printf(&own->arena,
                               "its agent is version %.40s, and the controller is " IOLAB_VERSION
                               "; `iolab agents deploy` makes them the same",
                               welcome->version ? welcome->version : "unknown"));
    if (own->lacks_stacks)
        warn(own, STACKS_UNKNOWN);
}

/* What one kernel makes of a case says nothing of what another would, unless it is refused. */
static void take_checks(struct dispatch *dispatch, size_t machine, const Iolab__Opened *opened)
{
    const struct ending *before = dispatch->scheduler.lanes[machine].checks;
    size_t cases = dispatch->setup.plan->case_count;
    struct ending *checks = xcalloc(cases, sizeof *checks);
    bool is_booted = dispatch->participants[machine].booting.is_wanted;

    for (size_t i = 0; i < cases; i++) {
        const Iolab__Assessment *one = opened ? opened->cases[i] : NULL;

        if (one && (boots_suit(dispatch, machine, i) ||
                    (!before && !one->transient && one->status == IOLAB__STATUS__STATUS_REFUSED)))
            checks[i] = (struct ending){
                one->transient ? TRIAL_LOST : inspect_status(one->status),
                is_booted && one->error ? arena_strdup(&dispatch->arena, one->error) : one->error};
        else if (before)
            checks[i] = before[i];
    }
    scheduler_join(&dispatch->scheduler, machine, checks);
    free(checks);
}

void participant_join_unchecked(struct dispatch *dispatch, size_t machine)
{
    take_checks(dispatch, machine, NULL);
    member_set_state(&dispatch->members, &dispatch->members.list[machine],
                     dispatch->members.under_way ? MEMBER_STORING : MEMBER_IDLE);
}

static void go_on_after_boot(struct dispatch *dispatch, size_t machine)
{
    const struct scheduler *scheduler = &dispatch->scheduler;
    struct ending check =
        scheduler->lanes[machine].checks[scheduler_in_hand(scheduler, machine).case_index];

    participant_introduce(dispatch, machine);
    dispatch->setup.hooks.booted(dispatch->setup.hooks.context, machine);
    if (check.status == TRIAL_OK)
        participant_prepare(dispatch, machine);
    else
        participant_finish(dispatch, machine, check, (struct words){0});
}

/* A guest's disk is new at each boot. */
static void on_checked(void *context, struct member *member, const Iolab__Opened *opened,
                       struct arena *arena)
{
    struct dispatch *dispatch = context;
    struct participant *own = &dispatch->participants[member->index];
    const char *loss = member->loss, *moved = own->has_begun && !member->link->machine->guest
                                                  ? volumes_moved(own->earlier, opened, arena)
                                                  : NULL;
    size_t cases = dispatch->setup.plan->case_count;
    bool has_booted = member->state == MEMBER_BOOTING;

    if (opened->n_cases != cases)
        links_drop(&dispatch->members.links, member->index,
                   "it judged %zu cases of %zu; upgrade its agent", opened->n_cases, cases);
    else if (moved)
        member_dismiss(&dispatch->members, member, moved);
    if (opened->n_cases != cases || moved ||
        (has_booted && !boots_confirm(dispatch, member->index, opened)))
        return;
    take_facts(dispatch, own, opened, arena);
    setups_forget(dispatch, member->index);
    take_checks(dispatch, member->index, opened);
    member->loss = NULL;
    member->has_own_time = text_equal(confirm_fact(opened, "accel"), "tcg");
    if (has_booted && dispatch->members.under_way) {
        go_on_after_boot(dispatch, member->index);
        return;
    }
    member_set_state(&dispatch->members, member, MEMBER_IDLE);
    if (dispatch->members.under_way) {
        participant_introduce(dispatch, member->index);
        dispatch->setup.hooks.joined(dispatch->setup.hooks.context, member->index, loss);
    }
}

void participant_prepare(struct dispatch *dispatch, size_t machine)
{
    struct member *member = &dispatch->members.list[machine];
    struct slot slot;
    Iolab__Prepare prepare = IOLAB__PREPARE__INIT;
    struct arena arena = {0};
    struct error unused; /* the same message was made for its check */

    if (!boots_are_ready(dispatch, machine))
        return;
    slot = setups_next(dispatch, machine);
    WIRE_SET(&member->id, case_index, slot.case_index);
    WIRE_SET(&member->id, round, slot.round);
    WIRE_SET(&member->id, attempt, dispatch->attempt);
    WIRE_SET(&prepare, seed, scheduler_seed(&dispatch->scheduler, slot));
    prepare.facts_digest = dispatch->participants[machine].facts_digest;
    prepare.workload = case_message(dispatch, member, slot.case_index, &arena, &unused);
    dispatch->participants[machine].is_put_off = false;
    member_prepare(&dispatch->members, member, prepare, prepare.workload->jobs[0]->trial_timeout);
    arena_free(&arena);
}

struct member_handler participants_handler(struct dispatch *dispatch)
{
    return (struct member_handler){add_cases, on_checked,       results_take, on_crashed,
                                   on_lost,   participant_tell, dispatch};
}

/* Agents that take turns do not compete. */
void participants_compare(struct dispatch *dispatch)
{
    struct map users = {0};

    for (size_t i = 0;
         dispatch->setup.plan->schedule != SCHEDULE_SERIAL && i < dispatch->names.count; i++) {
        struct participant *own = &dispatch->participants[i];

        for (size_t u = 0; own->opened && own->opened->boot_id && u < own->opened->n_uses; u++) {
            const char *device = own->opened->uses[u]->device;
            const char **first = MAP_ITEM(&users, const char *, TUPLE(own->opened->boot_id, device),
                                          &dispatch->arena);

            *first = *first ? *first : dispatch->names.list[i];
            if (device && *first != dispatch->names.list[i])
                warn(own, arena_printf(&own->arena,
                                       "it shares one device, %s, with %s, so they compete; "
                                       "--schedule=serial has them take turns",
                                       device, *first));
        }
    }
}
