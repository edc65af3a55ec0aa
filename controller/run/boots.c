#include "controller/run/boots.h"

#include "common/units.h"
#include "controller/fleet/confirm.h"
#include "controller/run/participants.h"
#include "proto/wire.h"

#define LAST_WORDS (3 * SECOND) /* for a console to say why its machine has gone */
#define MOST_FAILURES 2         /* of a level that has never come up */
#define GUEST_SILENCE 60        /* in seconds. Emulation on a busy host can pause for long */

/* How a level has fared on one machine. */
struct record {
    unsigned failures;
    const Iolab__Opened *first; /* its facts, once it has come up */
};

static struct booting *booting_of(const struct dispatch *dispatch, size_t machine)
{
    return &dispatch->participants[machine].booting;
}

static const struct machine *machine_at(const struct dispatch *dispatch, size_t machine)
{
    return &dispatch->setup.members.machines->list[machine];
}

static struct boot_level level_of(const struct dispatch *dispatch, size_t machine,
                                  size_t case_index)
{
    return boots_level(&dispatch->setup.plan->cases[case_index], machine_at(dispatch, machine));
}

static bool are_alike(struct boot_level a, struct boot_level b)
{
    return text_equal(a.kernel, b.kernel) && text_equal(a.arguments, b.arguments) &&
           text_equal(a.mkfs, b.mkfs) && text_equal(a.mount, b.mount);
}

static struct record *record_of(struct dispatch *dispatch, size_t machine)
{
    struct booting *own = booting_of(dispatch, machine);
    struct boot_level level = own->boot.level;

    return MAP_ITEM(&own->records, struct record,
                    TUPLE(level.kernel, level.arguments, level.mkfs, level.mount),
                    &dispatch->arena);
}

/* With one level, a single boot serves for all blocks. */
static uint64_t block_of(const struct dispatch *dispatch, size_t machine, struct slot slot)
{
    return booting_of(dispatch, machine)->has_levels ? scheduler_block(&dispatch->scheduler, slot)
                                                     : 0;
}

bool boots_suit(const struct dispatch *dispatch, size_t machine, size_t case_index)
{
    const struct booting *own = booting_of(dispatch, machine);

    return !own->is_wanted || (own->phase == BOOT_UP &&
                               are_alike(own->boot.level, level_of(dispatch, machine, case_index)));
}

/* It ends the trial in hand, if there is one yet. */
static void give_up(struct dispatch *dispatch, size_t machine, enum trial_status status,
                    const char *why)
{
    const struct dispatch_hooks *hooks = &dispatch->setup.hooks;
    struct booting *own = booting_of(dispatch, machine);
    struct member *member = &dispatch->members.list[machine];
    struct words console = boot_console(&own->boot, &dispatch->arena);
    struct ending ending = {status, arena_strdup(&dispatch->arena, why)};

    hooks->crashed(hooks->context, machine, own->boot.level, ending.error, console);
    if (own->phase == BOOT_STARTING) {
        own->failure = ending;
        own->last_words = console;
        record_of(dispatch, machine)->failures++;
    }
    own->phase = own->phase == BOOT_STARTING ? BOOT_FAILED : BOOT_NONE;
    boot_stop(&own->boot);
    member_stop_awaiting(&dispatch->members, member);
    if (dispatch->members.under_way && own->has_trial)
        participant_finish(dispatch, machine, ending, console);
    else
        participant_join_unchecked(dispatch, machine);
}

static void start(struct dispatch *dispatch, size_t machine, struct slot slot)
{
    struct booting *own = booting_of(dispatch, machine);
    const Iolab__Opened *opened = dispatch->participants[machine].opened;
    struct error err;

    own->phase = BOOT_STARTING;
    dispatch->participants[machine].is_put_off = false;
    own->block = block_of(dispatch, machine, slot);
    if (!own->boot_id && opened && opened->boot_id)
        own->boot_id = arena_strdup(&dispatch->arena, opened->boot_id);
    member_await_boot(&dispatch->members, &dispatch->members.list[machine]);
    if (boot_start(&own->boot, machine_at(dispatch, machine),
                   level_of(dispatch, machine, slot.case_index), dispatch->setup.boot_patience,
                   &err))
        give_up(dispatch, machine, TRIAL_LOST, err.text);
}

