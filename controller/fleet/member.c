#include "controller/fleet/member.h"

#include "controller/fleet/inspect.h"
#include "proto/units.h"
#include "proto/wire.h"

static size_t index_of(const struct dispatch *dispatch, const struct member *member)
{
    return (size_t)(member - dispatch->members);
}

static void set_state(struct dispatch *dispatch, struct member *member, enum member_state state)
{
    dispatch->in_state[member->state]--;
    dispatch->in_state[state]++;
    member->state = state;
}

static void tell(const struct dispatch *dispatch, const struct member *member, const char *text)
{
    const struct dispatch_hooks *hooks = &dispatch->setup.hooks;

    hooks->trouble(hooks->context, member->link->machine->name, text);
}

/* Gives the turn in hand its outcome, and moves on. */
static void settle(struct dispatch *dispatch, struct member *member, struct clearance end,
                   const Iolab__Result *result)
{
    struct turn turn = dispatch->setup.turns[member->next++];

    if (dispatch->unstored_count == dispatch->unstored_capacity) {
        dispatch->unstored_capacity = MAX(dispatch->unstored_capacity * 2, 64);
        dispatch->unstored =
            xrealloc(dispatch->unstored, dispatch->unstored_capacity, sizeof *dispatch->unstored);
    }
    dispatch->unstored[dispatch->unstored_count++] = (struct outcome){
        .machine = member->link->machine->name,
        .turn = turn,
        .status = end.status,
        .error = end.error,
        .boot_id = member->opened ? member->opened->boot_id : NULL,
        .result = result,
    };
    dispatch->tally[end.status]++;
    member->ok_count += end.status == TRIAL_OK;
    member->chain_status = member->chain_status == TRIAL_OK ? end.status : member->chain_status;
    if (!dispatch->setup.plan->cases[turn.case_index].leads)
        member->chain_status = TRIAL_OK;
}

static struct clearance after_break(enum trial_status earlier)
{
    if (earlier == TRIAL_UNSUPPORTED)
        return (struct clearance){earlier, "an earlier group that shares its files is unsupported"};
    return (struct clearance){TRIAL_CANCELLED,
                              "an earlier group that shares its files did not finish"};
}

bool member_advance(struct dispatch *dispatch, struct member *member, size_t limit)
{
    while (member->next < limit) {
        struct clearance clearance =
            member->clearances[dispatch->setup.turns[member->next].case_index];

        if (clearance.status == TRIAL_OK && member->chain_status == TRIAL_OK)
            return true;
        settle(dispatch, member,
               clearance.status == TRIAL_OK ? after_break(member->chain_status) : clearance, NULL);
    }
    return false;
}

void member_abandon(struct dispatch *dispatch, struct member *member, enum trial_status status,
                    const char *why)
{
    while (member->next < dispatch->turn_count) {
        size_t which = dispatch->setup.turns[member->next].case_index;
        bool was_cleared = !member->clearances || member->clearances[which].status == TRIAL_OK;

        settle(dispatch, member,
               was_cleared ? (struct clearance){status, why} : member->clearances[which], NULL);
    }
}

static Iolab__Case *case_message(const struct dispatch *dispatch, const struct member *member,
                                 size_t which, struct arena *arena, struct error *err)
{
    const Iolab__Welcome *welcome = member->link->welcome;
    struct machine_sizes sizes = {welcome->cpus, welcome->page_size, welcome->memory};
    Iolab__Case *message =
        plan_case_message(&dispatch->setup.plan->cases[which], &sizes, arena, err);

    if (message && dispatch->setup.working_directory)
        plan_anchor_directories(message, dispatch->setup.working_directory, arena);
    return message;
}

static void open_run(struct dispatch *dispatch, struct member *member)
{
    Iolab__Request request = IOLAB__REQUEST__INIT;
    Iolab__Open open = IOLAB__OPEN__INIT;
    struct arena arena = {0};
    struct error err;

    open.run = dispatch->setup.uuid;
    open.controller = dispatch->setup.controller;
    open.has_destroy_data = open.destroy_data = dispatch->setup.destroy_data;
    for (size_t i = 0; i < dispatch->setup.plan->case_count && open.n_cases == i; i++) {
        Iolab__Case *message = case_message(dispatch, member, i, &arena, &err);

        if (message)
            *ARENA_PUSH(&arena, open.cases, open.n_cases) = message;
    }
    request.open = &open;
    set_state(dispatch, member, MEMBER_CHECKING);
    if (open.n_cases == dispatch->setup.plan->case_count)
        links_send(&dispatch->links, index_of(dispatch, member), &request);
    else
        links_drop(&dispatch->links, index_of(dispatch, member), "%s", err.text);
    arena_free(&arena);
}