static void begin_guest(struct dispatch *dispatch, size_t machine)
{
    const struct scheduler *scheduler = &dispatch->scheduler;
    struct member *member = &dispatch->members.list[machine];
    uint64_t seconds = (dispatch->setup.boot_patience + SECOND - 1) / SECOND;
    size_t place = 0;

    dispatch->members.links.list[machine].most_unanswered =
        (unsigned)(seconds ? MIN(seconds, GUEST_SILENCE) : GUEST_SILENCE);
    while (place < scheduler->slot_count && !scheduler_needs(scheduler, machine, place))
        place++;
    if (place < scheduler->slot_count && !dispatch->setup.members.only_collects) {
        start(dispatch, machine, scheduler->slots[place]);
        return;
    }
    member_await_boot(&dispatch->members, member);
    member_stop_awaiting(&dispatch->members, member);
    participant_join_unchecked(dispatch, machine);
    if (dispatch->setup.members.only_collects)
        member_close(&dispatch->members, member);
}

void boots_begin(struct dispatch *dispatch)
{
    for (size_t machine = 0; machine < dispatch->members.count; machine++) {
        const struct machine *which = machine_at(dispatch, machine);
        struct booting *own = booting_of(dispatch, machine);

        for (size_t i = 0; (which->guest || which->boot) && i < dispatch->setup.plan->case_count;
             i++) {
            struct boot_level level = level_of(dispatch, machine, i);

            own->is_wanted |= level.kernel || level.arguments;
            own->has_levels |= !are_alike(level, level_of(dispatch, machine, 0));
        }
        dispatch->boots_any |= own->is_wanted;
        if (which->guest)
            begin_guest(dispatch, machine);
    }
}

/* Its later blocks end as its last one did, with no more boots. */
static void bar_level(struct dispatch *dispatch, size_t machine)
{
    const struct booting *own = booting_of(dispatch, machine);
    const struct record *record = record_of(dispatch, machine);

    for (size_t i = 0; !record->first && record->failures >= MOST_FAILURES &&
                       i < dispatch->setup.plan->case_count;
         i++)
        if (are_alike(own->boot.level, level_of(dispatch, machine, i)))
            scheduler_bar(&dispatch->scheduler, machine, i, own->failure);
}

bool boots_are_ready(struct dispatch *dispatch, size_t machine)
{
    struct slot slot = scheduler_in_hand(&dispatch->scheduler, machine);
    struct booting *own = booting_of(dispatch, machine);
    bool is_its_block = own->block == block_of(dispatch, machine, slot) &&
                        are_alike(own->boot.level, level_of(dispatch, machine, slot.case_index));

    if (!own->is_wanted || (is_its_block && own->phase == BOOT_UP))
        return true;
    own->has_trial = true;
    if (own->phase == BOOT_FAILED)
        bar_level(dispatch, machine);
    if (is_its_block && own->phase == BOOT_FAILED)
        participant_finish(dispatch, machine, own->failure, own->last_words);
    else if (!scheduler_needs(&dispatch->scheduler, machine,
                              dispatch->scheduler.lanes[machine].next))
        participant_finish(dispatch, machine, own->failure, (struct words){0});
    else
        start(dispatch, machine, slot);
    return false;
}

static struct words all_arguments(struct dispatch *dispatch, size_t machine, struct arena *arena)
{
    struct words all = {0};
    struct map seen = {0};

    for (size_t i = 0; i < dispatch->setup.plan->case_count; i++) {
        const char *arguments = level_of(dispatch, machine, i).arguments;

        if (arguments && map_add(&seen, TUPLE(arguments), arena))
            *ARENA_PUSH(arena, all.list, all.count) = arguments;
    }
    return all;
}