void member_link_changed(void *context, size_t index)
{
    struct dispatch *dispatch = context;
    struct member *member = &dispatch->members[index];

    if (member->state == MEMBER_GONE)
        return;
    if (member->link->state == LINK_UP) {
        open_run(dispatch, member);
        return;
    }
    set_state(dispatch, member, MEMBER_GONE);
    if (member->loss)
        return;
    member->loss = member->link->error.text;
    tell(dispatch, member, member->loss);
    member_abandon(dispatch, member, TRIAL_LOST, member->loss);
}

/* A status from a later version is not known to be a success. */
static enum trial_status status_of(Iolab__Status status)
{
    switch (status) {
    case IOLAB__STATUS__STATUS_OK:
        return TRIAL_OK;
    case IOLAB__STATUS__STATUS_UNSUPPORTED:
        return TRIAL_UNSUPPORTED;
    case IOLAB__STATUS__STATUS_REFUSED:
        return TRIAL_REFUSED;
    case IOLAB__STATUS__STATUS_CANCELLED:
        return TRIAL_CANCELLED;
    default:
        return TRIAL_FAILED;
    }
}

static void on_opened(struct dispatch *dispatch, struct member *member, const Iolab__Opened *opened,
                      struct arena *arena)
{
    const struct plan *plan = dispatch->setup.plan;
    enum trial_status *chains;

    if (opened->n_cases != plan->case_count) {
        links_drop(&dispatch->links, index_of(dispatch, member),
                   "it judged %zu cases of %zu; upgrade its agent", opened->n_cases,
                   plan->case_count);
        return;
    }
    member->arena = *arena;
    *arena = (struct arena){0};
    member->opened = opened;
    member->clearances = arena_calloc(&member->arena, plan->case_count, sizeof *member->clearances);
    chains = arena_calloc(arena, plan->case_count, sizeof *chains);
    for (size_t i = 0; i < plan->case_count; i++) {
        struct clearance own = {status_of(opened->cases[i]->status), opened->cases[i]->error};
        enum trial_status *chain = &chains[plan->cases[i].chain];

        member->clearances[i] = own;
        if (*chain == TRIAL_OK)
            *chain = own.status;
        else if (own.status == TRIAL_OK)
            member->clearances[i] = after_break(*chain);
    }
    set_state(dispatch, member, MEMBER_IDLE);
}

void member_prepare(struct dispatch *dispatch, struct member *member)
{
    struct turn turn = dispatch->setup.turns[member->next];
    Iolab__Request request = IOLAB__REQUEST__INIT;
    Iolab__Prepare prepare = IOLAB__PREPARE__INIT;
    struct arena arena = {0};
    struct error err;

    WIRE_SET(&member->id, case_index, turn.case_index);
    WIRE_SET(&member->id, round, turn.round);
    WIRE_SET(&member->id, attempt, 1);
    prepare.id = &member->id;
    prepare.workload = case_message(dispatch, member, turn.case_index, &arena, &err);
    WIRE_SET(&prepare, seed, rounds_trial_seed(dispatch->setup.plan, turn, dispatch->setup.seed));
    prepare.has_destroy_data = prepare.destroy_data = dispatch->setup.destroy_data;
    request.prepare = &prepare;
    member->progress = (Iolab__Progress)IOLAB__PROGRESS__INIT;
    member->rate = 0;
    member->began = monotonic_ns();
    set_state(dispatch, member, MEMBER_PREPARING);
    links_send(&dispatch->links, index_of(dispatch, member), &request);
    arena_free(&arena);
}

void member_start(struct dispatch *dispatch, struct member *member, uint64_t at)
{
    Iolab__Request request = IOLAB__REQUEST__INIT;
    Iolab__Start start = IOLAB__START__INIT;
    uint64_t now = monotonic_ns();

    start.id = &member->id;
    WIRE_SET(&start, wall_time, clock_ns(CLOCK_REALTIME) + (at ? at - now : 0));
    if (at)
        WIRE_SET(&start, at, at + (uint64_t)clock_estimate(&member->link->clock, now).offset);
    request.start = &start;
    set_state(dispatch, member, MEMBER_RUNNING);
    links_send(&dispatch->links, index_of(dispatch, member), &request);
}

static bool has_trial_in_hand(const struct member *member)
{
    return member->state == MEMBER_PREPARING || member->state == MEMBER_READY ||
           member->state == MEMBER_RUNNING;
}