/* A machine takes a while to go down, and until then its old agent answers. */
bool boots_confirm(struct dispatch *dispatch, size_t machine, const Iolab__Opened *opened)
{
    struct booting *own = booting_of(dispatch, machine);
    struct arena arena = {0};
    struct record *record;
    struct error err;
    int status;

    if (own->phase != BOOT_STARTING || text_equal(opened->boot_id, own->boot_id))
        return false;
    record = record_of(dispatch, machine);
    own->boot_id = arena_strdup(&dispatch->arena, opened->boot_id ? opened->boot_id : "");
    (void)boot_has_ended(&own->boot);
    status = confirm_boot(&own->boot, opened, record->first,
                          all_arguments(dispatch, machine, &arena), &err);
    arena_free(&arena);
    if (status) {
        give_up(dispatch, machine, TRIAL_FAILED, err.text);
        return false;
    }
    own->phase = BOOT_UP;
    own->time_taken += monotonic_ns() - own->boot.began;
    own->count++;
    record->first = record->first ? record->first : wire_clone(&dispatch->arena, &opened->base);
    member_end_boot(&dispatch->members, &dispatch->members.list[machine]);
    return true;
}

bool boots_take_loss(struct dispatch *dispatch, size_t machine)
{
    struct booting *own = booting_of(dispatch, machine);
    struct member *member = &dispatch->members.list[machine];

    if (own->phase != BOOT_UP || member->close_sent)
        return false;
    own->phase = BOOT_DYING;
    dispatch->participants[machine].is_put_off = false;
    own->has_trial = member_has_trial_in_hand(member);
    own->dies_by = monotonic_ns() + LAST_WORDS;
    member_await_boot(&dispatch->members, member);
    return true;
}

static void watch_machine(struct dispatch *dispatch, size_t machine)
{
    struct booting *own = booting_of(dispatch, machine);
    bool has_ended = boot_has_ended(&own->boot);
    struct arena arena = {0};
    struct error err;
    int state = 0;

    if (dispatch->members.list[machine].state != MEMBER_BOOTING)
        return;
    if (own->phase == BOOT_DYING && (has_ended || monotonic_ns() > own->dies_by))
        give_up(
            dispatch, machine, TRIAL_FAILED,
            boot_explain(&own->boot, has_ended ? "it crashed" : "it stopped answering", &arena));
    else if (own->phase == BOOT_STARTING && (state = boot_poll(&own->boot, &err)) > 0)
        member_call(&dispatch->members, &dispatch->members.list[machine]);
    else if (own->phase == BOOT_STARTING && state < 0)
        give_up(dispatch, machine, err.kind == ERROR_BUSY ? TRIAL_LOST : TRIAL_FAILED, err.text);
    arena_free(&arena);
}

void boots_watch(struct dispatch *dispatch)
{
    for (size_t machine = 0; dispatch->boots_any && machine < dispatch->members.count; machine++)
        if (booting_of(dispatch, machine)->is_wanted)
            watch_machine(dispatch, machine);
}

double boots_time_left(const struct dispatch *dispatch, size_t machine)
{
    const struct scheduler *scheduler = &dispatch->scheduler;
    const struct booting *own = booting_of(dispatch, machine);
    double usual = own->count ? (double)own->time_taken / own->count : 0, left = 0;
    uint64_t block = own->block;

    if (own->phase == BOOT_STARTING)
        left = MAX(usual - (double)(monotonic_ns() - own->boot.began), 0);
    for (size_t place = scheduler->lanes[machine].next; own->count && place < scheduler->slot_count;
         place++) {
        if (scheduler_needs(scheduler, machine, place) &&
            block != block_of(dispatch, machine, scheduler->slots[place])) {
            block = block_of(dispatch, machine, scheduler->slots[place]);
            left += usual;
        }
    }
    return left;
}

void boots_stop(struct dispatch *dispatch)
{
    for (size_t machine = 0; machine < dispatch->names.count; machine++)
        boot_stop(&booting_of(dispatch, machine)->boot);
}