static void on_progress(struct dispatch *dispatch, struct member *member,
                        const Iolab__Progress *progress)
{
    if (progress->elapsed > member->progress.elapsed && progress->bytes >= member->progress.bytes)
        member->rate = (double)(progress->bytes - member->progress.bytes) * 1e9 /
                       (double)(progress->elapsed - member->progress.elapsed);
    member->progress = *progress;
    member->progress.id = NULL;
    if (member->state == MEMBER_PREPARING && progress->state == IOLAB__PROGRESS__STATE__READY)
        set_state(dispatch, member, MEMBER_READY);
}

static void note_time(struct dispatch *dispatch, const struct member *member)
{
    uint64_t *usual = &dispatch->trial_time[member->id.case_index];
    uint64_t took = monotonic_ns() - member->began;

    *usual = *usual ? (*usual + took) / 2 : took;
}

static void on_result(struct dispatch *dispatch, struct member *member, const Iolab__Result *result,
                      struct arena *arena)
{
    const struct plan_case *which = &dispatch->setup.plan->cases[member->id.case_index];
    struct clearance end = {status_of(result->status), result->error};
    struct error err;

    member->result_arena = *arena;
    *arena = (struct arena){0};
    if (inspect_result(result, which->job_count, &err)) {
        end = (struct clearance){TRIAL_FAILED, arena_strdup(&member->result_arena, err.text)};
        result = NULL;
    }
    if (end.status == TRIAL_OK)
        note_time(dispatch, member);
    else if (end.status == TRIAL_CANCELLED)
        end.error = dispatch->interrupted ? INTERRUPTED : "its agent cancelled it";
    if (end.status != TRIAL_OK && !dispatch->interrupted)
        tell(dispatch, member,
             arena_printf(arena, "%s%s%s%s: %s", trial_status_name(end.status),
                          *which->variant ? " (" : "", which->variant, *which->variant ? ")" : "",
                          end.error ? end.error : "the agent gave no reason"));
    settle(dispatch, member, end, result);
    set_state(dispatch, member, MEMBER_STORING);
}

void member_acknowledge(struct dispatch *dispatch, struct member *member)
{
    Iolab__Acknowledge acknowledge = IOLAB__ACKNOWLEDGE__INIT;
    Iolab__Request request = IOLAB__REQUEST__INIT;

    if (!member->result_arena.blocks)
        return;
    arena_free(&member->result_arena);
    acknowledge.id = &member->id;
    request.acknowledge = &acknowledge;
    links_send(&dispatch->links, index_of(dispatch, member), &request);
    if (member->state == MEMBER_STORING)
        set_state(dispatch, member, MEMBER_IDLE);
}

void member_close(struct dispatch *dispatch, struct member *member)
{
    Iolab__Request request = IOLAB__REQUEST__INIT;
    Iolab__Close close = IOLAB__CLOSE__INIT;

    close.run = dispatch->setup.uuid;
    request.close = &close;
    if (member->state == MEMBER_CONNECTING)
        set_state(dispatch, member, MEMBER_GONE);
    if (member->state == MEMBER_GONE || member->close_sent)
        return;
    member->close_sent = true;
    links_send(&dispatch->links, index_of(dispatch, member), &request);
    /* A trial in hand still answers, and if it had just finished, that is a result. */
    if (!has_trial_in_hand(member))
        set_state(dispatch, member, MEMBER_CLOSING);
}

static void on_refusal(struct dispatch *dispatch, struct member *member,
                       const Iolab__Refusal *refusal)
{
    member->loss = arena_strdup(&dispatch->arena,
                                refusal->message ? refusal->message : "it refused, with no reason");
    tell(dispatch, member, member->loss);
    member_abandon(dispatch, member, TRIAL_LOST, member->loss);
    /* It may have taken the run first, and would hold it until the lease ended. */
    set_state(dispatch, member, MEMBER_IDLE);
    member_close(dispatch, member);
}

void member_reply(void *context, size_t index, Iolab__Reply *reply, struct arena *arena)
{
    struct dispatch *dispatch = context;
    struct member *member = &dispatch->members[index];

    if (member->state == MEMBER_GONE)
        return;
    if (reply->closed && member->close_sent) {
        if (reply->closed->error)
            tell(dispatch, member, reply->closed->error);
        set_state(dispatch, member, MEMBER_GONE);
    } else if (reply->refusal && !member->close_sent) {
        on_refusal(dispatch, member, reply->refusal);
    } else if (reply->opened && member->state == MEMBER_CHECKING) {
        on_opened(dispatch, member, reply->opened, arena);
    } else if (has_trial_in_hand(member)) {
        if (reply->progress && wire_same_trial(reply->progress->id, &member->id))
            on_progress(dispatch, member, reply->progress);
        else if (reply->result && wire_same_trial(reply->result->id, &member->id))
            on_result(dispatch, member, reply->result, arena);
    }
}
